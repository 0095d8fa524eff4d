"""A scripted model for the real Claude Code, Codex and Gemini CLI, which `run_offline` cuts off from all else.

A script is a list of steps, one for each turn of a conversation. Its last step is repeated.

    {"say": TEXT}                 answers; with "if": MARKER, it finds nothing unless the request has the marker
    {"load": NAME}                loads a skill; with "if": MARKER, it says "Done." unless the request has the marker
    {"read": PATH}                reads a file
    {"call": TOOL, "with": {...}} calls any other tool
    {"fail": STATUS}              answers with that HTTP status
"""

import fcntl
import json
import os
import re
import socket
import struct
import subprocess
import sys
import threading
import uuid
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

INSTALLED = Path(__file__).resolve().parent.parent / ".venv/agents/node_modules/.bin"
TOKENS_IN, TOKENS_OUT = 70, 3
KEYS = dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"), "dummy-key-0002")

_NAMESPACE = ("unshare", "--net", "--map-root-user")
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
_TOOL_RESULT = r'"type": ?"(?:tool_result|\w+_call_output)"|"functionResponse"'
_QUIET = {
    ".codex/config.toml": "analytics.enabled = false\n",
    ".gemini/settings.json": '{"privacy": {"usageStatisticsEnabled": false}}',
}


def run_offline(command, script, *, cwd, home, env=None):
    """Run a command with a clean environment and only loopback. Returns it, and the text of each request to the model.

    In `env`, None unsets a variable. In the files of `home`, STAND_IN becomes the model's address.
    """
    for name, text in _QUIET.items():
        if not (home / name).exists():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
    path = os.pathsep.join(map(str, [INSTALLED, Path(sys.executable).parent, os.environ["PATH"]]))
    quiet = dict.fromkeys(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"), "1")
    variables = {"PATH": path, "HOME": str(home), **KEYS, **quiet, **(env or {})}
    job = {"command": list(map(str, command)), "script": script, "env": variables, "offline": _has_namespaces()}
    launcher = [*(_NAMESPACE if _has_namespaces() else ()), sys.executable, __file__]
    output = subprocess.run(launcher, input=json.dumps(job).encode(), cwd=cwd, stdout=subprocess.PIPE, check=True)
    code, stdout, stderr, requests = json.loads(output.stdout)
    return subprocess.CompletedProcess(command, code, stdout, stderr), requests


@cache
def _has_namespaces():
    return subprocess.run(" ".join([*_NAMESPACE, "true"]), shell=True, capture_output=True, check=False).returncode == 0


def _for_claude(step, request):
    if "load" in step or "read" in step:
        call = ("Skill", {"skill": step["load"]}) if "load" in step else ("Read", {"file_path": step["read"]})
        step = dict(zip(("call", "with"), call, strict=True))
    if "call" in step:
        start = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step["call"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["with"])}
    else:
        start, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["say"]}
    message = {"id": uuid.uuid4().hex, "role": "assistant", "model": request["model"], "content": []}
    yield {"type": "message_start", "message": message | {"usage": {"input_tokens": TOKENS_IN, "output_tokens": 0}}}
    yield {"type": "content_block_start", "index": 0, "content_block": start}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    reason = "tool_use" if "call" in step else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": TOKENS_OUT}}
    yield {"type": "message_stop"}


def _for_codex(step, request):
    if "load" in step or "read" in step:
        path = step.get("read") or f".agents/skills/{step['load']}/SKILL.md"
        step = {"call": "exec_command", "with": {"cmd": f"cat {path}", "login": False}}
    if "say" in step:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step["say"]}]}
    elif "tools" in request:
        item = {"type": "function_call", "name": step["call"], "arguments": json.dumps(step["with"])}
    else:  # this model is given its tools as a JavaScript API
        source = f"text(await tools.{step['call']}({json.dumps(step['with'])}))"
        item = {"type": "custom_tool_call", "name": "exec", "input": source}
    yield {"type": "response.output_item.done", "item": item | {"call_id": uuid.uuid4().hex}}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    yield {"type": "response.completed", "response": {"id": uuid.uuid4().hex, "usage": usage}}


def _for_gemini(step, request):
    if "say" in step:
        part = {"text": step["say"]}
    elif "load" in step:
        part = {"functionCall": {"name": "activate_skill", "args": {"name": step["load"]}}}
    elif "read" in step:
        part = {"functionCall": {"name": "read_file", "args": {"file_path": step["read"]}}}
    else:
        part = {"functionCall": {"name": step["call"], "args": step["with"]}}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT},
    }


_APIS = {"/messages": _for_claude, "/responses": _for_codex, ":streamGenerateContent": _for_gemini}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        api = next((api for end, api in _APIS.items() if self.path.partition("?")[0].endswith(end)), None)
        if not api:
            return self._fail(404)
        self.server.requests.append(f"{self.path}\n{self.headers}{text}")
        script = self.server.script
        step = script[min(len(re.findall(_TOOL_RESULT, text)), len(script) - 1)]
        if step.get("if", "") not in text:
            step = {"say": '{"findings": []}' if "say" in step else "Done."}
        if "fail" in step:
            return self._fail(step["fail"])
        events = list(api(step, json.loads(text)))
        names = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
        stream = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True))
        return self._send(200, "text/event-stream", stream)

    def do_GET(self):
        self._fail(426)  # which ends Codex's try for a WebSocket

    def _fail(self, status):
        self._send(status, "application/json", json.dumps({"error": {"code": status, "message": "scripted"}}))

    def _send(self, status, kind, text):
        self.send_response(status)
        for header in ("Content-Type", kind), ("Content-Length", len(text)), ("Connection", "close"):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def _serve_and_run(command, script, env, offline):
    if offline:
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.script, server.requests = script, []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    servers = {"ANTHROPIC_BASE_URL": address, "OPENAI_BASE_URL": f"{address}/v1", "GOOGLE_GEMINI_BASE_URL": address}
    if not offline:  # as a proxy, it refuses everything
        servers |= {"HTTPS_PROXY": address, "NO_PROXY": "127.0.0.1"}
    for file in filter(Path.is_file, Path(env["HOME"]).glob(".*/*")):
        if b"STAND_IN" in file.read_bytes():
            file.write_text(file.read_text().replace("STAND_IN", address))
    variables = {name: value for name, value in (servers | env).items() if value is not None}
    done = subprocess.run(command, env=variables, input="", capture_output=True, text=True, timeout=300, check=False)
    return done.returncode, done.stdout, done.stderr, server.requests


if __name__ == "__main__":
    json.dump(_serve_and_run(**json.load(sys.stdin)), sys.stdout)
