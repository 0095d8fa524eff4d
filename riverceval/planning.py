"""Which skills apply to a change, and in what order: by their tags, or by their content."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache

from riverceval.globs import GlobIndex, expand_braces, matches
from riverceval.model.case import DEFAULT_CONTEXTS
from riverceval.model.diff import Diff
from riverceval.model.record import Record
from riverceval.model.skill import EXCLUDED_TAGS, MODEL_HINTS, Skill
from riverceval.text import clip

_NEVER_SELECTED = ("routing", "agent")

# A path gives an impact tag by its extension, by one whole segment, or by some text in any letter case.
_TAG_EXTENSIONS = {
    "typescript": ("ts", "tsx", "cts", "mts"),
    "javascript": ("js", "jsx", "cjs", "mjs"),
    "python": ("py", "pyi"),
    "go": ("go",),
    "design": ("md", "mdx", "adr"),
}
_TAG_SEGMENTS = {
    "design": ("docs",),
    "tests": ("test", "tests", "__tests__"),
    "api": ("api", "routes"),
    "reliability": ("db",),
    "security": ("auth", "security", "config", "db"),
    "observability": ("logging",),
}
_TAG_TEXTS = {
    "design": ("/docs/", "/design/"),
    "tests": (".test.", ".spec."),
    "reliability": ("/migrations/", "/schema/"),
    "security": ("/oauth", "/jwt", "/session", "/cookie", "/csrf", "/env", "/secrets", "/headers"),
    "observability": ("/logger", "/trace", "/tracing", "/otel", "opentelemetry"),
}
_IMPLIED_TAGS = {"api": "security", "observability": "reliability"}
_BARE_RETURN = r"(?i)return(?: null)?;\s*(?://|$)"

_EXPLAINED = 3
"""How many of the first skills get a reason for their place."""

_K1, _B = 1.2, 0.75  # BM25's usual constants
_STEM_LETTERS = 6

_JAPANESE = r"[\u30a1-\u30fa\u30fc]+|[\u3400-\u9fff]+"  # hiragana is mostly grammar, and is left out
_WORD = rf"[A-Z]+s?(?![a-zà-ÿ])|[A-Z]?[a-zà-ÿ]+|{_JAPANESE}|[^\W\d_A-Za-z\u3040-\u30ff\u3400-\u9fff]+"


class Situation(Record):
    """All that decides which skills apply to a change."""

    paths: Sequence[str] | None
    """None when there is no change, so that globs have nothing to say."""
    phase: str | None
    """None is any phase."""
    contexts: Sequence[str] = DEFAULT_CONTEXTS
    dependencies: Sequence[str] | None = None
    """None has them all."""
    excluded_tags: Sequence[str] = EXCLUDED_TAGS


class Selector:
    """Selects skills for many changes. A suite has few settings, so their skills are worked out once for each."""

    def __init__(self, skills: Iterable[Skill]) -> None:
        self._skills = list(skills)
        self._by_setting: dict[Hashable, tuple[list[Skill], GlobIndex]] = {}

    def select(self, situation: Situation) -> list[Skill]:
        """The skills that apply, in the order in which they were given."""
        dependencies = None if situation.dependencies is None else tuple(situation.dependencies)
        setting = situation.phase, tuple(situation.contexts), dependencies, tuple(situation.excluded_tags)
        if setting not in self._by_setting:
            any_change = situation.replace(paths=None)
            eligible = [skill for skill in self._skills if not any(_unmet(skill, any_change))]
            self._by_setting[setting] = eligible, GlobIndex(skill.globs for skill in eligible)
        eligible, index = self._by_setting[setting]
        if situation.paths is None:
            return list(eligible)
        positions = {position for path in situation.paths for position in index.matching(path)}
        return [eligible[position] for position in sorted(positions)]


def reasons_to_skip(skill: Skill, situation: Situation) -> list[str]:
    """Each condition of the skill that is not met, in words. There is none if the skill applies."""
    return [f"{condition}: {clip(', '.join(details), 160)}" for condition, details in _unmet(skill, situation)]


def excluded_by(skill: Skill, excluded_tags: Sequence[str]) -> list[str]:
    """The skill's tags that keep it from being selected."""
    return [tag for tag in skill.tags if tag in excluded_tags or tag in _NEVER_SELECTED]


def _unmet(skill: Skill, situation: Situation) -> Iterator[tuple[str, Sequence[str]]]:
    """The conditions that fail, each with its details."""
    if skill.skipped_because:
        yield "agents skip it", [skill.skipped_because]
    if situation.phase and situation.phase not in skill.phases:
        yield f"the phase is {situation.phase}, and the skill is for", skill.phases
    if tags := excluded_by(skill, situation.excluded_tags):
        yield "excluded tag", tags
    if missing := [each for each in skill.input_context if each not in situation.contexts]:
        yield "missing inputContext", missing
    available = situation.dependencies
    if available is not None and (missing := [each for each in skill.dependencies if each not in available]):
        yield "missing dependencies", missing
    if situation.paths is not None and not any(matches(skill.globs, path) for path in situation.paths):
        yield "no changed file matches applyTo", skill.globs or ["(no globs, and alwaysApply is false)"]


def impact_tags(diff: Diff) -> tuple[str, ...]:
    """What a change is about, going mostly by its paths."""
    paths = diff.paths
    segments = {segment for path in paths for segment in path.split("/")}
    extensions = {path.rpartition(".")[2] for path in paths if "." in path}
    lowered = "\n".join(paths).lower()
    found = {tag for tag, signs in _TAG_EXTENSIONS.items() if not extensions.isdisjoint(signs)}
    found.update(tag for tag, signs in _TAG_SEGMENTS.items() if not segments.isdisjoint(signs))
    found.update(tag for tag, signs in _TAG_TEXTS.items() for sign in signs if sign in lowered)
    if _may_swallow_an_error(diff):
        found.add("observability")
    found.update([_IMPLIED_TAGS[tag] for tag in found if tag in _IMPLIED_TAGS])
    return tuple(sorted(found))


def _may_swallow_an_error(diff: Diff) -> bool:
    """Whether the change has a `catch` beside a sign that the error is dropped."""
    text = diff.text.lower()
    if "catch (" not in text and "catch(" not in text:
        return False
    added = (line for file in diff.files for _, line in file.added())
    return "ignore" in text or "swallow" in text or any(re.search(_BARE_RETURN, line) for line in added)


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
    shared = {skill.id: tags.intersection(skill.tags) for skill in skills}
    distance = {skill.id: abs(MODEL_HINTS.index(skill.model_hint) - wanted) for skill in skills}
    ranked = sorted(skills, key=lambda skill: (-len(shared[skill.id]), distance[skill.id], skill.id))
    why = []
    for skill, runner_up in zip(ranked[:_EXPLAINED], [*ranked[1:], None], strict=False):
        reason = "shared tags: " + (", ".join(sorted(shared[skill.id])) or "none")
        if runner_up and len(shared[runner_up.id]) == len(shared[skill.id]):
            tie_breaker = "id" if distance[runner_up.id] == distance[skill.id] else "modelHint"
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
    globs = (each for glob in skill.globs if not glob.startswith("!") for each in expand_braces(glob))
    matching = (glob for glob in globs if any(matches((glob,), path) for path in paths))
    return max((len(re.sub(r"\.\w+$|[*/?.]", "", glob)) for glob in matching), default=0)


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
