"""Reads the rules.yaml beside a SKILL.md."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, to_builtins

from riverceval import limits
from riverceval.errors import InputError, raise_all
from riverceval.files import read_text
from riverceval.globs import Globs
from riverceval.loader.documents import parse_yaml
from riverceval.loader.validation import Format, Text, decode, one_of, read_globs
from riverceval.model.finding import CONFIDENCES, SEVERITIES, SEVERITY_WORDS
from riverceval.model.skill import RULES_FILES, Rule, Skill, Translations, compiled
from riverceval.text import searchable

ALL_SEVERITY_WORDS = sorted(SEVERITY_WORDS, key=lambda word: (word not in SEVERITIES, not word.isalpha()))
"""In the order of hints: our own words, those of other tools, and p0 to p4."""

_Pattern = Annotated[Text, Meta(description="a regular expression, in single quotes")]
_Globs = Annotated[tuple[str, ...] | str, Meta(description="a list of globs, in quotes")]
_Keyword = Annotated[str, Meta(min_length=1)]


class _ByLanguage(Format, forbid_unknown_fields=True):
    en: Text = ""
    ja: Text = ""

    def __post_init__(self) -> None:
        if not (self.en or self.ja):  # msgspec does not enforce the minProperties below
            raise ValueError("it is empty")


_Message = Annotated[
    Text | _ByLanguage, Meta(description="text, or {en: text, ja: text}", extra_json_schema={"minProperties": 1})
]


class _Block(Format, forbid_unknown_fields=True):
    only: _Pattern = ""
    unless: _Pattern = ""


class RuleEntry(Format, forbid_unknown_fields=True, kw_only=True):
    """One rule of a rules.yaml. docs/skills.md explains each key."""

    id: Annotated[Text, Meta(description="a name that no other rule of the skill has")]
    pattern: _Pattern
    finding: _Message
    impact: _Message = ""
    fix: _Message
    severity: Annotated[str, one_of(ALL_SEVERITY_WORDS), Meta(description="critical, high, medium, low or info")]
    confidence: Annotated[str, one_of(CONFIDENCES), Meta(description="high, medium or low")]
    files: _Globs = ()
    exclude_files: _Globs = ()
    keywords: Annotated[tuple[_Keyword, ...], Meta(description="plain words, one of which a line must have")] = ()
    unless: _Pattern = ""
    unless_near: _Pattern = ""
    unless_comment: _Pattern = ""
    unless_comment_above: _Pattern = ""
    if_file_has: _Pattern = ""
    unless_file_has: _Pattern = ""
    unless_changed: _Globs = ()
    skip_comments: Annotated[bool, Meta(description="true ignores comments")] = False
    skip_strings: Annotated[bool, Meta(description="true ignores string literals")] = False
    block: _Block | None = None
    secret: Annotated[bool, Meta(description="true hides the match")] = False
    max_findings: Annotated[int, Meta(ge=1, description="the most findings for one change")] | None = None
    description: Any = None
    tags: Any = None


class _RuleList(Format, forbid_unknown_fields=True):
    """Its rules are decoded one by one, so that an error can name its rule."""

    rules: Annotated[list[Any], Meta(min_length=1, description="a list of at least one rule, under the key rules")]
    description: Any = None
    tags: Any = None


RulesFile = Annotated[_RuleList, Meta(description="write `rules:` and a list of rules under it")]


def with_own_rules(skill: Skill, names: Iterable[str]) -> Skill:
    """The skill with the rules that lie beside it. `names` are those in its folder."""
    if not (name := min((name for name in names if name.lower() in RULES_FILES), default=None)):
        return skill
    path = skill.path.with_name(name)
    text = read_text(path, limits.SKILL_BYTES)
    return skill.replace(rules=_read_rules(text, path, skill.globs, built_in=False), rules_text=text)


def with_built_in_rules(skill: Skill, owner: Skill) -> Skill:
    """`skill` with the rules of the built-in skill `owner`, if that has any."""
    rules = _built_in_rules(owner)
    return skill if rules is None else skill.replace(rules=rules, rules_text=rules.text)


@cache  # so that a built-in skill equals itself in another catalogue
def _built_in_rules(owner: Skill) -> "_BuiltInRules | None":
    path = owner.path.with_name(RULES_FILES[0])
    return _BuiltInRules(path, owner.globs) if path.exists() else None


class _BuiltInRules(Sequence[Rule]):
    """They are parsed on first use, which many runs never make. Our tests check them, so no error waits here."""

    def __init__(self, path: Path, skill_globs: Globs) -> None:
        self._path, self._skill_globs = path, skill_globs
        self.text = read_text(path, limits.SKILL_BYTES)

    @cached_property
    def _rules(self) -> tuple[Rule, ...]:
        return _read_rules(self.text, self._path, self._skill_globs, built_in=True)

    def __getitem__(self, index: Any) -> Any:
        return self._rules[index]

    def __len__(self) -> int:
        return len(self._rules)


def _read_rules(text: str, path: Path, skill_globs: Globs, *, built_in: bool) -> tuple[Rule, ...]:
    rules: dict[str, Rule] = {}
    errors = []
    for number, item in enumerate(decode(parse_yaml(text, path), RulesFile, path).rules, 1):
        try:
            rule = _read_rule(item, skill_globs, built_in)
            if not built_in:
                _check_patterns(rule)
            if rules.setdefault(rule.id, rule) is not rule:
                raise InputError("an earlier rule has the same id", hint="rename one")
        except InputError as error:
            place = f'rule {number} "{item["id"]}"' if isinstance(item, dict) and "id" in item else f"rule {number}"
            errors.append(error.within(path, place))
    raise_all(errors)
    return tuple(rules.values())


def _read_rule(item: object, skill_globs: Globs, built_in: bool) -> Rule:
    if isinstance(item, dict) and (empty := [key for key, value in item.items() if value is None]):
        raise InputError(f'"{empty[0]}" is empty', hint="put the value in quotes: a # starts a comment")
    entry = decode(item, RuleEntry)
    block = entry.block or _Block()
    return Rule(
        id=entry.id.strip(),
        pattern=_pattern(entry.pattern),
        finding=_translations(entry.finding),
        impact=_translations(entry.impact),
        fix=_translations(entry.fix),
        severity=SEVERITY_WORDS[entry.severity],
        confidence=entry.confidence,
        skill_globs=skill_globs,
        built_in=built_in,
        files=read_globs(entry.files),
        exclude_files=read_globs(entry.exclude_files),
        keywords=tuple(map(searchable, entry.keywords)),
        unless=_pattern(entry.unless),
        unless_near=_pattern(entry.unless_near),
        unless_comment=_pattern(entry.unless_comment),
        unless_comment_above=_pattern(entry.unless_comment_above),
        if_file_has=_pattern(entry.if_file_has),
        unless_file_has=_pattern(entry.unless_file_has),
        unless_changed=read_globs(entry.unless_changed),
        skip_comments=entry.skip_comments,
        skip_strings=entry.skip_strings,
        block=entry.block is not None,
        block_only=_pattern(block.only),
        block_unless=_pattern(block.unless),
        secret=entry.secret,
        max_findings=entry.max_findings,
    )


def _pattern(written: str) -> str:
    return written.rstrip("\n")  # a YAML block ends in a newline, which no line could ever match


def _translations(written: str | _ByLanguage) -> Translations:
    texts = {"en": written} if isinstance(written, str) else to_builtins(written)
    return {language: " ".join(text.split()) for language, text in texts.items()}


def _check_patterns(rule: Rule) -> None:
    patterns = {
        "pattern": rule.pattern,
        "unless": rule.unless,
        "unlessNear": rule.unless_near,
        "unlessComment": rule.unless_comment,
        "unlessCommentAbove": rule.unless_comment_above,
        "ifFileHas": rule.if_file_has,
        "unlessFileHas": rule.unless_file_has,
        "block.only": rule.block_only,
        "block.unless": rule.block_unless,
    }
    raise_all(
        InputError(f'"{key}" {fault[0]}', hint=fault[1])
        for key, pattern in patterns.items()
        if (fault := fault_in_pattern(pattern))
    )


def fault_in_pattern(pattern: str) -> tuple[str, str] | None:
    """The cause and the hint of an error, for a regular expression that cannot be used."""
    if "\b" in pattern:
        return "holds a backspace, which is what \\b means in double quotes", "put the pattern in single quotes"
    if _unrolled_size(pattern) > limits.PATTERN_REPEATS:
        return f"is past the limit of {limits.PATTERN_REPEATS:,} counted repeats", "use + or * in place of a count"
    try:
        compiled(pattern)
    except Exception as error:  # besides its own error, regex lets out several of Python's
        return f"is not a valid pattern: {error}", "put a backslash before a literal ( ) [ ] { } . * + ? or |"
    return None


def _unrolled_size(pattern: str) -> int:
    """How many copies `regex` makes for `{n}` when it compiles. Nested counts multiply."""
    groups, last = [0], 1
    for token in re.finditer(r"\\.|\[(?:\\.|[^]\\]){1,999}\]|\{(\d{1,12})[,\d]*\}|.", pattern, re.DOTALL):
        if token[1]:
            groups[-1] += last * max(int(token[1]) - 1, 0)
        elif token[0] == "(":
            groups.append(0)
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)
