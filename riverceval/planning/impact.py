"""Impact tags: what a change is about, going by its paths."""

import re

from riverceval.model.diff import Diff

_OBSERVABILITY = ("observability", "reliability")


def _kind(*, ends: str = "", segments: str = "", contains: str = "") -> re.Pattern[str]:
    forms = (ends and rf"\.(?:{ends})$", segments and f"(?:^|/)(?:{segments})(?:/|$)", contains and f"(?i:{contains})")
    return re.compile("|".join(filter(None, forms)))


_PATH_TAGS = (
    (("typescript",), _kind(ends="ts|tsx|cts|mts")),
    (("javascript",), _kind(ends="js|jsx|cjs|mjs")),
    (("python",), _kind(ends="py|pyi")),
    (("go",), _kind(ends="go")),
    (("design",), _kind(ends="md|mdx|adr", segments="docs", contains="/docs/|/design/")),
    (("tests",), _kind(segments="test|tests|__tests__", contains=r"\.test\.|\.spec\.")),
    (("api", "security"), _kind(segments="api|routes")),
    (("reliability",), _kind(segments="db", contains="/migrations/|/schema/")),
    (
        ("security",),
        _kind(segments="auth|security|config|db", contains="/(?:oauth|jwt|session|cookie|csrf|env|secrets|headers)"),
    ),
    (_OBSERVABILITY, _kind(segments="logging", contains="/(?:logger|trace|tracing|otel)|opentelemetry")),
)
_BARE_RETURN = re.compile(r"return(?: null)?;\s*(?://|$)", re.IGNORECASE)


def impact_tags(diff: Diff) -> tuple[str, ...]:
    paths = diff.paths
    found = {tag for tags, kind in _PATH_TAGS if any(map(kind.search, paths)) for tag in tags}
    if _may_swallow_an_error(diff):
        found.update(_OBSERVABILITY)
    return tuple(sorted(found))


def _may_swallow_an_error(diff: Diff) -> bool:
    text = diff.text.lower()
    if "catch (" not in text and "catch(" not in text:
        return False
    added = (line for file in diff.files for _, line in file.added())
    return "ignore" in text or "swallow" in text or any(map(_BARE_RETURN.search, added))
