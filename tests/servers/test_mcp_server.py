"""The real server, through the SDK's own client."""

import json
import os
import subprocess
import sys

import anyio
from mcp import Client, StdioServerParameters

from support import COMMAND, is_running, says, wait_until

SLOW = "echo $$ > $RIVERCEVAL_PROJECT/pid.part; mv $RIVERCEVAL_PROJECT/pid.part $RIVERCEVAL_PROJECT/pid; exec sleep 600"
SETTINGS = f'[tools]\nnoisy = "cat >/dev/null; echo noise >&2; {says(2)}"\nbroken = "exit 7"\nslow = "{SLOW}"\n'


def review(name):
    return "review_run", {"diff": "sleeps.diff", "reviewers": [name]}


def test_an_agent_reviews_fetches_and_cancels(project):
    project.write("riverceval.toml", SETTINGS)
    server = StdioServerParameters(
        command=sys.executable, args=[*COMMAND[1:], "mcp"], cwd=project.root, env=dict(os.environ)
    )
    progress = []

    async def on_progress(done, total, message):
        progress.append((done, total))

    async def session():
        async with Client(server) as client, anyio.create_task_group() as waiting:
            names = [tool.name for tool in (await client.list_tools()).tools]
            assert names == ["review_run", "review_get", "fixtures_run", "planner_run", "eval_run"]
            project.write("yaml.py", "raise SystemExit('a file of the project was imported')")
            waiting.start_soon(client.call_tool, *review("slow"))  # all that follows is answered while it runs

            done = await client.call_tool(*review("noisy"), progress_callback=on_progress)
            result = done.structured_content
            assert not done.is_error and json.loads(done.content[0].text) == result
            assert result["findings"][0]["line"] == 2 and progress == [(1, 1)]
            assert (await client.call_tool("review_get", {"id": result["id"]})).structured_content == result

            failed = await client.call_tool(*review("broken"))
            assert failed.is_error and "exited with 7" in failed.structured_content["failures"][0]["why"][0]
            refused = await client.call_tool("review_run", {"dif": "sleeps.diff"})
            assert refused.is_error and 'did you mean "diff"?' in refused.content[0].text
            assert (await client.call_tool("review", {})).is_error

            await anyio.to_thread.run_sync(wait_until, (project.root / "pid").exists)
            waiting.cancel_scope.cancel()
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(wait_until, lambda: not is_running(int(project.read("pid"))))

    anyio.run(session)


def test_a_server_that_is_terminated_leaves_no_command_running(project):
    project.write("riverceval.toml", SETTINGS)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": dict(zip(("name", "arguments"), review("slow"), strict=True))},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "mcp"], cwd=project.root, text=True, **pipes) as server:
        print(*(json.dumps({"jsonrpc": "2.0", **each}) for each in messages), sep="\n", file=server.stdin, flush=True)
        wait_until((project.root / "pid").exists)
        server.terminate()
        assert server.wait(60) == 130
        assert [json.loads(line)["id"] for line in server.stdout] == [1] and server.stderr.read() == ""
    assert not is_running(int(project.read("pid")))


def test_a_missing_sdk_says_how_to_install_it(project):
    project.write("mcp.py", "raise ModuleNotFoundError(name='mcp')")
    assert 'pip install ".[mcp]"' in project.error("mcp")
