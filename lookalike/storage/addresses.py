"""An address is a path, an s3:// address or an HTTP link, or a file in a zip at one of them."""

import posixpath
import re
from pathlib import Path
from urllib.parse import urljoin

from lookalike.errors import LookalikeError

LINK = re.compile(r"https?://", re.IGNORECASE)
S3 = re.compile(r"s3://(?P<bucket>[^/]+)/?(?P<key>.*)", re.DOTALL)
# A file in a zip is addressed as ZIP#zip/NAME.
IN_ZIP = "#zip/"


def is_remote(address: str) -> bool:
    return bool(LINK.match(address) or S3.match(address))


def locate(source: str) -> str:
    """The source as it can be found from any folder."""
    if is_remote(source):
        return source
    file, mark, member = source.partition(IN_ZIP)
    if not (path := Path(file).expanduser().absolute()).exists():
        raise LookalikeError(f"There is no catalog at {source}.")
    return f"{path}{mark}{member}"


def beside(table: str, reference: str) -> str:
    """What a table's cell points to. A remote table can't point into this machine's files."""
    if LINK.match(reference):
        return reference
    file, mark, member = table.partition(IN_ZIP)
    if mark and (LINK.match(file) or not S3.match(reference)):
        inside = posixpath.join("/", posixpath.dirname(member), reference.replace("\\", "/"))
        return f"{file}{mark}{posixpath.normpath(inside).lstrip('/')}"
    if LINK.match(table):
        found = urljoin(table, reference.replace("\\", "/"))
        return found if LINK.match(found) else urljoin(table, f"./{reference}")
    if S3.match(reference):
        return reference
    reference = reference.replace("\\", "/")
    if place := S3.match(table):
        return f"s3://{place['bucket']}/{_key_beside(place['key'], reference)}"
    return posixpath.join(posixpath.dirname(table), reference)


def under(root: str, reference: str) -> str:
    """What a cell points to, from a folder, an S3 prefix or a link."""
    if is_remote(reference):
        return reference
    path = reference.replace("\\", "/").lstrip("/")
    if LINK.match(root) and IN_ZIP not in root:
        folder, mark, query = root.partition("?")  # A token that opens the folder opens its files.
        link = urljoin(f"{folder.rstrip('/')}/", f"./{path}")
        return f"{link}{'&' if '?' in link else mark}{query}" if query else link
    return beside(f"{root.rstrip('/')}/", path)


def redact_url(address: str) -> str:
    """Without a link's password and query, where tokens and signatures go."""
    if not LINK.match(address):
        return address
    link, mark, member = address.partition(IN_ZIP)
    return re.sub(r"//[^/]*@", "//", link.partition("?")[0], count=1) + mark + member


def _key_beside(table: str, reference: str) -> str:
    """Unlike in a path, `//` in a key isn't `/`."""
    parts = [] if reference.startswith("/") else table.split("/")[:-1]
    for part in reference.removeprefix("/").split("/"):
        if part == "..":
            del parts[-1:]
        elif part != ".":
            parts.append(part)
    return "/".join(parts)
