"""Puts the selected skills in order, by their tags or by their content."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from riverceval.globs import expand_braces, matches
from riverceval.model.diff import Diff
from riverceval.model.record import Record
from riverceval.model.skill import MODEL_HINTS, Skill

_EXPLAINED = 3
"""How many of the first skills get a reason for their place."""

_K1, _B = 1.2, 0.75  # BM25's usual constants
_STEM_LETTERS = 6

_JAPANESE = r"[\u30a1-\u30fa\u30fc]+|[\u3400-\u9fff]+"  # hiragana is mostly grammar, and is left out
_WORD = rf"[A-Z]+s?(?![a-zà-ÿ])|[A-Z]?[a-zà-ÿ]+|{_JAPANESE}|[^\W\d_A-Za-z\u3040-\u30ff\u3400-\u9fff]+"


class RankedSkills(Record):
    skills: list[Skill]
    why: list[str]
    """For each of the first few."""
    yardsticks: Sequence[Skill] = ()
    """The skills that the others' scores are measured against. No other skill's coming or going changes the order."""


Ranker = Callable[[Sequence[Skill], Diff, Sequence[str], str], RankedSkills]
"""Takes the selected skills, the change, its impact tags and the user's request."""


def make_ranker(name: str, catalogue: Sequence[Skill], model_hint: str) -> Ranker:
    """The ranker of this name: `content`, or else `tags`."""
    if name == "content":
        return ContentRanker(catalogue)
    return lambda skills, _diff, impact, _prompt: _rank_by_tags(skills, impact, model_hint)


def _rank_by_tags(skills: Sequence[Skill], impact: Sequence[str], model_hint: str) -> RankedSkills:
    """The most tags shared with the change come first, then the nearest modelHint, then the id."""
    wanted, tags = MODEL_HINTS.index(model_hint), set(impact)

    def sort_key(skill: Skill) -> tuple[int, int, str]:
        return -len(tags.intersection(skill.tags)), abs(MODEL_HINTS.index(skill.model_hint) - wanted), skill.id

    ranked = sorted(skills, key=sort_key)
    why = []
    for skill, runner_up in zip(ranked[:_EXPLAINED], [*ranked[1:], None], strict=False):
        reason = "shared tags: " + (", ".join(sorted(tags.intersection(skill.tags))) or "none")
        if runner_up and sort_key(runner_up)[0] == sort_key(skill)[0]:
            tie_breaker = "id" if sort_key(runner_up)[1] == sort_key(skill)[1] else "modelHint"
            reason += f"; ahead of the next only by {tie_breaker}"
        why.append(reason)
    return RankedSkills(ranked, why)


class Mix(Record):
    """What tags and globs may add to a text score below 1. scripts/fit_content.py fits these."""

    tags: float = 0.1
    glob: float = 0.02
    half_match: float = 100
    """The BM25 score at which the best skill's text counts 0.5. Far below it, words are chance and tags decide."""


class ContentRanker:
    """The `content` ranker: BM25 between a task and each skill's own words, helped by impact tags and globs."""

    def __init__(self, catalogue: Sequence[Skill]) -> None:
        self.mix = Mix()
        # What a skill says about itself counts twice as much as its body.
        counts = {
            skill.id: _terms([*[skill.id, skill.name, skill.description, *skill.tags] * 2, skill.prompt])
            for skill in catalogue
        }
        spread = Counter(term for terms in counts.values() for term in terms)
        rarity = {term: math.log(1 + (len(counts) - found + 0.5) / (found + 0.5)) for term, found in spread.items()}
        mean_length = sum(terms.total() for terms in counts.values()) / max(len(counts), 1) or 1
        self._weights: dict[str, dict[str, float]] = {}
        for id, terms in counts.items():
            damping = _K1 * (1 - _B + _B * terms.total() / mean_length)
            self._weights[id] = {term: rarity[term] * n * (_K1 + 1) / (n + damping) for term, n in terms.items()}

    def __call__(self, skills: Sequence[Skill], diff: Diff, impact: Sequence[str], prompt: str) -> RankedSkills:
        paths = diff.paths
        change = _terms([prompt, *paths, *(line for file in diff.files for _, line in file.added())])
        words = {skill: self._shared_words(skill, change) for skill in skills}
        tags = {skill: sorted(set(impact).intersection(skill.tags)) for skill in skills}
        scores: list[dict[Skill, float]] = [
            {skill: math.fsum(words[skill].values()) for skill in skills},
            {skill: len(tags[skill]) for skill in skills},
            {skill: _specificity(skill, paths) for skill in skills},
        ]
        text, tag_share, glob_share = _scaled(scores[0], self.mix.half_match), _scaled(scores[1]), _scaled(scores[2])
        parts = {
            each: (text[each], self.mix.tags * tag_share[each], self.mix.glob * glob_share[each]) for each in skills
        }
        ranked = sorted(skills, key=lambda skill: (-round(sum(parts[skill]), 9), skill.id))
        why = [_why(parts[skill], words[skill], tags[skill]) for skill in ranked[:_EXPLAINED]]
        return RankedSkills(ranked, why, [max(each, key=each.__getitem__) for each in scores if each])

    def _shared_words(self, skill: Skill, change: Counter[str]) -> dict[str, float]:
        """The BM25 score of each term that the skill and the change have in common."""
        weights = self._weights[skill.id]
        return {term: weights[term] * (1 + math.log(change[term])) for term in weights.keys() & change.keys()}


def _terms(texts: Iterable[str]) -> Counter[str]:
    return Counter(
        term
        for text in texts
        for word in re.findall(_WORD, unicodedata.normalize("NFKC", text))
        for term in _stems(word)
    )


@lru_cache(maxsize=2**16)
def _stems(word: str) -> tuple[str, ...]:
    if re.match(_JAPANESE, word):  # it has no spaces, so pairs of characters stand in for words
        return tuple(word[at : at + 2] for at in range(max(len(word) - 1, 1)))
    word = word.lower()
    if len(word) > 3 and not word.endswith("ss"):
        word = word.removesuffix("s")
    return (word[:_STEM_LETTERS],) if len(word) > 1 else ()


def _specificity(skill: Skill, paths: Sequence[str]) -> int:
    """The most letters, beyond an extension, that one of the skill's matching globs spells out."""
    spelt = (len(re.sub(r"\.\w+$|[*/?.]", "", glob)) for glob in _matching_globs(skill, paths))
    return max(spelt, default=0)


def _matching_globs(skill: Skill, paths: Sequence[str]) -> Iterator[str]:
    for glob in skill.globs:
        if not glob.startswith("!") and any(matches((glob,), path) for path in paths):
            yield from (each for each in expand_braces(glob) if any(matches((each,), path) for path in paths))


def _scaled(scores: dict[Skill, float], margin: float = 0) -> dict[Skill, float]:
    """Each score as a share of the best one plus the margin."""
    best = max(scores.values(), default=0) + margin
    return {skill: score / best if best else 0 for skill, score in scores.items()}


def _why(parts: tuple[float, float, float], words: dict[str, float], tags: list[str]) -> str:
    strongest = ", ".join(sorted(words, key=lambda term: (-words[term], term))[:4])
    return (
        f"score {sum(parts):.2f} = words {parts[0]:.2f} [{strongest}] + tags {parts[1]:.2f} [{', '.join(tags)}] "
        f"+ glob {parts[2]:.2f}"
    )
