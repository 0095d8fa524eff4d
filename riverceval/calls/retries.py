"""Whether a server's refusal is worth another try, and after how long."""

import math
import random
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

_PASSING_FAULTS = (408, 409, 429)


def may_pass(status: int, headers: Mapping[str, str]) -> bool:
    advice = headers.get("x-should-retry", "").strip().lower()
    if advice in ("true", "false"):
        return advice == "true"
    return status in _PASSING_FAULTS or status >= 500


def seconds_to_wait(attempt: int, headers: Mapping[str, str]) -> float:
    """What the server asks for, or else a time that doubles with each attempt, from 1."""
    for name, per_second in ("retry-after-ms", 1000), ("retry-after", 1):
        with suppress(ValueError):
            if not math.isnan(asked := float(headers.get(name, ""))):
                return max(asked / per_second, 0)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(headers.get("retry-after", "")):
            return max(mktime_tz(date) - time.time(), 0)
    return 0.5 * 2.0 ** (attempt - 1) * random.uniform(0.75, 1)
