"""Every limit on input. docs/limits.md states them for users."""

MIB = 2**20

DIFF_BYTES = 128 * MIB
SUITE_BYTES = 64 * MIB
RUN_BYTES = 256 * MIB
SKILL_BYTES = 4 * MIB  # also rules, prompts and settings
OUTPUT_BYTES = 16 * MIB
STDERR_BYTES = 256 * MIB
FIX_BYTES = 64_000  # the rest of a fix is not read
FINDINGS = 100_000
NESTING = 100
YAML_VALUES = 100_000
PROMPTFOO_TESTS = 100_000
TEMPLATE_CHARACTERS = 100_000
RENDERED_CHARACTERS = 4 * MIB
TEMPLATE_SECONDS = 2
BRACE_EXPANSIONS = 1_000
GLOB_CHARACTERS = 1_000
PATTERN_REPEATS = 100_000
GITHUB_PAGES = 1_000
DELIVERY_BYTES = 2 * MIB
WAITING_REVIEWS = 1_000
CONNECTIONS = 500


def pattern_seconds(characters: int) -> float:
    """The CPU time for a rule on this much text: many times what a sound pattern takes."""
    return 2 + characters * 5e-6
