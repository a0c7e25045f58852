"""The page and /docs: static files, which call /v1 from the browser like any other client."""

from pathlib import Path

from fastapi import FastAPI
from starlette.responses import Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

STATIC = Path(__file__).with_name("static")
THIS_HOST_ONLY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob: data:; base-uri 'none'; form-action 'self'"
)
HEADERS = {
    "Content-Security-Policy": THIS_HOST_ONLY,
    "X-Content-Type-Options": "nosniff",
    # Revalidated, or after an upgrade a browser would mix old modules with new ones.
    "Cache-Control": "no-cache",
}


def add_page(app: FastAPI) -> None:
    files = _Files(directory=STATIC)
    app.router.routes += [
        Route("/", _OneFile(files, "index.html"), methods=["GET"]),
        Route("/docs", _OneFile(files, "docs.html"), methods=["GET"]),
    ]
    app.mount("/static/swagger", _Files(packages=[("fastapi_offline", "static")]))
    app.mount("/static", files)


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response


class _OneFile:
    def __init__(self, files: StaticFiles, name: str) -> None:
        self._files, self._name = files, name

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._files.get_response(self._name, scope)
        await response(scope, receive, send)
