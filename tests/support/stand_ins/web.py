"""A web server on loopback that gives fixed answers."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Web:
    """`pages` maps a path, or a host and path, to (status, headers, body).

    A page may be a function from the request's headers to those, a header's value a list, and a body a
    function that yields its chunks.
    """

    def __init__(self, pages, tls=None):
        self.requests = requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append((self.path, self.headers))
                page = pages.get(self.headers["Host"] + self.path) or pages.get(self.path, (404, {}, b""))
                status, headers, body = page(self.headers) if callable(page) else page
                self.send_response(status)
                for name, values in headers.items():
                    for value in values if isinstance(values, list) else [values]:
                        self.send_header(name, value)
                self.end_headers()
                with suppress(OSError):
                    for chunk in body() if callable(body) else [body]:
                        self.wfile.write(chunk)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
