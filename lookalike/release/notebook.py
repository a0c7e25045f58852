"""Answers as pictures in a notebook. Nothing is drawn until one is shown."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from functools import partial
from html import escape
from typing import Any

from lookalike.embedding.encoder import THUMBNAILS, views
from lookalike.release.answers import Drawn, Lookalikes, Tag, TextResults
from lookalike.release.contents import Release
from lookalike.release.query import Query

MAX_SHOWN = 50


class Gallery(list[Any]):
    def _repr_html_(self) -> str:
        more = f"<p>and {len(self) - MAX_SHOWN:,} more</p>" if len(self) > MAX_SHOWN else ""
        return _row(item._repr_html_() or "" for item in self[:MAX_SHOWN]) + more


def illustrate(answer: Tag | TextResults, query: Query, release: Release) -> None:
    def product(id: str, *lines: object) -> str:
        return _figure(release.products.thumbnails[release.position(id)], lines)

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
            return product(query.id, query.id, *lines)
        [thumbnail] = views(query.image(), [THUMBNAILS]).values()
        return _figure(thumbnail.item(), lines)

    if not isinstance(answer, Lookalikes | TextResults):
        _draws(answer, asked)
        return
    answer.results = results = Gallery(answer.results)
    for r in results:
        _draws(r, partial(product, r.id, r.title or r.id, r.label, f"{r.score:.2f}"))
    _draws(answer, lambda: _row([asked(), results._repr_html_()], wrap="nowrap"))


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
