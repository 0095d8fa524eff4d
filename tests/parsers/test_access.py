import json

import pytest

from riverceval.diffs.parser import parse_diff
from riverceval.errors import ReviewerError

from support import added

SKILL, DIFF = ("Skill", {"skill": "plugin:tls"}), ("Bash", {"command": "git --no-pager diff main"})
READ = ("Read", {"file_path": "/checkout/src/pay.py"})
DENIED = "Permission to use it has been denied."


def claude(*calls, denials=(), answer="[]"):
    """Each call is a tool, its input and its error."""
    events = []
    for id, (name, arguments, error) in enumerate(calls):
        use = {"type": "tool_use", "id": id, "name": name, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": id, "is_error": bool(error), "content": error}
        events += [
            {"type": "assistant", "message": {"content": [use]}},
            {"type": "user", "message": {"content": [result]}},
        ]
    denied = [{"tool_name": name, "tool_input": arguments} for name, arguments in denials]
    return [*events, {"type": "result", "result": answer, "permission_denials": denied}]


def gemini(status):
    return [
        {"type": "tool_use", "tool_id": "1", "tool_name": "activate_skill", "parameters": {"name": "tls"}},
        {"type": "tool_result", "tool_id": "1", "status": status},
        {"type": "message", "role": "assistant", "content": "[]"},
        {"type": "result", "status": "success"},
    ]


def codex(command, exit_code, output):
    call = {"type": "command_execution", "command": command, "exit_code": exit_code, "aggregated_output": output}
    items = call, {"type": "agent_message", "text": "[]"}
    return [*({"type": "item.completed", "item": item} for item in items), {"type": "turn.completed"}]


@pytest.fixture
def read(parse):
    diff = parse_diff(added("src/pay.py", "charge()"), "change.diff")
    return lambda events: parse("\n".join(map(json.dumps, events)), diff=diff, skills={"tls"})


@pytest.mark.parametrize(
    ("events", "said"),
    [
        (claude(denials=[SKILL], answer="src/pay.py:1: x"), "could not load"),
        (claude((*SKILL, "Unknown skill: tls")), "could not load"),
        (claude(denials=[("Read", {"file_path": "/p/skills/tls/references/list.md"})]), "a file of the skill"),
        (gemini("error"), "could not load"),
        (codex("sh -c 'cat r1/tls/SKILL.md'", 1, "No such file"), "could not load"),
        (claude(denials=[DIFF]), "refused the change"),
        (claude((*READ, DENIED)), "refused the change"),
        (codex("git diff", 1, "bwrap: no permissions"), "refused the change"),
        (claude(answer="I couldn\u2019t get the diff.\n```json\n[]\n```"), "get the diff"),
        (claude(answer="[]\n\nNo diff was provided."), "no diff"),
    ],
)
def test_an_agent_that_went_without_the_skill_or_the_change_has_not_reviewed(read, events, said):
    with pytest.raises(ReviewerError, match=said):
        read(events)


@pytest.mark.parametrize(
    "events",
    [
        claude(denials=[("Bash", {"command": "pytest src/pay.py"}), ("Edit", READ[1]), ("Skill", {"skill": "other"})]),
        claude((*DIFF, DENIED), (*READ, ""), denials=[DIFF]),
        claude((*SKILL, "Unknown skill"), ("Skill", {"skill": "tls"}, "")),
        claude((*READ, "File does not exist.")),
        claude(answer="I could not find any fault in the diff.\n```json\n[]\n```"),
        gemini("success"),
        codex("cat r1/tls/SKILL.md; rg absent", 1, "---\ndescription: Certificates\n"),
    ],
)
def test_other_failed_calls_do_no_harm(read, events):
    assert read(events).findings == ()


@pytest.mark.parametrize(
    "notice",
    [
        "Unknown command: /review",
        "Unknown skill: tls",
        "Not logged in · Please run /login",
        "You've hit your limit · resets 3pm",
        "Prompt is too long",
        "Execution error",
    ],
)
def test_a_notice_is_no_review_in_prose(parse, notice):
    for output in notice, claude(answer=notice):
        with pytest.raises(ReviewerError):
            parse(output, accepts_prose=True)


@pytest.mark.parametrize("prose", ["Unknown command names are ignored.", "Invalid API key errors are swallowed."])
def test_a_review_may_speak_of_the_same(parse, prose):
    assert parse(prose, accepts_prose=True).answer == prose
