"""A reverse proxy that puts the service under a path prefix, and can stand in for its answers."""

import json
from contextlib import contextmanager, suppress
from threading import Event
from urllib.parse import unquote_plus

from tests.servers import site

PREFIX = "/shop"
HOP_BY_HOP = {"host", "connection", "content-length", "date", "server"}


class Proxy:
    """`rules` has a function for each part of an address. It answers, or passes with None."""

    def __init__(self, client):
        self.client, self.rules, self.asked = client, {}, []
        self.address = ""

    def get(self, path):
        return self._handle if path.startswith(f"{PREFIX}/") else None

    def count(self, part):
        return sum(part in address for address in self.asked)

    def answer(self, part, status, body):
        content, headers = json.dumps(body).encode(), {"content-type": "application/json"}
        self.rules[part] = lambda: (status, content, headers)

    def hang_up(self, part):
        self.rules[part] = lambda: ()

    @contextmanager
    def holding(self, part):
        released = Event()
        self.rules[part] = lambda: released.wait() and None
        try:
            yield
        finally:
            del self.rules[part]
            released.set()

    def _handle(self, request):
        path = request.path.removeprefix(PREFIX)
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        self.asked.append(address := unquote_plus(path))
        answers = (rule() for part, rule in reversed(self.rules.copy().items()) if part in address)
        if (answer := next((given for given in answers if given is not None), None)) is None:
            headers = _passed_on(request.headers)
            found = self.client.request(request.command, path, content=body, headers=headers)
            answer = found.status_code, found.content, _passed_on(found.headers)
        request.close_connection = not answer
        with suppress(ConnectionError):  # The page may have given the request up.
            if answer:
                request.answer(answer[0], answer[1], **answer[2])


def _passed_on(headers):
    return {k.lower(): v for k, v in headers.items() if k.lower() not in HOP_BY_HOP}


@contextmanager
def proxying(client):
    with site(proxy := Proxy(client)) as server:
        server.socket.listen(128)  # A browser opens more connections at once than the default 5.
        proxy.address = f"{server.address}{PREFIX}/"
        yield proxy
