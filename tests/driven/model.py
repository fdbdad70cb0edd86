"""A scripted model on loopback, in the dialects of OpenAI's chat and responses, and of Gemini."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Model(ThreadingHTTPServer):
    """`choose` gets the text of a request that offers tools, and gives a tool's name and arguments, or None."""

    def __init__(self, choose):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.choose, self.heard, self.port = choose, [], self.server_address[1]
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_):
        """An agent that is killed drops its connections."""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        text = self.rfile.read(int(self.headers["content-length"])).decode()
        body, gemini = json.loads(text), "/models/" in self.path
        self.server.heard.append(text)
        call = self.server.choose(text) if body.get("tools") else None
        streams = "stream" in self.path if gemini else body.get("stream")
        dialect = _gemini if gemini else _responses if self.path.endswith("/responses") else _chat
        events = dialect(call, f"call{len(self.server.heard)}", streams)
        data = "".join(f"data: {json.dumps(event)}\n\n" for event in events) if streams else json.dumps(events[0])
        data += "data: [DONE]\n\n" * bool(streams and dialect is _chat)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if streams else "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data.encode())


def _gemini(call, *_):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "done"}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}], "totalTokens": 1}]


def _chat(call, id, streams):
    message = {"role": "assistant", "content": None if call else "done"}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        message["tool_calls"] = [{"index": 0, "id": id, "type": "function", "function": function}]
    head = {"id": id, "object": "chat.completion" + ".chunk" * bool(streams), "created": 1, "model": "mock"}
    usage = {"usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}
    end = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
    if not streams:
        return [head | usage | {"choices": [end | {"message": message}]}]
    return [head | {"choices": [{"index": 0, "delta": message}]}, head | usage | {"choices": [end | {"delta": {}}]}]


def _responses(call, id, _):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if call and isinstance(call[1], str):
        item = {"type": "custom_tool_call", "call_id": id, "name": call[0], "input": call[1]}
    elif call:
        item = {"type": "function_call", "call_id": id, "name": call[0], "arguments": json.dumps(call[1])}
    first, last = ({"type": f"response.{word}", "response": {"id": id}} for word in ("created", "completed"))
    return [first, {"type": "response.output_item.done", "item": item}, last]
