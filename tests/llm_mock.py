"""A scripted LLM on loopback that speaks the OpenAI and Anthropic chat protocols."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Says:
    """A successful reply, in whichever protocol the request used."""

    text: str | None
    cut_off: bool = False
    refused: bool = False

    def response(self, path):
        if path.endswith("/messages"):
            stop = "max_tokens" if self.cut_off else "refusal" if self.refused else "end_turn"
            text = self.text or ""
            blocks = [{"type": "thinking", "thinking": "SELECT 'only a thought'"}]
            blocks += [{"type": "text", "text": part} for part in (text[:3], text[3:])]
            return Response(200, {"type": "message", "content": blocks, "stop_reason": stop})
        stop = "length" if self.cut_off else "content_filter" if self.refused else "stop"
        message = {"role": "assistant", "content": self.text, "reasoning": "SELECT 'only a thought'"}
        return Response(200, {"choices": [{"message": message, "finish_reason": stop}]})


@dataclass
class Response:
    """Any reply. A body that is not bytes is sent as JSON."""

    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    """A reply that never ends: `chunk`, again after each `pause`."""

    chunk: bytes
    pause: float = 0


HANG = "hang"
DISCONNECT = "disconnect"


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body, time.monotonic())
        mock.requests.append(request)
        step = mock.script.pop(0) if len(mock.script) > 1 else mock.script[0]
        with contextlib.suppress(OSError):
            self.play(step(request) if callable(step) else step)

    def play(self, step):
        if step == HANG:
            self.server.closing.wait()
        elif isinstance(step, Stream):
            self.send_response(200)
            self.end_headers()
            while not self.server.closing.wait(step.pause):
                self.wfile.write(step.chunk)
        elif step != DISCONNECT:
            step = Says(step) if isinstance(step, str) else step
            response = step.response(self.path) if isinstance(step, Says) else step
            body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
            self.send_response(response.status)
            for name, value in {"Content-Length": len(body), **response.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class MockLlm(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/v1"
        self.closing = threading.Event()
        self.will("SELECT 1")
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def will(self, *script):
        """Plays the steps in turn and repeats the last. A function of the request gives a step."""
        self.script = list(script)
        self.requests = []

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()
