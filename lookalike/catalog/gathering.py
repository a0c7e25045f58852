"""From rows and their photos' metadata to products."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from lookalike.catalog.inspection import Inspections, PhotoMetadata
from lookalike.catalog.products import KEPT_PHOTO, Photo, Problem, Product, Row
from lookalike.catalog.sources.disk import as_text
from lookalike.photos.perceptual_hash import HASH_BYTES, group_duplicates
from lookalike.storage.addresses import redact_url

# A few styles may share the photo of one outfit.
MIN_SHARING = 5


def gather(
    rows: Sequence[Row], metadata: Inspections, known: Sequence[Product] = ()
) -> tuple[list[Product], list[Problem]]:
    """Rows that share an id are one product. A `known` one keeps a photo that is out of reach."""
    originals = _originals([m for m in metadata.values() if isinstance(m, PhotoMetadata)])
    last_good = {product.id: product.photos for product in known}
    pictured = {row.id for row in rows if isinstance(metadata[row.photo], PhotoMetadata)}
    products: dict[str, Product] = {}
    problems, repeats = [], set()
    for row in rows:
        found, earlier = metadata[row.photo], products.get(row.id)
        if isinstance(found, PhotoMetadata):
            copy_of = originals.get(found.digest)
            photo = Photo(row.photo, found.digest, copy_of, found.width, found.height)
        else:
            address, id = as_text(redact_url(row.photo)), as_text(row.id)
            reason = found.reason if address.endswith(row.where) else f"{address}: {found.reason}"
            choices = last_good.get(row.id, ()) if found.transient else ()
            if not (stand_in := _stand_in(address, choices, needs_one=row.id not in pictured)):
                problems.append(Problem(found.kind, reason, row.where, left_out=True, id=id))
                continue
            reason += ", so its last good photo is kept"
            problems.append(Problem(KEPT_PHOTO, reason, row.where, id=id))
            photo = stand_in
        if earlier is None:
            products[row.id] = Product.of(row, photo)
        elif _differ(row.label, earlier.label) or _differ(row.split, earlier.split):
            reason = f"id {row.id!r} came before ({earlier.where}), with another label or split"
            problems.append(Problem("repeated id", reason, row.where, left_out=True, id=row.id))
        else:
            products[row.id] = merged_with(earlier, row, photo)
            if row.where != earlier.where and row.id not in repeats:
                reason = f"id {row.id!r} came before ({earlier.where}): they make one product"
                problems.append(Problem("repeated id", reason, row.where, id=row.id))
                repeats.add(row.id)
    kept, shared = _without_shared_photos(list(products.values()))
    return kept, [*problems, *shared, *_duplicates(kept)]


def _stand_in(address: str, photos: Sequence[Photo], needs_one: bool) -> Photo | None:
    """The photo that was at this address or, for a product with none, any from the same host."""
    same = [photo for photo in photos if redact_url(photo.source) == address]
    nearby = [p for p in photos if redact_url(p.source).split("/")[:3] == address.split("/")[:3]]
    return next(iter(same or (nearby if needs_one else [])), None)


def _without_shared_photos(products: list[Product]) -> tuple[list[Product], list[Problem]]:
    """A size chart or a logo shows no product, and would make one group of all that have it."""
    styles: dict[str, set[object]] = defaultdict(set)
    for product in (product for product in products if len(product.photos) > 1):
        style = product.style or frozenset(photo.duplicate_group for photo in product.photos)
        for photo in product.photos:
            styles[photo.duplicate_group].add(style)
    common = {group for group, own in styles.items() if len(own) >= MIN_SHARING}
    kept, problems = [], {}
    for product in products:
        shared = [photo for photo in product.photos if photo.duplicate_group in common]
        if 0 < len(shared) < len(product.photos):
            product = replace(product, photos=tuple(p for p in product.photos if p not in shared))
            for photo in (photo for photo in shared if photo.duplicate_group not in problems):
                reason = (
                    f"{as_text(redact_url(photo.source))} is among the photos of "
                    f"{len(styles[photo.duplicate_group]):,} styles, as a size chart is, "
                    "so it is skipped"
                )
                problems[photo.duplicate_group] = Problem("shared photo", reason, product.where)
        kept.append(product)
    return kept, list(problems.values())


def _originals(metadata: Sequence[PhotoMetadata]) -> dict[str, str]:
    """For a photo with near copies, the least of their digests."""
    by_digest = sorted(metadata, key=attrgetter("digest"))
    hashes = {found.digest: found.perceptual_hash for found in by_digest}
    packed = np.frombuffer(b"".join(hashes.values()), np.uint8).reshape(-1, HASH_BYTES)
    firsts: dict[int, str] = {}
    groups = zip(hashes, group_duplicates(packed).tolist(), strict=True)
    return {d: first for d, group in groups if (first := firsts.setdefault(group, d)) != d}


def _differ(one: str | None, other: str | None) -> bool:
    return bool(one and other and one != other)


def merged_with(product: Product, row: Row, photo: Photo) -> Product:
    """A later row adds its photo, and fills what the earlier ones left empty."""
    return replace(
        product,
        photos=product.photos if photo.digest in product.digests else (*product.photos, photo),
        label=product.label or row.label,
        split=product.split or row.split,
        style=product.style or row.style,
        title=product.title or row.title,
        link=product.link or row.link,
        attributes=row.attributes | product.attributes,
        skus=tuple(sorted({*product.skus, *row.skus})),
    )


def _duplicates(products: Sequence[Product]) -> Iterator[Problem]:
    holders: dict[str, dict[str, tuple[Product, Photo]]] = defaultdict(dict)
    sizes = Counter(photo.duplicate_group for product in products for photo in product.photos)
    for product in products:
        for photo in (photo for photo in product.photos if sizes[photo.duplicate_group] > 1):
            holders[photo.duplicate_group].setdefault(product.id, (product, photo))
    for group in holders.values():
        (first, original), *copies = group.values()
        labelled = next((product for product, _ in group.values() if product.label), first)
        for product, photo in copies:
            is_exact = photo.digest == original.digest
            kind, how = ("duplicate photo", "") if is_exact else ("near duplicate", "nearly ")
            reason = f"{how}the same photo as {_named(first)}"
            yield Problem(kind, reason, product.where, id=product.id)
            if _differ(product.label, labelled.label):
                reason = f"one photo is {product.label!r} here and {labelled.label!r} in "
                yield Problem("two labels", reason + _named(labelled), product.where, id=product.id)


def _named(product: Product) -> str:
    return product.id if product.id == product.where else f"{product.id} ({product.where})"
