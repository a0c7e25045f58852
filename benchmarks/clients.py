"""Asking a service over HTTP, with a client light enough to share its cores."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from statistics import median
from time import perf_counter
from types import SimpleNamespace
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from urllib3 import encode_multipart_formdata

CLIENTS = 8


class Request(NamedTuple):
    method: str
    path: str
    body: bytes | None = None
    headers: dict[str, str] = {}


def search(photo: bytes | None = None, text: str = "") -> Request:
    path = f"/v1/search?{urlencode({'text': text})}" if text else "/v1/search"
    if photo is None:
        return Request("GET", path)
    body, kind = encode_multipart_formdata({"photo": ("photo", photo)})
    return Request("POST", path, body, {"Content-Type": kind})


def similar(id: str) -> Request:
    return Request("GET", f"/v1/products/{quote(id, safe='')}/similar")


def answers(address: str, requests: Sequence[Request]) -> list[Any]:
    bodies = (body for body, _ in _at_once(address, requests))
    return [json.loads(body, object_hook=SimpleNamespace) for body in bodies]


def median_milliseconds(address: str, requests: Sequence[Request]) -> float:
    """For a lone client."""
    return 1000 * median(seconds for _, seconds in _in_turn(address, requests))


def requests_a_second(address: str, requests: Sequence[Request]) -> float:
    """For clients that each send the next request as soon as they have an answer."""
    started = perf_counter()
    return len(_at_once(address, requests)) / (perf_counter() - started)


def _at_once(address: str, requests: Sequence[Request]) -> list[tuple[bytes, float]]:
    with ThreadPoolExecutor(CLIENTS) as pool:
        shares = list(pool.map(lambda n: _in_turn(address, requests[n::CLIENTS]), range(CLIENTS)))
    return [shares[n % CLIENTS][n // CLIENTS] for n in range(len(requests))]


def _in_turn(address: str, requests: Sequence[Request]) -> list[tuple[bytes, float]]:
    """Each answer's body, and the seconds that it took."""
    answered = []
    with closing(HTTPConnection(address.removeprefix("http://"))) as connection:
        for request in requests:
            started = perf_counter()
            connection.request(*request)
            body = (response := connection.getresponse()).read()
            if response.status != 200:
                raise RuntimeError(f"{request.path}: {response.status} {body!r}")
            answered.append((body, perf_counter() - started))
    return answered
