"""The origins whose pages may call the service (CORS)."""

from contextlib import suppress
from urllib.parse import urlsplit

from lookalike.errors import LookalikeError

DEFAULT_PORTS = {"http": 80, "https": 443}


def parse_origin(text: str) -> str:
    """As a browser writes it, for in any other spelling it would silently match nothing."""
    if text == "*":
        return text
    with suppress(ValueError):
        parts = urlsplit(text)
        is_bare = parts.path in ("", "/") and not set(text) & set("?#@*, ")
        if parts.scheme in DEFAULT_PORTS and (host := parts.hostname) and is_bare:
            host = f"[{host}]" if ":" in host else host.encode("idna").decode()
            port = "" if parts.port in (None, DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
            return f"{parts.scheme}://{host}{port}"
    raise LookalikeError(f"An origin is like https://shop.example, with no path; not {text!r}.")
