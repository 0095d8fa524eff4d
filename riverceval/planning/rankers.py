"""Puts the selected skills in order."""

from collections.abc import Sequence

from riverceval.core.skill import MODEL_HINTS, Skill
from riverceval.planning.ranking import EXPLAINED, Ranker, Ranking

RANKERS = ("tags", "content")


def make_ranker(name: str, catalogue: Sequence[Skill], model_hint: str) -> Ranker:
    if name == "content":
        from riverceval.planning.content import ContentRanker

        return ContentRanker(catalogue)
    return lambda skills, _diff, impact: rank_by_tags(skills, impact, model_hint)


def rank_by_tags(skills: Sequence[Skill], impact: Sequence[str], model_hint: str) -> Ranking:
    wanted, tags = MODEL_HINTS.index(model_hint), set(impact)

    def order(skill: Skill) -> tuple[int, int, str]:
        return -len(tags.intersection(skill.tags)), abs(MODEL_HINTS.index(skill.model_hint) - wanted), skill.id

    ranked = sorted(skills, key=order)
    why = []
    for skill, runner_up in zip(ranked[:EXPLAINED], [*ranked[1:], None], strict=False):
        reason = "shared tags: " + (", ".join(sorted(tags.intersection(skill.tags))) or "none")
        if runner_up and order(skill)[0] == order(runner_up)[0]:
            reason += "; ahead of the next only by " + ("id" if order(skill)[1] == order(runner_up)[1] else "modelHint")
        why.append(reason)
    return Ranking(ranked, why)
