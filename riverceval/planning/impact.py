"""Impact tags: what a change is about, going by its paths."""

import re

from riverceval.model.diff import Diff

_OBSERVABILITY = ("observability", "reliability")


def _path_pattern(*, ends: str = "", segments: str = "", contains: str = "") -> re.Pattern[str]:
    """A pattern for paths with one of these extensions, whole segments, or parts in any letter case."""
    forms = (ends and rf"\.(?:{ends})$", segments and f"(?:^|/)(?:{segments})(?:/|$)", contains and f"(?i:{contains})")
    return re.compile("|".join(filter(None, forms)))


_PATH_TAGS = (
    (("typescript",), _path_pattern(ends="ts|tsx|cts|mts")),
    (("javascript",), _path_pattern(ends="js|jsx|cjs|mjs")),
    (("python",), _path_pattern(ends="py|pyi")),
    (("go",), _path_pattern(ends="go")),
    (("design",), _path_pattern(ends="md|mdx|adr", segments="docs", contains="/docs/|/design/")),
    (("tests",), _path_pattern(segments="test|tests|__tests__", contains=r"\.test\.|\.spec\.")),
    (("api", "security"), _path_pattern(segments="api|routes")),
    (("reliability",), _path_pattern(segments="db", contains="/migrations/|/schema/")),
    (
        ("security",),
        _path_pattern(
            segments="auth|security|config|db", contains="/(?:oauth|jwt|session|cookie|csrf|env|secrets|headers)"
        ),
    ),
    (_OBSERVABILITY, _path_pattern(segments="logging", contains="/(?:logger|trace|tracing|otel)|opentelemetry")),
)
_BARE_RETURN = re.compile(r"return(?: null)?;\s*(?://|$)", re.IGNORECASE)


def impact_tags(diff: Diff) -> tuple[str, ...]:
    paths = diff.paths
    found = {tag for tags, pattern in _PATH_TAGS if any(map(pattern.search, paths)) for tag in tags}
    if _may_swallow_an_error(diff):
        found.update(_OBSERVABILITY)
    return tuple(sorted(found))


def _may_swallow_an_error(diff: Diff) -> bool:
    """Whether the change has a `catch` beside a sign that the error is dropped."""
    text = diff.text.lower()
    if "catch (" not in text and "catch(" not in text:
        return False
    added = (line for file in diff.files for _, line in file.added())
    return "ignore" in text or "swallow" in text or any(map(_BARE_RETURN.search, added))
