"""Which origin (scheme, host and port) each secret header is for."""

import os
from collections import defaultdict
from collections.abc import Mapping
from ipaddress import ip_address
from string import Template
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from urllib3.util import parse_url

from lookalike.errors import LookalikeError
from lookalike.storage.addresses import LINK, redact_url

PORTS = {"http": 80, "https": 443}


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    @classmethod
    def of(cls, link: str) -> Self:
        """By the parser with which requests chooses where to connect."""
        place = urlsplit(link)
        return cls(place.scheme, place.hostname or "", place.port or PORTS[place.scheme])


def headers_by_origin(given: Mapping[str, Mapping[str, str]]) -> dict[Origin, dict[str, str]]:
    found: dict[Origin, dict[str, str]] = defaultdict(dict)
    for key, headers in given.items():
        for origin in _origins(key):
            found[origin] |= {name: _from_environment(value) for name, value in headers.items()}
    return dict(found)


def _origins(key: str) -> list[Origin]:
    """Plain HTTP must be asked for, except at a loopback port, where nothing leaves the machine."""
    link = key if "://" in key else f"https://{key}"
    try:
        place = parse_url(link)  # It spells an international host as a request does.
        if not (LINK.match(link) and place.host) or place.auth or place.request_uri != "/":
            raise ValueError(link)
        origin = Origin.of(place.url)
    except ValueError:
        raise LookalikeError(
            f"`catalog.fetch.headers` has the key {redact_url(link)!r}. "
            "Write HOST, HOST:PORT, https://HOST[:PORT] or http://HOST[:PORT]."
        ) from None
    if link != key and place.port and _is_loopback(origin.host):
        return [origin, origin._replace(scheme="http")]
    return [origin]


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _from_environment(value: str) -> str:
    try:
        return Template(value).substitute(os.environ)
    except KeyError as error:
        raise LookalikeError(f"`catalog.fetch.headers` needs the variable {error}.") from None
    except ValueError:
        raise LookalikeError("In `catalog.fetch.headers`, write a plain $ as $$.") from None
