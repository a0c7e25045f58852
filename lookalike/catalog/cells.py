"""What one cell may hold: several values, several photos, or a link."""

import ast
import json
import re
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urljoin

from lookalike.catalog.names import normalize
from lookalike.catalog.sources.disk import PHOTO_NAME
from lookalike.storage.addresses import LINK

SEPARATOR = "|"
# Not a comma, which names like "Tops, Tees" hold, nor the semicolon that ends "&amp;".
BETWEEN_VALUES = re.compile(r"(&#?\w+;)|[|;\n]")
# Links may hold commas themselves, so a separator counts only where the next link starts.
BETWEEN_LINKS = re.compile(r"\s*\n\s*|[\s,;|]+(?=(?:https?|s3)://)")
AFTER_SUFFIX = re.compile(rf"({PHOTO_NAME.pattern.removesuffix('$')})\s*[,;|]\s*", re.IGNORECASE)
SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)
SCRIPT = re.compile(r"(javascript|vbscript):|data:([\w.+-]+/[\w.+-]+)?[;,]", re.IGNORECASE)
# A browser skips these in a link, even inside its scheme.
IGNORED_IN_LINKS = re.compile(r"[\x00-\x20\x7f]")


@lru_cache(maxsize=4096)
def values_in(cell: str) -> tuple[str, ...]:
    """Of `Nylon|Polyester`, `Nylon; Polyester` or a list, both."""
    parts = _items(cell) or BETWEEN_VALUES.sub(lambda found: found[1] or "\0", cell).split("\0")
    return tuple(dict.fromkeys(filter(None, map(str.strip, parts))))


@lru_cache(maxsize=4096)
def normalized_values(cell: str) -> frozenset[str]:
    return frozenset(map(normalize, values_in(cell)))


def photos_in(cell: str) -> list[str]:
    parts = _items(cell) or BETWEEN_LINKS.split(cell.strip())
    return [photo for part in parts for photo in _paths_in(part.strip()) if photo]


def safe_link(link: str, shop_url: str | None = None) -> str | None:
    """None for a link that a browser would run, or open as anything but a page."""
    bare = IGNORED_IN_LINKS.sub("", link)
    if not bare or (SCHEME.match(bare) and not LINK.match(link)):
        return None
    if shop_url:
        with suppress(ValueError):
            link = urljoin(f"{shop_url.rstrip('/')}/", link)
    return re.sub(r"^([^/]*//)[^/?#]*@", r"\1", link)


def is_script(cell: str) -> bool:
    return ":" in cell and bool(SCRIPT.match(IGNORED_IN_LINKS.sub("", cell[:200])))


def _items(cell: str) -> list[str]:
    """Of a list as JSON writes it, or as pandas does."""
    if cell.startswith("[") and cell.endswith("]"):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return [str(item) for item in parse(cell) if item is not None] or [""]
    return []


def _paths_in(text: str) -> list[str]:
    """A path may hold a separator too, so one counts only between two photos' names."""
    parts = AFTER_SUFFIX.sub("\\1\0", text).split("\0")
    return parts if all(PHOTO_NAME.search(part) for part in parts if part) else [text]
