"""In place of the later stages, under `--show-prompt`: what a model would get for one case."""

from collections.abc import Sequence

from riverceval.errors import InputError
from riverceval.model.forecast import ShownPrompt
from riverceval.runner.plan import Trial
from riverceval.text import clip, nfc


def shown_prompt(trials: Sequence[Trial], wanted: str) -> ShownPrompt:
    """`trials` are of the cases that have `wanted` in their names."""
    whole = [each for each in trials if each.case.name in (nfc(wanted), f"{each.case.own_skill}: {nfc(wanted)}")]
    names = list(dict.fromkeys(trial.case.name for trial in whole or trials))
    if len(names) > 1:
        cause = f'{len(names):,} cases have "{wanted}" in their names: {clip("; ".join(names), 400)}'
        raise InputError(cause, hint="give --show-prompt the whole name of one")
    prompts = {each.variant.reviewer.prompt_for(each.assignment.request()) for each in whole or trials}
    if len(prompts) > 1:
        raise InputError("the reviewers of this run get different prompts", hint="name one with --reviewer")
    return ShownPrompt(names[0], prompts.pop() or "")
