"""An address is a path, an s3:// address or an HTTP link."""

import posixpath
import re
from pathlib import Path
from urllib.parse import urljoin

from lookalike.errors import LookalikeError

LINK = re.compile(r"https?://", re.IGNORECASE)
S3 = re.compile(r"s3://(?P<bucket>[^/]+)/?(?P<key>.*)", re.DOTALL)


def is_remote(address: str) -> bool:
    return bool(LINK.match(address) or S3.match(address))


def locate(source: str) -> str:
    """The source as it can be found from any folder."""
    if is_remote(source):
        return source
    if not (path := Path(source).expanduser().absolute()).exists():
        raise LookalikeError(f"There is no catalog at {source}.")
    return str(path)


def beside(table: str, reference: str) -> str:
    """What a table's cell points to. A remote table can't point into this machine's files."""
    if LINK.match(reference):
        return reference
    if LINK.match(table):
        found = urljoin(table, reference.replace("\\", "/"))
        return found if LINK.match(found) else urljoin(table, f"./{reference}")
    if S3.match(reference):
        return reference
    reference = reference.replace("\\", "/")
    if place := S3.match(table):
        key = posixpath.normpath(posixpath.join("/", posixpath.dirname(place["key"]), reference))
        return f"s3://{place['bucket']}{key}"
    return posixpath.join(posixpath.dirname(table), reference)


def shown(address: str) -> str:
    """Without a link's password and query, where tokens and signatures go."""
    if not LINK.match(address):
        return address
    return re.sub(r"//[^/]*@", "//", address.partition("?")[0], count=1)
