"""A scripted LLM server on loopback, which speaks OpenAI's and Anthropic's wire formats.

with llm_server([Status(429), {"name": "Wrong unit"}]) as server:
    connect(server.spec()).ask(...)
"""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass(frozen=True)
class Request:
    model: str
    system: str
    prompt: str
    schema: dict[str, Any]  # empty if the request has none
    headers: dict[str, str]  # names in lower case
    body: dict[str, Any]


@dataclass(frozen=True)
class Text:
    """A completion, in detail. `stop` is "stop", "length" or "refusal"."""

    content: str | None
    stop: str = "stop"
    prompt_tokens: int = 1


@dataclass(frozen=True)
class Status:
    """Any HTTP response. The SDKs try 429 and 5xx three times in all, here without waiting."""

    code: int
    body: str = '{"error": {"message": "scripted failure"}}'
    wait: tuple[str, str] = ("retry-after-ms", "1")


# A dict is sent as JSON content, a string as it is, and None as null content.
Reply = dict[str, Any] | str | None | Text | Status
# A list is used in order, and its last reply is repeated.
Script = Sequence[Reply] | Callable[[Request], Reply]


class LlmServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests: list[Request] = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._lock = threading.Lock()

    def spec(self, model: str = "scripted", provider: str = "openai") -> str:
        return f"{provider}:{model}@{self.url}{'' if provider == 'anthropic' else '/v1'}"

    def reply_to(self, request: Request) -> Reply:
        with self._lock:
            turn = len(self.requests)
            self.requests.append(request)
        script = self.script
        return script(request) if callable(script) else script[min(turn, len(script) - 1)]


@contextmanager
def llm_server(script: Script) -> Iterator[LlmServer]:
    with LlmServer(script) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: LlmServer

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if anthropic := self.path.endswith("/messages"):
            system, output = body.get("system", ""), body.get("output_config", {}).get("format", {})
        else:
            system = body["messages"][0]["content"]
            output = body.get("response_format", {}).get("json_schema", {})
        headers = {name.lower(): value for name, value in self.headers.items()}
        prompt = body["messages"][-1]["content"]
        reply = self.server.reply_to(
            Request(body["model"], system, prompt, output.get("schema", {}), headers, body)
        )
        if not isinstance(reply, Text | Status):
            reply = Text(json.dumps(reply) if isinstance(reply, dict) else reply)
        if isinstance(reply, Text):
            reply = Status(200, json.dumps(_message(reply) if anthropic else _completion(reply)))
        with suppress(ConnectionError):  # the client may have timed out
            self.send_response(reply.code)
            self.send_header("content-type", "application/json")
            self.send_header(*reply.wait)
            self.end_headers()
            self.wfile.write(reply.body.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _completion(reply: Text) -> dict[str, Any]:
    refused = reply.stop == "refusal"
    message = {"role": "assistant", "content": reply.content, "refusal": "No." if refused else None}
    return {
        "choices": [{"message": message, "finish_reason": "stop" if refused else reply.stop}],
        "usage": {"prompt_tokens": reply.prompt_tokens},
    }


def _message(reply: Text) -> dict[str, Any]:
    return {
        "type": "message",
        "content": [] if reply.content is None else [{"type": "text", "text": reply.content}],
        "stop_reason": {"stop": "end_turn", "length": "max_tokens"}.get(reply.stop, reply.stop),
    }
