"""A release that is open for queries. The commands, the service and the MLflow model ask it."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress, groupby, islice
from math import isfinite
from pathlib import Path
from typing import Any, Literal, Self, overload

import numpy as np
from PIL import Image

from lookalike.catalog.sources.disk import as_text
from lookalike.embedding.graph import PerformanceHint
from lookalike.errors import DamagedReleaseError, LookalikeError, PhotoError, unknown_product
from lookalike.index.merchandising import InForce
from lookalike.index.rules import ResolvedRule
from lookalike.index.text import Words
from lookalike.models.model_set import ModelOutputs
from lookalike.release.answers import (
    DEFAULT_RESULTS,
    Embedding,
    Failure,
    Lookalikes,
    Options,
    Outfit,
    Tag,
    TextResults,
)
from lookalike.release.engine import Engine
from lookalike.release.folder import read_release
from lookalike.release.notebook import Gallery, illustrate
from lookalike.release.outfits import OutfitSearch
from lookalike.release.query import AnyPhoto, Query
from lookalike.storage.stored import Array

Region = str | Sequence[float] | None
Photos = list[Any] | tuple[AnyPhoto, ...]
IDS_AT_ONCE = 1000


class Shop:
    """A photo is a path, a file's bytes or a PIL image, and a list of photos gives a list.

    `tag`, `search` and `embed` raise for a photo that can't be read. The `iter_` forms stream
    their answers in order, with a `Failure` in its place.
    """

    def __init__(self, folder: Path, version: int | None = None, threads: int = 0) -> None:
        self.version, self.release = version, read_release(folder)
        self.engine = Engine(folder, self.release.models, threads)
        self.mask: Array | None = None
        self.rules: Sequence[ResolvedRule] = ()
        self.watch: Callable[[ModelOutputs], None] = lambda outputs: None

    def under(self, in_force: InForce) -> Self:
        """The same release, whose searches keep to a hidden list and to rules."""
        shop = copy(self)
        shop.mask, shop.rules = in_force.mask, in_force.rules
        return shop

    def __repr__(self) -> str:
        return f"<Shop: version {self.version}, {len(self.release.products):,} products>"

    @overload
    def tag(self, photo: AnyPhoto, *, box: Region = None) -> Tag: ...
    @overload
    def tag(self, photo: Photos, *, box: Region = None) -> list[Tag]: ...
    def tag(self, photo: AnyPhoto | Photos, *, box: Region = None) -> Tag | list[Tag]:
        """What the photo shows, or the part of it in `box`: left, top, right, bottom."""
        return self._deliver(photo, [Query.of(p, box) for p in _listed(photo)], self.iter_tags)

    @overload
    def search(self, photo: AnyPhoto, *, outfit: Literal[True], **options: Any) -> Outfit: ...
    @overload
    def search(self, photo: Photos, *, outfit: Literal[True], **options: Any) -> list[Outfit]: ...
    @overload
    def search(self, photo: AnyPhoto | None = None, **options: Any) -> Lookalikes: ...
    @overload
    def search(self, photo: Photos, **options: Any) -> list[Lookalikes]: ...
    def search(  # type: ignore[misc]
        self,
        photo: AnyPhoto | Photos | None = None,
        *,
        text: str | None = None,
        id: str | None = None,
        k: int = DEFAULT_RESULTS,
        filters: str | Sequence[str] = (),
        one_per_style: bool = False,
        diversity: float = 0,
        include_sold_out: bool = False,
        all_colours: bool = False,
        any_audience: bool = False,
        box: Region = None,
        outfit: bool = False,
    ) -> Lookalikes | Outfit | list[Lookalikes] | list[Outfit]:
        """The products most like a photo, or like the product with this `id`.

        `text` changes either, as in "in red". Alone, it gives `TextResults`, which has no label.
        With `outfit`, each garment in the photo has results of its own.
        """
        options = Options(
            k,
            _listed(filters),
            one_per_style,
            diversity,
            include_sold_out,
            all_colours,
            any_audience,
        )
        queries = [Query()] if photo is None else [Query.of(p, box) for p in _listed(photo)]
        if id is not None:
            self.release.position(id := str(id))
        queries = [replace(query, id=id, text=text) for query in queries]
        ask = self.iter_outfits if outfit else self.iter_search
        return self._deliver(photo, queries, partial(ask, options=options))

    def embed(self, photos: AnyPhoto | Photos, *, box: Region = None) -> Array:
        """The vectors that search compares, one row a photo."""
        found = self.iter_embeddings([Query.of(photo, box) for photo in _listed(photos)])
        rows = [_succeeded(answer).embedding for answer in found]
        return np.array(rows, np.float32).reshape(len(rows), self.release.embedding_width)

    def iter_tags(self, queries: Sequence[Query]) -> Iterator[Tag | Failure]:
        return self._from_photos(
            queries, False, lambda names, outputs, _: self.release.tag(names, outputs)
        )

    def iter_embeddings(self, queries: Sequence[Query]) -> Iterator[Embedding | Failure]:
        return self._from_photos(
            queries,
            True,
            lambda names, outputs, _: list(map(Embedding, names, outputs.embeddings, strict=True)),
        )

    def iter_search(
        self, queries: Sequence[Query], options: Options
    ) -> Iterator[Lookalikes | TextResults | Failure]:
        options, mask = replace(options, rules=self.rules), self.mask
        for query in queries:
            if (query.has_photo + (query.id is not None) or bool(query.text)) != 1:
                raise LookalikeError(
                    "A search takes words, a photo or an id, or words with either."
                )

        def respond(
            names: Sequence[str], outputs: ModelOutputs, read: Sequence[Query]
        ) -> list[Lookalikes]:
            return self.release.search(names, outputs, options, mask, self._words(read))

        for (has_photo, has_id), alike in groupby(
            queries, lambda q: (q.has_photo, q.id is not None)
        ):
            if has_photo:
                yield from self._from_photos(list(alike), True, respond)
            elif has_id:
                while some := list(islice(alike, IDS_AT_ONCE)):
                    yield from self._from_ids(some, options, mask)
            else:
                for query in alike:
                    yield self.release.search_text(
                        self.engine.words(str(query.text)), options, mask
                    )

    def iter_outfits(
        self, queries: Sequence[Query], options: Options
    ) -> Iterator[Outfit | Failure]:
        if not all(query.has_photo and query.id is None for query in queries):
            raise LookalikeError("A search by outfit takes a photo.")
        search, options, mask = self._outfit_search, replace(options, rules=self.rules), self.mask
        return (search.answer(query, options, mask) for query in queries)

    @cached_property
    def _outfit_search(self) -> OutfitSearch:
        return OutfitSearch(self.release, self.engine)

    def warm_up(self, hints: Sequence[PerformanceHint] = ("LATENCY",)) -> None:
        """Compiles every graph, and shows that the release answers."""
        self.engine.compile(hints)
        blank = Query.of(Image.new("RGB", (32, 32)))
        queries = [blank, Query(id=self.release.products.ids.text(0))]
        answer, _ = self.iter_search(queries, Options(include_sold_out=True))
        if not ((results := _succeeded(answer).results) and isfinite(results[0].score)):
            raise DamagedReleaseError("The release finds nothing.")

    def _from_photos[Answer: Tag | Outfit | Embedding](
        self,
        queries: Sequence[Query],
        searching: bool,
        respond: Callable[[Sequence[str], ModelOutputs, Sequence[Query]], Sequence[Answer]],
    ) -> Iterator[Answer | Failure]:
        if not all(query.has_photo for query in queries):
            raise LookalikeError("This takes a photo.")
        pending = iter(queries)
        for failures, outputs in self.engine.predict(queries, searching):
            answers: Iterator[Answer] = iter(())
            read = [query for failure, query in zip(failures, pending, strict=False) if not failure]
            if outputs:
                self.watch(outputs)
                answers = iter(respond([as_text(query.name) for query in read], outputs, read))
            yield from (failure or next(answers) for failure in failures)

    def _from_ids(
        self, queries: Sequence[Query], options: Options, mask: Array | None
    ) -> Iterator[Lookalikes | Failure]:
        is_known = [self.release.products.position(str(query.id)) is not None for query in queries]
        known = list(compress(queries, is_known))
        ids = [str(query.id) for query in known]
        answers = iter(self.release.similar(ids, options, mask, self._words(known)) if ids else ())
        for query, found in zip(queries, is_known, strict=True):
            yield (
                next(answers)
                if found
                else Failure(photo="", error=str(unknown_product(str(query.id))))
            )

    def _words(self, queries: Sequence[Query]) -> list[Words | None]:
        return [self.engine.words(query.text) if query.text else None for query in queries]

    def _deliver(
        self,
        given: object,
        queries: Sequence[Query],
        ask: Callable[[Sequence[Query]], Iterator[Any]],
    ) -> Any:
        answers = Gallery(map(_succeeded, ask(queries)))
        for query, answer in zip(queries, answers, strict=True):
            illustrate(answer, query, self.release)
        return answers if isinstance(given, list | tuple) else answers[0]


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _succeeded[Answer](answer: Answer | Failure) -> Answer:
    if isinstance(answer, Failure):
        raise PhotoError(f"{answer.photo}: {answer.error}")
    return answer
