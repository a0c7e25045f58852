"""Servers that the tests start on loopback."""

import hashlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class Site(ThreadingHTTPServer):
    """`pages` has bytes, or a function that answers the request itself, for each path."""

    def __init__(self, pages):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.requests = pages, []
        self.address = f"http://127.0.0.1:{self.server_port}"

    def statuses(self):
        done, self.requests = self.requests, []
        return sorted(status for _, status, _ in done)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        page = self.server.pages.get(self.path.partition("?")[0])
        if callable(page):
            page(self)
        elif page is None:
            self.answer(404)
        elif self.headers["If-None-Match"] == (tag := f'"{hashlib.md5(page).hexdigest()}"'):
            self.answer(304)
        else:
            self.answer(200, page, ETag=tag)

    do_POST = do_GET  # noqa: N815

    def answer(self, status, body=b"", **headers):
        self.server.requests.append((self.path, status, self.headers))
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def site(pages):
    with Site(pages) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
