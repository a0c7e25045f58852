"""What a request must pass before its body is read."""

from base64 import b64decode
from contextlib import suppress
from hmac import compare_digest
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

OPEN_PATH = "/healthz"


def declare_key(openapi: dict[str, Any], is_required: bool) -> None:
    """Adds the bearer scheme, from which /docs makes its Authorize button."""
    scheme = {"type": "http", "scheme": "bearer", "description": "The service's API key."}
    openapi["components"]["securitySchemes"] = {"key": scheme}
    openapi["security"] = [{"key": []}] if is_required else [{"key": []}, {}]
    openapi["paths"][OPEN_PATH]["get"]["security"] = []


class KeyGuard:
    """Programs send the key as a bearer token. A browser asks for it, as the password."""

    def __init__(self, app: ASGIApp, key: str) -> None:
        self._app, self._key = app, key.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] != "lifespan" and scope["path"] != OPEN_PATH and not self._admits(scope):
            reason = "Send the API key as `Authorization: Bearer KEY`, or as any user's password."
            answer = JSONResponse({"detail": reason}, 401, {"WWW-Authenticate": _challenge(scope)})
        await answer(scope, receive, send)

    def _admits(self, scope: Scope) -> bool:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        given = token.encode("latin-1")
        if scheme.lower() == "basic":
            with suppress(ValueError):
                given = b64decode(given).partition(b":")[2]
        return compare_digest(given, self._key)


def _challenge(scope: Scope) -> str:
    """A script with a wrong token should get the 401, and not the browser's password prompt."""
    if Headers(scope=scope).get("authorization", "").lower().startswith("bearer "):
        return 'Bearer realm="lookalike", error="invalid_token"'
    return 'Basic realm="lookalike", charset="UTF-8"'
