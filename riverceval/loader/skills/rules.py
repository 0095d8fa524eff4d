"""Reads the rules.yaml beside a SKILL.md."""

import os
import re
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.errors import InputError, raise_all
from riverceval.files import read_text
from riverceval.globs import Globs
from riverceval.loader.documents import parse_yaml
from riverceval.loader.validation import read_globs, validated
from riverceval.model.finding import SEVERITY_WORDS
from riverceval.model.skill import Rule, Skill, Translations, compiled
from riverceval.text import searchable

RULES_FILES = ("rules.yaml", "rules.yml")


def with_rules(skill: Skill, owner: Skill, *, trusted: bool) -> Skill:
    """`skill` with the rules that lie beside `owner`. The built-in rules are trusted, because our tests check them."""
    folder = os.path.dirname(owner.path) or "."
    name = next((name for name in sorted(os.listdir(folder)) if name.lower() in RULES_FILES), None)
    if name is None:
        return skill
    path = Path(folder, name)
    text = read_text(path, limits.SKILL_BYTES)
    document = parse_yaml(text, path)
    rules: dict[str, Rule] = {}
    errors = []
    for number, data in enumerate((document if trusted else validated(document, "rules", path))["rules"], 1):
        place = f'rule {number} "{data["id"]}"' if isinstance(data, dict) and "id" in data else f"rule {number}"
        try:
            if empty := isinstance(data, dict) and [key for key, value in data.items() if value is None]:
                hint = "put the value in quotes: a # starts a comment"
                raise InputError(f'"{empty[0]}" is empty', file=path, place=place, hint=hint)
            rule = _rule(data if trusted else validated(data, "rule", path, place), owner.globs, trusted, path, place)
            if not trusted:
                _check_patterns(rule, path, place)
            if rules.setdefault(rule.id, rule) is not rule:
                raise InputError("an earlier rule has the same id", file=path, place=place, hint="rename one")
        except InputError as error:
            errors.append(error)
    raise_all(errors)
    return skill.replace(rules=tuple(rules.values()), rules_text=text)


def _rule(data: dict[str, Any], skill_globs: Globs, built_in: bool, path: Path, place: str) -> Rule:
    return Rule(
        id=data["id"].strip(),
        pattern=_pattern(data, "pattern"),
        finding=_translations(data["finding"]),
        impact=_translations(data.get("impact", "")),
        fix=_translations(data["fix"]),
        severity=SEVERITY_WORDS[data["severity"].lower()],
        confidence=data["confidence"],
        skill_globs=skill_globs,
        built_in=built_in,
        files=read_globs(data.get("files", ()), path, place),
        exclude_files=read_globs(data.get("excludeFiles", ()), path, place),
        keywords=tuple(map(searchable, data.get("keywords", ()))),
        unless=_pattern(data, "unless"),
        unless_near=_pattern(data, "unlessNear"),
        unless_comment=_pattern(data, "unlessComment"),
        unless_comment_above=_pattern(data, "unlessCommentAbove"),
        if_file_has=_pattern(data, "ifFileHas"),
        unless_file_has=_pattern(data, "unlessFileHas"),
        unless_changed=read_globs(data.get("unlessChanged", ()), path, place),
        skip_comments=data.get("skipComments", False),
        skip_strings=data.get("skipStrings", False),
        block="block" in data,
        block_only=_pattern(data.get("block", {}), "only"),
        block_unless=_pattern(data.get("block", {}), "unless"),
        secret=data.get("secret", False),
        max_findings=int(data["maxFindings"]) if "maxFindings" in data else None,
    )


def _pattern(data: dict[str, Any], key: str) -> str:
    # A YAML block ends in a newline, which no line could ever match.
    return str(data.get(key, "")).rstrip("\n")


def _translations(written: str | dict[str, str]) -> Translations:
    texts = {"en": written} if isinstance(written, str) else written
    return {language: " ".join(text.split()) for language, text in texts.items()}


def _check_patterns(rule: Rule, path: Path, place: str) -> None:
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
        InputError(f'"{key}" {fault[0]}', file=path, place=place, hint=fault[1])
        for key, pattern in patterns.items()
        if (fault := fault_in_pattern(pattern))
    )


def fault_in_pattern(pattern: str) -> tuple[str, str] | None:
    import regex  # slow to load, and the built-in rules are not checked here

    if "\b" in pattern:
        return "holds a backspace, which is what \\b means in double quotes", "put the pattern in single quotes"
    if _unrolled_size(pattern) > limits.PATTERN_REPEATS:
        return f"is past the limit of {limits.PATTERN_REPEATS:,} counted repeats", "use + or * in place of a count"
    try:
        compiled(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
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
