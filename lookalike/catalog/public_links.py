"""Which of a catalog's photo addresses a shopper's browser may be given."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

from lookalike.catalog.products import Product
from lookalike.catalog.sources.origins import Origin, headers_by_origin
from lookalike.config.catalog import CatalogConfig
from lookalike.config.secrets import LINK_PARTS, PATH_REFERENCE, PUBLIC_HEADER, with_secrets
from lookalike.storage.addresses import IN_ZIP, LINK

# How image servers are asked for a size, a format or a version. Any other may be a token.
HARMLESS_PARAMETER = re.compile(
    r"v|ver|version|w|h|width|height|wid|hei|sw|sh|sm|imwidth|size|resize|fit|crop|dpr|canvas"
    r"|q|qlt|quality|f|fm|fmt|format|auto|optimize|bg-color|ssl",
    re.IGNORECASE,
)
SIGNED_PATH = re.compile(r"/s--[\w-]+--/|;")  # Cloudinary's signature, and a session's parameters.


class PublicLinks:
    """`config` is as it is stored, with references in the place of its secrets."""

    def __init__(self, config: CatalogConfig) -> None:
        whole = with_secrets(config)
        self._closed = {
            origin
            for origin, headers in headers_by_origin(whole.fetch.headers).items()
            if not all(map(PUBLIC_HEADER.fullmatch, headers))
        }
        # Photos' links are made from the catalog's, and so from any secret in its path.
        for given, link in ((config.source, whole.source), (config.image_root, whole.image_root)):
            if link and LINK.match(link) and _refers_in_path(given or ""):
                self._closed.add(Origin.of(link))
        # Its query opens the photos under it, whose stored addresses leave that out.
        root, _, query = (whole.image_root or "").partition("?")
        self._locked = () if _is_harmless(query) else (f"{root.rstrip('/')}/",)

    def __contains__(self, address: str) -> bool:
        if not LINK.match(address) or IN_ZIP in address or address.startswith(self._locked):
            return False
        try:
            link, origin = urlsplit(address), Origin.of(address)
        except ValueError:
            return False
        is_signed = "@" in link.netloc or SIGNED_PATH.search(link.path)
        return not is_signed and _is_harmless(link.query) and origin not in self._closed


def with_images(
    products: Sequence[Product], known: Sequence[Product], public: PublicLinks
) -> list[Product]:
    """A photo that is kept from a `known` product has lost its query, so that product tells."""
    kept = {id(photo): None for product in known for photo in product.photos}
    addresses = kept | {id(product.photos[0]): product.image for product in known}
    found = (addresses.get(id(p.photos[0]), p.photos[0].source) for p in products)
    return [
        replace(product, image=address) if address and address in public else product
        for product, address in zip(products, found, strict=True)
    ]


def _is_harmless(query: str) -> bool:
    return all(HARMLESS_PARAMETER.fullmatch(n) for n, _ in parse_qsl(query, keep_blank_values=True))


def _refers_in_path(link: str) -> bool:
    parts = LINK_PARTS.fullmatch(link.replace("${", "$"))
    return bool(parts and PATH_REFERENCE.search(parts[3] + parts[4]))
