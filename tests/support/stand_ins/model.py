"""A scripted server on loopback that answers as Anthropic's and OpenAI's APIs do.

with StandIn(lambda request: findings(finding("teh", "A typo.", replacement="the"))) as server:
    model = server.model("openai")  # or pass server.environment("openai") to a process

A script is a function from a `Request` to a `Reply`, a text or JSON. Given several, each answers one
request in turn, and the last all the rest. A script that is not a function is its own answer.

Before any script runs, it refuses what the providers' documentation says that they refuse: see
`model_rules`.
"""

import json
import re
import select
import socket
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from apostil.pipelines.llm import Model
from tests.support.stand_ins import model_rules

PROVIDERS = ("anthropic", "openai")
KEY = "sk-stand-in-secret"
INPUT_TOKENS, OUTPUT_TOKENS = 100, 10  # of every answer


@dataclass
class Reply:
    answer: object = ""  # a text, or JSON
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0  # seconds
    until: threading.Event | None = None  # holds the answer back
    truncated: bool = False
    ending: str | None = None  # the API's own stop or finish reason
    refusal: str | None = None  # OpenAI's, in place of the content
    input_tokens: int = INPUT_TOKENS
    tool_call: bool | None = None  # default: if the request offers a tool and the answer is JSON
    body: bytes | None = None  # instead of the API's own
    hang_up: bool = False


def failing(status, message="It failed.", retry_after_ms=1):
    error = {"type": "error", "error": {"type": "api_error", "message": message}}
    return Reply(
        status=status, headers={"retry-after-ms": str(retry_after_ms)}, body=json.dumps(error).encode()
    )


def finding(quote, comment="A fault.", **more):
    return {"quote": quote, "comment": comment, "severity": "warning", "replacement": None} | more


def findings(*entries):
    return {"findings": list(entries)}


def extracted(data, quotes=None):
    return {
        "data": data,
        "evidence": [{"path": path, "quote": quote} for path, quote in (quotes or {}).items()],
    }


@dataclass
class Request:
    path: str  # with the query
    headers: dict  # by lower-case name
    body: dict
    dropped: threading.Event = field(default_factory=threading.Event)  # the client left before the answer

    @property
    def system(self):
        return _text(self.body.get("system") or self.body["messages"][0]["content"])

    @property
    def turns(self):
        """The text of each message but the system's."""
        return [_text(message["content"]) for message in self.body["messages"] if message["role"] != "system"]

    @property
    def cached_prefix(self):
        """All that comes before the last mark for the cache, or None."""
        contents = [self.body.get("system", ""), *(message["content"] for message in self.body["messages"])]
        parts = [part for c in contents for part in ([{"text": c}] if isinstance(c, str) else c)]
        marks = [
            n for n, part in enumerate(parts) if part.keys() & {"cache_control", "prompt_cache_breakpoint"}
        ]
        return json.dumps([self.schema, parts[: marks[-1] + 1]]) if marks else None

    @property
    def schema(self):
        if "tools" in self.body:
            return self.body["tools"][0]["input_schema"]
        if "output_config" in self.body:
            return self.body["output_config"]["format"]["schema"]
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    def section(self, name):
        """Such as "passage", "outline" or "supporting-document"."""
        found = re.findall(rf"<{name}-(\w+)>\n(.*?)\n</{name}-\1>", self.turns[0], re.DOTALL)
        return "\n".join(text for _, text in found)


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


class StandIn:
    def __init__(self, *scripts, rules=model_rules.complaint):
        self.rules = rules
        self.scripts = list(scripts)
        self.requests = []
        self.refused = []  # by the providers' rules; these are not in `requests`
        self.in_flight = self.most_in_flight = 0
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def url(self, provider):
        return f"http://127.0.0.1:{self._server.server_port}{'/v1' if provider == 'openai' else ''}"

    def model(self, provider="openai"):
        return Model(f"{provider}:stand-in", self.url(provider), KEY)

    def environment(self, provider="openai"):
        return {
            "APOSTIL_MODEL": f"{provider}:stand-in",
            "APOSTIL_MODEL_BASE_URL": self.url(provider),
            "APOSTIL_MODEL_API_KEY": KEY,
        }

    def wait_for(self, count, timeout=120):
        """Until so many requests have come."""
        with self._changed:
            assert self._changed.wait_for(lambda: len(self.requests) >= count, timeout), len(self.requests)

    def reply_to(self, request, connection):
        """None if the client has left."""
        with self._changed:
            script = self.scripts[min(len(self.requests), len(self.scripts) - 1)]
            self.requests.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            self._changed.notify_all()
        try:
            reply = script(request) if callable(script) else script
            reply = reply if isinstance(reply, Reply) else Reply(reply)
            due = time.monotonic() + reply.delay
            while time.monotonic() < due or (reply.until and not reply.until.is_set()):
                if self._closed.is_set() or _has_left(connection):
                    request.dropped.set()
                    return None
            return reply
        finally:
            with self._changed:
                self.in_flight -= 1


def _has_left(connection):
    try:
        return select.select([connection], [], [], 0.05)[0] and not connection.recv(1, socket.MSG_PEEK)
    except ConnectionError:
        return True


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        api = next((api for path, api in _APIS.items() if re.fullmatch(rf"{path}(\?.*)?", self.path)), None)
        if api is None:
            return self.send_error(404)
        if complaint := self.server.stand_in.rules(body):
            self.server.stand_in.refused.append(request)
            reply = failing(400, complaint)
        else:
            reply = self.server.stand_in.reply_to(request, self.connection)
        if reply is None or reply.hang_up:
            return None
        is_json = not isinstance(reply.answer, str)
        tool_call = "tools" in body and is_json if reply.tool_call is None else reply.tool_call
        text = json.dumps(reply.answer) if is_json else reply.answer
        data = reply.body or json.dumps(api(reply, text, tool_call)).encode()
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **reply.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def _anthropic(reply, text, tool_call):
    call = {"type": "tool_use", "id": "toolu_1", "name": "answer", "input": reply.answer}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": [call if tool_call else {"type": "text", "text": text}],
        "stop_reason": reply.ending
        or ("max_tokens" if reply.truncated else "tool_use" if tool_call else "end_turn"),
        "usage": {"input_tokens": reply.input_tokens, "output_tokens": OUTPUT_TOKENS},
    }


def _openai(reply, text, tool_call):
    call = {"id": "call_1", "type": "function", "function": {"name": "answer", "arguments": text}}
    message = {"role": "assistant"} | (
        {"content": None, "tool_calls": [call]} if tool_call else {"content": text}
    )
    if reply.refusal:
        message |= {"content": None, "refusal": reply.refusal}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "model": "stand-in",
        "choices": [
            {
                "index": 0,
                "message": message,
                "finish_reason": reply.ending or ("length" if reply.truncated else "stop"),
            }
        ],
        "usage": {"prompt_tokens": reply.input_tokens, "completion_tokens": OUTPUT_TOKENS},
    }


_APIS = {"/v1/messages": _anthropic, r"(/v1|/openai/v1|/openai/deployments/[\w-]+)/chat/completions": _openai}
