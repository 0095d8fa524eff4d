"""Puts the selected skills in order."""

from collections.abc import Sequence

from riverceval.model.skill import MODEL_HINTS, Skill
from riverceval.planning.ranking import EXPLAINED, Ranker, Ranking


def make_ranker(name: str, catalogue: Sequence[Skill], model_hint: str) -> Ranker:
    if name == "content":
        from riverceval.planning.content import ContentRanker

        return ContentRanker(catalogue)
    return lambda skills, _diff, impact, _prompt: rank_by_tags(skills, impact, model_hint)


def rank_by_tags(skills: Sequence[Skill], impact: Sequence[str], model_hint: str) -> Ranking:
    wanted, tags = MODEL_HINTS.index(model_hint), set(impact)
    shared = [tags.intersection(skill.tags) for skill in skills]
    places = sorted(
        (-len(shared[at]), abs(MODEL_HINTS.index(skill.model_hint) - wanted), skill.id, at)
        for at, skill in enumerate(skills)
    )
    why = []
    for (overlap, distance, _, at), runner_up in zip(places[:EXPLAINED], [*places[1:], None], strict=False):
        reason = "shared tags: " + (", ".join(sorted(shared[at])) or "none")
        if runner_up and runner_up[0] == overlap:
            reason += "; ahead of the next only by " + ("id" if runner_up[1] == distance else "modelHint")
        why.append(reason)
    return Ranking([skills[at] for _, _, _, at in places], why)
