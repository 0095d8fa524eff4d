import base64
import zlib

import pytest

from riverceval.github.state import State, Tracked, decode_state, encode_state
from riverceval.model.finding import Finding

# Written by a released version. Comments like it are on pull requests today.
RELEASED = (
    "<!-- state 1 eJxdTkkOwjAM/Ary2YV0o5QH8Ik2hzRxFykkVdOA+D1u4YAYWWN7JM+4AS36nigFhLuaHLclWgqA6xIJmwaESrtM56agRAA2EBZ9"
    "aqMQVB/nF2COJcI4DSNfWv9kvk3OTG64HtpYi6JsYy6KghejL2wAK4WV7cH5JFiiGSSC2sFit4MHrTWzMYbZz+Q+/0jOL/uzqrqLrk2Sbv8AumjtP"
    "/3KHEA7YJO/tVDw9kHs3ysbSErMsJJv6uBReA== -->"
)
FINDING = Finding("src/é.py", 3, 5, "high", "low", "Finding: 遅い \udc80", "tests", "no-sleep")
TRACKED = (
    Tracked("0a1b2c3d4e-0", FINDING, "aaaaaa", "bbbbbb", "ccc", "ddd", "open", has_comment=True),
    Tracked("5f6a7b8c9d-1", Finding(""), "eeeeee", "", "", "", "resolved"),
)
STATE = State("c0ffee1", "main", "rules", is_complete=True, findings=TRACKED, untracked=2, forgotten=7)


def unpacked(comment):
    return zlib.decompress(base64.b64decode(comment.split()[3])).decode()


def test_the_state_of_a_released_version_is_read_and_written_unchanged():
    assert decode_state(RELEASED) == STATE
    assert unpacked(encode_state(STATE)) == unpacked(RELEASED)  # each build of zlib may pack it differently


@pytest.mark.parametrize(
    ("sound", "damaged"),
    [('"high"', '"grave"'), ('"open"', '"shut"'), ("4e-0", "4e -->"), (",3,", ',"3",'), (",2,7", ",2,7,0")],
)
def test_a_state_with_a_wrong_value_is_damaged(sound, damaged):
    packed = base64.b64encode(zlib.compress(unpacked(RELEASED).replace(sound, damaged).encode())).decode()
    assert decode_state(f"<!-- state 1 {packed} -->") is None
