"""Which judge a run has, and what it cannot decide."""

from collections.abc import Iterator, Sequence

from riverceval.errors import InputError
from riverceval.judges.base import Judge
from riverceval.model.case import ReviewCase
from riverceval.options import Options
from riverceval.text import plural


def make_judge(options: Options, *, some_defects_lack_a_file: bool) -> Judge:
    # Each is imported on use: most runs go by place, and the others' patterns, asyncio and subprocess load slowly.
    if options.judge.command:
        from riverceval.judges.asking import CommandJudge

        return CommandJudge(options.judge.command, options.calls.timeout)
    if options.judge.makes_calls:
        from riverceval.calls.models import ModelClient
        from riverceval.judges.asking import ModelJudge

        return ModelJudge(
            ModelClient(options.judge.spec, max_tokens=options.calls.max_tokens, timeout=options.calls.timeout)
        )
    if options.judge.spec == "words" or (some_defects_lack_a_file and not options.judge.spec):
        from riverceval.judges.words import Words

        return Words("" if options.judge.spec else "some known defects have no file")
    return Judge()


def without_rubric(case: ReviewCase) -> ReviewCase:
    return case.replace(rubric=(), skipped_rubrics=len(case.rubric)) if case.rubric else case


def undecidable(cases: Sequence[ReviewCase], judge: Judge, options: Options) -> Iterator[InputError]:
    if not options.judge.makes_calls and (ruled := [case for case in cases if case.rubric]):
        hint = "name one with --judge openai:MODEL, --judge anthropic:MODEL or --judge-command; or give --skip-rubrics"
        yield _about(ruled, "a rubric, which only a model or a command can judge", hint)
    if not judge.reads_summaries and (unplaced := [case for case in cases if case.has_unplaced_defects]):
        yield _about(unplaced, "a defect without a file, which --judge place could never match", "use --judge words")
    if cases and all(case.is_skipped for case in cases):
        yield InputError("every case is skipped, because none has more than a rubric", hint="name a --judge for them")


def _about(cases: Sequence[ReviewCase], what: str, hint: str) -> InputError:
    others = f" (like {plural(len(cases) - 1, 'other case')})" if len(cases) > 1 else ""
    return InputError(f"it has {what}{others}", file=cases[0].source.file, place=cases[0].place, hint=hint)
