"""A model provider on loopback, for the relay. A request's `do` says how it answers."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.requests.append((self.path, self.headers, b""))
        self._answer(200, {"Content-Type": "application/json", "Set-Cookie": "visitor=1"}, b'{"data": []}')

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers, body))
        match json.loads(body)["do"]:
            case "redirect":
                self._answer(307, {"Location": "/elsewhere"})
            case "refuse":
                self._answer(429, {"Retry-After": "7"}, b"Slow down.")
            case "hang up":
                self.close_connection = True
            case how:
                self._stream(how)

    def _answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _stream(self, how):
        self.close_connection = True
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.end_headers()
        self._chunk(b"data: first\n\n")
        if how == "stream" and self.server.go_on.wait(60):
            self._chunk(b"data: [DONE]\n\n")
            self._chunk(b"")
        elif how == "stall":
            with suppress(OSError):
                self.rfile.read(1)
            self.server.left.set()

    def _chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *_):
        pass


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.go_on, self.left = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
