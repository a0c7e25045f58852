"""The header that says which release answered."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lookalike.service.champion import Champion

VERSION_HEADER = "Lookalike-Version"
# Where a request notes the version that it is answered from, which a swap may outdate.
VERSION_KEY = "lookalike.version"


class Versioned:
    def __init__(self, app: ASGIApp, champion: Champion) -> None:
        self._app, self._champion = app, champion

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_version(message: Message) -> None:
            if message["type"] == "http.response.start":
                version = scope.get(VERSION_KEY, self._champion.live.version.version)
                MutableHeaders(scope=message)[VERSION_HEADER] = str(version)
            await send(message)

        await self._app(scope, receive, with_version)
