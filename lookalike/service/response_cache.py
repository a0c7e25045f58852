"""Answers to searches by id and by words, which shoppers ask for again and again."""

from collections.abc import Callable
from contextlib import suppress

from anyio import to_thread
from cachetools import LRUCache
from pydantic import BaseModel

from lookalike.storage.fingerprints import fingerprint

MAX_BYTES = 2**26


class ResponseCache:
    """For one release under one set of rules. Only the event loop uses it, so it has no lock."""

    def __init__(self) -> None:
        self._answers: LRUCache[str, bytes] = LRUCache(MAX_BYTES, getsizeof=len)

    async def json(self, question: object, answer: Callable[[], BaseModel]) -> bytes:
        key = fingerprint(repr(question))  # Of one size, however long the question.
        if (content := self._answers.get(key)) is None:
            content = await to_thread.run_sync(lambda: answer().model_dump_json().encode())
            with suppress(ValueError):  # It is larger than the whole cache.
                self._answers[key] = content
        return content
