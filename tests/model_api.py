"""A model API on loopback, for real SDKs and real agent clients to talk to.

It speaks Anthropic's Messages API and OpenAI's Chat Completions API, plain and streamed, and
OpenAI's Responses API, streamed. It refuses what `api_rules` says that the real ones refuse.
"""

import itertools
import json
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.api_rules import refusal

ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    500: "api_error",
    529: "overloaded_error",
}
_numbers = itertools.count(1)


@dataclass
class Reply:
    text: str = "Done."
    stop: str = "end_turn"
    tool: str | None = None
    arguments: dict = field(default_factory=dict)
    namespace: str | None = None
    code: str | None = None
    """In place of arguments, for a tool that takes free text, as Codex's code mode has."""
    status: int = 200
    tokens: int = 120
    raw: bytes | None = None
    """The whole body, in place of a well-formed one."""
    events: Iterable[dict | bytes] | None = None
    """A stream that is sent as it comes, and so may never end. Bytes are sent as they are."""


class ModelApi(ThreadingHTTPServer):
    """`answer` is a `Reply`, a value to return as JSON, or a function from request to either."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": self.url}
        self.requests = []
        self.headers = []
        self.models = []
        """What `GET /v1/models` lists. With none, there is no such route."""
        self.listing = None
        """That route's whole body, in place of a well-formed one."""
        self.answer = Reply()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A client that timed out or was cancelled has hung up."""

    def sent(self):
        """All that was received, as one text."""
        return json.dumps(self.requests, ensure_ascii=False)


def evidence(request):
    """The data that a writer quoted in a request."""
    found = {}
    for message in request.get("messages") or request["input"]:
        content = message["content"] if message.get("role") == "user" else []
        for text in [content] if isinstance(content, str) else [b.get("text", "") for b in content]:
            for quoted in text.split("<evidence>")[1:]:
                found |= json.loads(quoted.partition("</evidence>")[0])
    return found


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path.endswith("/models") and self.server.listing is not None:
            return self._send(200, self.server.listing)
        if self.path.endswith("/models") and self.server.models:
            listed = [{"id": id, "object": "model"} for id in self.server.models]
            return self._send(200, {"object": "list", "data": listed})
        return self._send(404, {})

    do_HEAD = do_GET

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        if path.endswith("/count_tokens"):
            return self._send(200, {"input_tokens": 100})
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        refused = refusal(path, request)
        reply = Reply(refused, status=400) if refused else self.server.answer
        reply = reply(request) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(json.dumps(reply))
        if reply.events is not None:
            return self._trickle(reply.events)
        if reply.raw is not None:
            return self._send(reply.status, reply.raw)
        if reply.status != 200:
            error = {"type": ERRORS[reply.status], "message": reply.text}
            return self._send(reply.status, {"type": "error", "error": error})
        if path.endswith("/responses"):
            return self._stream(_response_events(reply))
        if path.endswith("/chat/completions"):
            completion = _completion(request, reply)
            if not request.get("stream"):
                return self._send(200, completion)
            data = [*map(json.dumps, _completion_chunks(completion)), "[DONE]"]
            text = "".join(f"data: {each}\n\n" for each in data)
            return self._send(200, text.encode(), "text/event-stream")
        message = _message(request, reply)
        if request.get("stream"):
            return self._stream(_message_events(message))
        return self._send(200, message)

    def _send(self, status, body, type="application/json"):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", type)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def _trickle(self, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            if isinstance(event, bytes):
                self.wfile.write(event)
                continue
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _stream(self, events):
        text = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        self._send(200, text.encode(), "text/event-stream")


def _message(request, reply):
    number = next(_numbers)
    block = {"type": "text", "text": reply.text}
    if reply.tool:
        block = {
            "type": "tool_use",
            "id": f"toolu_{number}",
            "name": reply.tool,
            "input": reply.arguments,
        }
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [block],
        "stop_reason": "tool_use" if reply.tool else reply.stop,
        "stop_sequence": None,
        "usage": {"input_tokens": reply.tokens, "output_tokens": 30},
    }


def _message_events(message):
    (block,) = message["content"]
    if block["type"] == "text":
        start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        start = {**block, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    end = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    return [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": {"output_tokens": 30}},
        {"type": "message_stop"},
    ]


def _completion(request, reply):
    number = next(_numbers)
    message = {"role": "assistant", "content": reply.text}
    stop = {"end_turn": "stop", "max_tokens": "length"}.get(reply.stop, reply.stop)
    if stop == "refusal":
        message, stop = {"role": "assistant", "content": None, "refusal": reply.text}, "stop"
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        message, stop = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
    usage = {"prompt_tokens": reply.tokens, "completion_tokens": 30}
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": 0,
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": stop}],
        "usage": {**usage, "total_tokens": reply.tokens + 30},
    }


def _completion_chunks(completion):
    (choice,) = completion["choices"]
    chunk = {**completion, "object": "chat.completion.chunk", "usage": None}
    return [
        {**chunk, "choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
        {**chunk, "choices": [], "usage": completion["usage"]},
    ]


def _response_events(reply):
    number = next(_numbers)
    content = [{"type": "output_text", "text": reply.text}]
    item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    if reply.tool:
        item = {
            "type": "function_call",
            "call_id": f"call_{number}",
            "name": reply.tool,
            "arguments": json.dumps(reply.arguments),
            **({"namespace": reply.namespace} if reply.namespace else {}),
        }
    if reply.code:
        item = {**item, "type": "custom_tool_call", "input": reply.code}
        del item["arguments"]
    usage = {"input_tokens": reply.tokens, "output_tokens": 30, "total_tokens": reply.tokens + 30}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]
