"""A catalog's passwords and tokens: settings refer to them, and the environment holds them."""

import os
import re
from base64 import b64encode
from collections.abc import Mapping
from string import Template
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from lookalike.config.catalog import CatalogConfig
from lookalike.errors import LookalikeError
from lookalike.progress import say
from lookalike.storage.fingerprints import fingerprint

LINK_VARIABLES = {"source": "LOOKALIKE_CATALOG_URL", "image_root": "LOOKALIKE_IMAGE_ROOT"}
MASK = "***"

# Not `urlsplit`, whose parts don't always join to the same link.
LINK_PARTS = re.compile(
    r"(https?://)(?:([^/?]*)@)?([^/?#]*)([^?]*)(?:\?(.*))?", re.IGNORECASE | re.DOTALL
)
REFERENCE = re.compile(r"\$([A-Za-z_]\w*)")
PATH_REFERENCE = re.compile(r"\$([A-Z_][A-Z0-9_]*)\b")  # OData has paths such as /$value.
# ZenML would fill in `${NAME}` and store the result.
BRACED = re.compile(r"(?<!\$)\$\{([A-Za-z_]\w*)\}(?!\w)")

PUBLIC_PARAMETER = re.compile(
    r"\$?(format|output|export|type|id|gid|sheet|single|feed|feed_?id|lang|language|locale|country"
    r"|currency|store|shop|page|limit|v|version|dl|raw|download|tqx)",
    re.IGNORECASE,
)
SECRET_PARAMETER = re.compile(
    r"token|key|secret|sig|pass|pwd|auth|credential|expires|^x-(amz|goog)-", re.IGNORECASE
)
PUBLIC_HEADER = re.compile(r"accept(-\w+)?|user-agent|referer|origin", re.IGNORECASE)


def with_secrets(catalog: CatalogConfig) -> CatalogConfig:
    """The settings to fetch with, which must not be stored.

    A link's password becomes a header of its origin, since photos' links are made from the
    catalog's and are stored.
    """
    links, headers = {}, dict(catalog.fetch.headers)
    for key in LINK_VARIABLES:
        if not (parts := LINK_PARTS.fullmatch(_unmasked(key, getattr(catalog, key) or ""))):
            continue
        scheme, login, host, path, query = parts.groups()
        host, path = (_filled(key, part, safe="/:%") for part in (host, path))
        links[key] = scheme + host + path
        if query is not None:
            pairs = (pair.partition("=") for pair in query.split("&"))
            links[key] += "?" + "&".join(n + sign + _value(key, v, "%") for n, sign, v in pairs)
        if login:
            user, _, password = login.partition(":")
            credentials = unquote_to_bytes(f"{_value(key, user)}:{_value(key, password)}")
            basic = {"Authorization": f"Basic {b64encode(credentials).decode()}"}
            origin = (scheme + host).lower()
            headers[origin] = basic | headers.get(origin, {})
    fetch = catalog.fetch.model_copy(update={"headers": headers})
    return catalog.model_copy(update=links | {"fetch": fetch})


def split_secrets(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """A run's settings as they may be stored, and the variables that make them whole.

    The settings may be partial, or mistaken: ZenML records them as they were given.
    """
    if not isinstance(settings.get("catalog"), Mapping):
        return dict(settings), {}
    catalog, variables = dict(settings["catalog"]), {}
    for key, variable in LINK_VARIABLES.items():
        if isinstance(link := catalog.get(key), str):
            catalog[key] = masked(link)
            if catalog[key] != BRACED.sub(r"$\1", link):
                variables[variable] = link

    def referring(host: str, name: str, value: Any) -> Any:
        text = BRACED.sub(r"$\1", str(value))
        template = Template(text)
        refers = template.is_valid() and template.get_identifiers() and "${" not in text
        if refers or PUBLIC_HEADER.fullmatch(str(name)):
            return text
        variable = re.sub(r"[^A-Z0-9]+", "_", f"LOOKALIKE_HEADER_{host}_{name}".upper())
        variables[variable] = template.safe_substitute(os.environ)
        return f"${variable}"

    fetch = catalog.get("fetch")
    if isinstance(fetch, Mapping) and isinstance(fetch.get("headers"), Mapping):
        headers = {
            host: {name: referring(host, name, value) for name, value in own.items()}
            if isinstance(own, Mapping)
            else own
            for host, own in fetch["headers"].items()
        }
        catalog["fetch"] = {**fetch, "headers": headers}
    return {**settings, "catalog": catalog}, variables


def export_secrets(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as they may be stored. Their secrets move to this process's environment."""
    public, variables = split_secrets(settings)
    if unset := [name for name, value in variables.items() if os.environ.get(name) != value]:
        say(f"The catalog's secrets aren't stored. Later runs need {', '.join(unset)}.")
    os.environ.update(variables)
    return public


def masked(link: str) -> str:
    """Without what may be secret, but with enough to tell one feed from another."""
    if not (parts := LINK_PARTS.fullmatch(link)):
        return link
    scheme, login, host, path, query = (p and BRACED.sub(r"$\1", p) for p in parts.groups())
    pairs = [pair.partition("=") for pair in (query or "").split("&")]
    values = [*(login or "").split(":", 1), *(value for _, _, value in pairs)]
    # Whoever writes `$NAME` has said which parts are secret.
    is_marked = any(map(REFERENCE.fullmatch, values)) or PATH_REFERENCE.search(path)

    def mask(name: str, sign: str, value: str) -> str:
        name, value = (name, value) if sign else ("", name)  # A bare token has no name.
        is_safe = not value or value.startswith(MASK) or REFERENCE.fullmatch(value)
        if is_safe or PUBLIC_PARAMETER.fullmatch(name):
            return name + sign + value
        if SECRET_PARAMETER.search(name):
            return name + sign + MASK
        # It may name the feed. Sixteen bits notice another value, and give no token away.
        return name + sign + (value if is_marked else MASK + fingerprint(value)[:4])

    if login:
        user, _, password = login.partition(":")
        is_safe = REFERENCE.fullmatch(password or user)
        scheme += f"{login if is_safe else MASK}@"
    tail = "" if query is None else "?" + "&".join(mask(*pair) for pair in pairs)
    return scheme + host + path + tail


def _unmasked(key: str, link: str) -> str:
    if not LINK_PARTS.fullmatch(link):
        return link
    if MASK not in link:
        return BRACED.sub(r"$\1", link)
    variable = LINK_VARIABLES[key]
    if not (whole := os.environ.get(variable, "").strip()):
        raise LookalikeError(
            f"`catalog.{key}` is {link}, whose secrets aren't stored. "
            f"Set {variable} to the whole link."
        )
    if masked(whole) != link:
        raise LookalikeError(
            f"{variable} is {masked(whole) if LINK_PARTS.fullmatch(whole) else 'no link'}, and "
            f"`catalog.{key}` is {link}. Set the variable to that link or, if it has moved, "
            f"give the new one as `catalog.{key}`."
        )
    return BRACED.sub(r"$\1", whole)


def _value(key: str, text: str, safe: str = "") -> str:
    """Only a whole value is a reference, so a password may hold a $."""
    return quote(_variable(key, text[1:]), safe) if REFERENCE.fullmatch(text) else text


def _filled(key: str, text: str, safe: str) -> str:
    return PATH_REFERENCE.sub(lambda found: quote(_variable(key, found[1]), safe), text)


def _variable(key: str, name: str) -> str:
    if not (value := os.environ.get(name)):
        raise LookalikeError(f"`catalog.{key}` needs the variable {name!r}.")
    return value
