"""A release at work: from photos to answers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from itertools import product
from math import isfinite
from pathlib import Path
from threading import Lock
from typing import TypeVar

from PIL import Image

from lookalike.backbones.graph import CompiledGraph, Forward, Graph, Pace
from lookalike.errors import DamagedReleaseError, PhotoError
from lookalike.features.encoder import Encoder, Features, Views, views
from lookalike.photos.batches import in_batches
from lookalike.photos.box import Box
from lookalike.photos.budget import UNLIMITED, PixelBudget
from lookalike.release.answers import Failure, Lookalikes, Options, Tag
from lookalike.release.folder import read_graph, read_release
from lookalike.release.models import Seen
from lookalike.sources.disk import as_text, read_photo
from lookalike.stored import Array

Answer = TypeVar("Answer", bound=Tag)


@dataclass(frozen=True)
class Query:
    """A photo's bytes under any name or, without them, the path of its file."""

    name: str
    content: bytes | None = None
    box: Box | None = None
    budget: PixelBudget = UNLIMITED

    def decoded(self) -> AbstractContextManager[Image.Image]:
        """Holds the photo's part of the budget."""
        content = read_photo(self.name) if self.content is None else self.content
        return self.box.cut_from(content, self.budget) if self.box else self.budget.decoded(content)

    def image(self) -> Image.Image:
        with self.decoded() as image:
            return image


class Engine:
    """Answers come in the order of the queries. A bad photo fails alone."""

    def __init__(self, folder: Path, threads: int = 0) -> None:
        self.release = read_release(folder)
        self.watch: Callable[[Seen], None] = lambda seen: None
        self._folder, self._threads = folder, threads
        self._compiled: dict[tuple[str, Pace], CompiledGraph] = {}
        self._compiling, self._counting = Lock(), Lock()
        self._in_flight = 0

    def tag(self, queries: Sequence[Query]) -> Iterator[Tag | Failure]:
        return self._answer(queries, False, self.release.tag)

    def search(
        self, queries: Sequence[Query], options: Options, among: Array | None = None
    ) -> Iterator[Lookalikes | Failure]:
        return self._answer(
            queries, True, partial(self.release.search, options=options, among=among)
        )

    def warm_up(self, paces: Sequence[Pace] = ("LATENCY",)) -> None:
        """Compiles every graph, and shows that the release answers."""
        picture = Image.new("RGB", (32, 32))
        for encoder, pace in product(self.release.models.encoders(), paces):
            self._forward(encoder, pace)(encoder.inputs([views(picture, [encoder])]))
        picture.save(blank := BytesIO(), "PNG")
        [answer] = self.search([Query("blank", blank.getvalue())], Options(include_sold_out=True))
        if isinstance(answer, Failure) or not (
            answer.results and isfinite(answer.results[0].score)
        ):
            raise DamagedReleaseError(f"The release in {self._folder} finds nothing.")
        self.release.similar([self.release.shelf.ids.text(0)], Options())

    def graph(self, encoder: Encoder) -> Graph:
        return read_graph(self._folder, encoder)

    def _answer(
        self,
        queries: Sequence[Query],
        searching: bool,
        respond: Callable[[Sequence[str], Seen], list[Answer]],
    ) -> Iterator[Answer | Failure]:
        models = self.release.models
        first, later = models.stages(searching)
        for batch in in_batches(partial(_load, encoders=first + later), queries):
            answers: Iterator[Answer] = iter(())
            if loaded := [item for item in batch if not isinstance(item, Failure)]:
                names, photos = zip(*loaded, strict=True)
                with self._counted(len(queries)):
                    features = self._features(first, photos, range(len(photos)))
                    seen = models.see(features, searching, partial(self._features, later, photos))
                self.watch(seen)
                answers = iter(respond(names, seen))
            for item in batch:
                yield item if isinstance(item, Failure) else next(answers)

    def _features(
        self, encoders: Sequence[Encoder], photos: Sequence[Views], rows: Iterable[int]
    ) -> Features:
        chosen = [photos[row] for row in rows]
        pace: Pace = "LATENCY" if self._in_flight == 1 else "THROUGHPUT"
        return {e.key: self._forward(e, pace)(e.inputs(chosen)) for e in encoders}

    def _forward(self, encoder: Encoder, pace: Pace) -> Forward:
        if encoder.blueprint is None:
            return lambda inputs: inputs
        with self._compiling:
            if (key := (encoder.key, pace)) not in self._compiled:
                self._compiled[key] = CompiledGraph(self.graph(encoder), pace, self._threads)
        return self._compiled[key]

    @contextmanager
    def _counted(self, photos: int) -> Iterator[None]:
        """A photo that is alone gets every core, and one of several a core of its own."""
        with self._counting:
            self._in_flight += photos
        try:
            yield
        finally:
            with self._counting:
                self._in_flight -= photos


def _load(query: Query, encoders: Sequence[Encoder]) -> tuple[str, Views] | Failure:
    name = as_text(query.name)
    try:
        with query.decoded() as image:
            return name, views(image, encoders)
    except PhotoError as error:
        return Failure(photo=name, error=error.message)
