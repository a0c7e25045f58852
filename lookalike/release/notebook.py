"""Answers as pictures in a notebook. Nothing is drawn until one is shown."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from functools import cache, partial
from html import escape
from typing import Any

from PIL.Image import Image
from PIL.ImageDraw import Draw

from lookalike.embedding.encoder import THUMBNAILS, views
from lookalike.photos.decode import decode
from lookalike.release.answers import Drawn, Garment, Lookalikes, Outfit, Tag, TextResults
from lookalike.release.contents import Release
from lookalike.release.query import Query

MAX_SHOWN = 50


class Gallery(list[Any]):
    def _repr_html_(self) -> str:
        more = f"<p>and {len(self) - MAX_SHOWN:,} more</p>" if len(self) > MAX_SHOWN else ""
        return _row(item._repr_html_() or "" for item in self[:MAX_SHOWN]) + more


def illustrate(answer: Tag | TextResults | Outfit, query: Query, release: Release) -> None:
    if isinstance(answer, Outfit):
        _illustrate_outfit(answer, query, release)
        return

    def asked() -> str:
        if isinstance(answer, TextResults):
            return f"<q>{escape(answer.text)}</q>"
        lines = [
            query.text,
            answer.label,
            *answer.attributes.values(),
            "unsure" if answer.unsure else "",
        ]
        if query.id is not None:
            return _product(release, query.id, query.id, *lines)
        return _photo(query.image(), lines)

    if isinstance(answer, Lookalikes | TextResults):
        _beside_results(answer, asked, release)
    else:
        _draws(answer, asked)


def _illustrate_outfit(outfit: Outfit, query: Query, release: Release) -> None:
    """A row for each garment, which is marked on the photo."""
    photo = cache(lambda: decode(query.read()))

    def marked(garment: Garment) -> str:
        image = photo().copy()
        scale = image.width / image.info["full_size"][0]
        box = [scale * edge for edge in garment.box]
        Draw(image).rectangle(box, outline="orangered", width=1 + max(image.size) // 80)
        return _photo(image, [query.text, garment.label])

    def rows() -> str:
        drawn = "".join(garment._repr_html_() or "" for garment in outfit.garments)
        return drawn or _photo(photo(), ["no garment found"])

    for garment in outfit.garments:
        _beside_results(garment, partial(marked, garment), release)
    _draws(outfit, rows)


def _beside_results(
    answer: Lookalikes | TextResults | Garment, asked: Callable[[], str], release: Release
) -> None:
    answer.results = results = Gallery(answer.results)
    for r in results:
        _draws(r, partial(_product, release, r.id, r.title or r.id, r.label, f"{r.score:.2f}"))
    _draws(answer, lambda: _row([asked(), results._repr_html_()], wrap="nowrap"))


def _product(release: Release, id: str, *lines: object) -> str:
    return _figure(release.products.thumbnails[release.position(id)], lines)


def _photo(image: Image, lines: Iterable[object]) -> str:
    [thumbnail] = views(image, [THUMBNAILS]).values()
    return _figure(thumbnail.item(), lines)


def _draws(answer: Drawn, draw: Callable[[], str]) -> None:
    object.__setattr__(answer, "_draw", draw)


def _row(parts: Iterable[str], wrap: str = "wrap") -> str:
    return f'<div style="display:flex;flex-wrap:{wrap};gap:12px">{"".join(parts)}</div>'


def _figure(jpeg: bytes, lines: Iterable[object]) -> str:
    # The classes keep a notebook from reading prices as TeX.
    return (
        '<figure class="tex2jax_ignore mathjax_ignore" style="flex:none;margin:0;width:120px">'
        f'<img alt="" src="data:image/jpeg;base64,{b64encode(jpeg).decode()}" '
        'style="width:120px;height:120px;object-fit:contain"><figcaption style="font-size:12px">'
        f"{'<br>'.join(escape(str(line)) for line in lines if line)}</figcaption></figure>"
    )
