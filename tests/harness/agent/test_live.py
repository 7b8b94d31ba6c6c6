"""The official SDKs against a stand-in endpoint on loopback, and a real MCP server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from lctx_harness.agent.solvers import live
from lctx_harness.cli import main

KEY = "secret-key-0123456789"
READ = ("ctx_read", {"path": "billing.py", "start_line": 1, "end_line": 45})
RIGHT = "It is compute_tax in billing.py."


def as_openai(step):
    message = {"role": "assistant", "content": step if isinstance(step, str) else None}
    if isinstance(step, tuple):
        arguments = step[1] if isinstance(step[1], str) else json.dumps(step[1])
        function = {"name": step[0], "arguments": arguments}
        message["tool_calls"] = [{"id": "c1", "type": "function", "function": function}]
    usage = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107}
    return {"choices": [{"index": 0, "message": message}], "usage": usage}


def as_anthropic(step):
    if isinstance(step, str):
        block = {"type": "text", "text": step}
    else:
        block = {"type": "tool_use", "id": "c1", "name": step[0], "input": step[1]}
    usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 7}
    return {"type": "message", "role": "assistant", "content": [block], "usage": usage}


@pytest.fixture
def converse(shop, toy, tmp_path, monkeypatch):
    """Runs eval while the endpoint plays these steps: a call, an answer or an HTTP status."""
    steps, requests = [], []

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            step = steps.pop(0) if len(steps) > 1 else steps[0]
            shape = as_openai if "chat" in self.path else as_anthropic
            failed = isinstance(step, int)
            body = json.dumps({"error": {"message": f"bad {KEY}"}} if failed else shape(step))
            self.send_response(step if failed else 200)
            self.send_header("content-type", "application/json")
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Endpoint)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for provider in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{provider}_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)

    def run(provider, *played, options=()):
        steps[:] = played
        file = tmp_path / "live.json"
        task = ["--tasks", str(shop), "--task", "body", "--json", str(file)]
        code = main(["eval", "--subject", toy(), "--agent", f"{provider}:m", *task, *options])
        text = file.read_text() if file.exists() else '{"rows": []}'
        # The toy server reports its environment's names as its version.
        assert KEY not in text and "API_KEY" not in text
        return code, json.loads(text)["rows"], requests

    yield run
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
class TestEachProvider:
    def test_a_tool_loop_with_a_retry(self, converse, provider):
        code, [row], requests = converse(provider, 429, READ, RIGHT)
        assert (code, row["passed"], row["calls"], row["answer"]) == (0, True, 1, RIGHT)
        assert (row["input_tokens"], row["output_tokens"]) == (200, 14)
        assert "ctx_search" in json.dumps(requests[0]["tools"])
        assert "39:    return total" in json.dumps(requests[-1]["messages"][-1])

    def test_a_model_that_never_stops_is_stopped(self, converse, provider):
        short = ("ctx_read", {"path": "billing.py", "end_line": 1})
        _, [row], requests = converse(provider, short)
        assert (row["calls"], row["stopped_at"], len(requests)) == (12, "12 calls", 14)

    def test_an_endpoint_that_stays_down_fails_the_row(self, converse, provider):
        code, [row], requests = converse(provider, 500)
        assert (code, row["status"], row["tokens"]) == (1, "failed", None)
        assert len(requests) == live.RETRIES + 1

    def test_a_wrong_key_stops_the_run(self, converse, provider, capsys):
        assert converse(provider, 401)[0] == 2
        message = capsys.readouterr().err
        assert "Check the key" in message and KEY not in message


def test_both_the_replies_and_the_answer_are_judged(converse):
    _, [guessed], _ = converse("openai", RIGHT)
    _, [vague], _ = converse("openai", READ, "Somewhere in billing.py.")
    assert guessed["missing"] == ["billing.py:1-39"]
    assert vague["missing"] == ["answer: billing.py compute_tax"]


def test_repeats_and_broken_arguments(converse):
    played = [("ctx_read", "{oops"), READ, RIGHT, "No idea."]
    _, rows, _ = converse("openai", *played, options=["--repeats", "2"])
    assert [(row["repeat"], row["passed"]) for row in rows] == [(1, True), (2, False)]


def test_a_subject_cannot_ask_for_the_agents_key(converse, toy, capsys):
    file = Path(toy("nosy"))
    file.write_text('pass_env = ["OPENAI_API_KEY"]\n' + file.read_text())
    code, _, requests = converse("openai", RIGHT, options=["--subject", str(file)])
    assert (code, requests) == (2, [])
    assert "pass_env" in capsys.readouterr().err
