"""Which requests a worker takes on, so that waiting and memory stay bounded."""

from asyncio import CancelledError
from dataclasses import dataclass, field

from anyio import CancelScope, current_time
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_SILENT_SECONDS, MAX_UPLOAD_SECONDS = 20, 300
STALLED_SECONDS = 1
QUEUE_FULL, RETRY = "The queue is full.", {"Retry-After": "1"}


@dataclass(eq=False)
class _Upload:
    deadline: float
    heard: float
    size: int = 0
    waiting: CancelScope = field(default_factory=CancelScope)


class Admission:
    """A query takes its place in the queue once it has arrived whole.

    Uploads, arriving or queued, share `max_bytes`. Past that an arriving one is dropped.
    """

    def __init__(
        self, app: ASGIApp, queue: int, max_bytes: int, timeout: float = MAX_SILENT_SECONDS
    ) -> None:
        self._app, self._places, self._free_bytes, self._timeout = app, queue, max_bytes, timeout
        self._arriving: set[_Upload] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_upload = scope.get("method") == "POST"
        if not is_upload and not scope.get("path", "").endswith(("/similar", "/search")):
            await self._app(scope, receive, send)
        elif not self._places:
            await JSONResponse({"detail": QUEUE_FULL}, 503, RETRY)(scope, receive, send)
        elif is_upload:
            await self._upload(scope, receive, send)
        else:
            self._places -= 1
            try:
                await self._app(scope, receive, send)
            finally:
                self._places += 1

    async def _upload(self, scope: Scope, receive: Receive, send: Send) -> None:
        upload, is_queued = _Upload(current_time() + MAX_UPLOAD_SECONDS, current_time()), False

        async def admitting() -> Message:
            nonlocal is_queued
            if is_queued:
                return await receive()
            message = await self._next_part(upload, receive)
            if message["type"] == "http.request" and not message.get("more_body"):
                if not self._places:
                    raise HTTPException(503, QUEUE_FULL, RETRY)
                self._arriving.remove(upload)
                self._places, is_queued = self._places - 1, True
            return message

        self._arriving.add(upload)
        try:
            await self._app(scope, admitting, send)
        finally:
            self._places += is_queued
            self._drop(upload)

    async def _next_part(self, upload: _Upload, receive: Receive) -> Message:
        message = None
        if upload in self._arriving:
            deadline = min(upload.deadline, current_time() + self._timeout)
            try:
                with CancelScope(deadline=deadline) as upload.waiting:
                    message = await receive()
            except CancelledError:  # How uvicorn ends what is left of its requests.
                raise HTTPException(503, "The service is stopping.", RETRY) from None
        if message and upload in self._arriving:
            size, upload.heard = len(message.get("body", b"")), current_time()
            upload.size += size
            self._free_bytes -= size
            self._make_room()
        if upload not in self._arriving:
            raise HTTPException(503, "There is no room for this upload just now.", RETRY)
        if message is None:
            raise HTTPException(408, "The upload took too long.", {"Connection": "close"})
        return message

    def _make_room(self) -> None:
        """Stalled uploads go first, and then the largest, so that neither keeps others out."""
        while self._free_bytes < 0:
            since = current_time() - STALLED_SECONDS
            ranks = {u: (u.heard < since, u.size) for u in self._arriving if u.size}
            self._drop(max(ranks, key=ranks.__getitem__))

    def _drop(self, upload: _Upload) -> None:
        self._arriving.discard(upload)
        self._free_bytes += upload.size
        upload.size = 0
        upload.waiting.cancel()
