"""A release at work: from photos to answers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TypeVar

from lookalike.backbones.graph import CompiledGraph, Graph, Pace
from lookalike.errors import LookalikeError, PhotoError
from lookalike.features.encoder import Encoder, Features, Views, views
from lookalike.photos.batches import in_batches
from lookalike.photos.decode import decode
from lookalike.release.answers import DEFAULT_RESULTS, MAX_RESULTS, Failure, Lookalikes, Tag
from lookalike.release.folder import read_graph, read_release
from lookalike.sources.disk import as_text, read_photo

Answer = TypeVar("Answer", bound=Tag)


@dataclass(frozen=True)
class Query:
    """A photo's bytes under any name or, without them, the path of its file."""

    name: str
    content: bytes | None = None


class Engine:
    """Answers come in the order of the queries. A bad photo fails alone."""

    def __init__(self, folder: Path, pace: Pace = "LATENCY") -> None:
        self.release = read_release(folder)
        self._folder, self._pace = folder, pace
        self._compiled: dict[str, CompiledGraph] = {}
        self._compiling = Lock()

    def tag(self, queries: Sequence[Query]) -> Iterator[Tag | Failure]:
        return self._answer(queries, self.release.ensemble.voting_encoders, self.release.tag)

    def search(
        self, queries: Sequence[Query], k: int = DEFAULT_RESULTS
    ) -> Iterator[Lookalikes | Failure]:
        if not 1 <= k <= MAX_RESULTS:
            raise LookalikeError(f"k must be between 1 and {MAX_RESULTS}, not {k}.")
        return self._answer(queries, self.release.encoders, partial(self.release.search, k=k))

    def _answer(
        self,
        queries: Sequence[Query],
        encoders: Sequence[Encoder],
        respond: Callable[[Sequence[str], Features], list[Answer]],
    ) -> Iterator[Answer | Failure]:
        for batch in in_batches(partial(_load, encoders=encoders), queries):
            answers: Iterator[Answer] = iter(())
            if loaded := [item for item in batch if not isinstance(item, Failure)]:
                names, photos = zip(*loaded, strict=True)
                features = {e.key: self._forward(e)(e.inputs(photos)) for e in encoders}
                answers = iter(respond(names, features))
            for item in batch:
                yield item if isinstance(item, Failure) else next(answers)

    def graph(self, encoder: Encoder) -> Graph:
        return read_graph(self._folder, encoder)

    def _forward(self, encoder: Encoder) -> CompiledGraph:
        with self._compiling:
            if encoder.key not in self._compiled:
                self._compiled[encoder.key] = CompiledGraph(self.graph(encoder), self._pace)
            return self._compiled[encoder.key]


def _load(query: Query, encoders: Sequence[Encoder]) -> tuple[str, Views] | Failure:
    name = as_text(query.name)
    try:
        content = read_photo(query.name) if query.content is None else query.content
        return name, views(decode(content), encoders)
    except PhotoError as error:
        return Failure(photo=name, error=error.message)
