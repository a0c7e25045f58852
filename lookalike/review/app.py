"""The review page's routes. They change a file, so they answer only this machine's own page."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.trustedhost import TrustedHostMiddleware

from lookalike.errors import LookalikeError
from lookalike.review.session import Review

BATCH = 100


def create_app(review: Review) -> FastAPI:
    app, table = FastAPI(openapi_url=None), review.release.products

    def product(id: str) -> dict[str, Any]:
        position = review.release.position(id)
        cells = {table.name_of(name): cell for name, cell in table.own_cells(position).items()}
        return {
            "id": id,
            "title": table.titles.text(position),
            "cells": cells,
            "position": position,
        }

    def existing(number: int) -> int:
        if not 0 <= number < len(review.doubts):
            raise HTTPException(404, "There is no such doubt. Reload the page.")
        return number

    @app.get("/doubts")
    def doubts(start: int = 0) -> dict[str, Any]:
        """The next that are open, from the number `start` on."""
        numbers = [n for n in range(max(start, 0), len(review.doubts)) if not review.is_decided(n)]
        found = [
            doubt._asdict()
            | {"number": n, "column": table.name_of(doubt.column), "product": product(doubt.id)}
            | {"other": product(doubt.suggested) if doubt.kind == "duplicate" else None}
            for n, doubt in ((n, review.doubts[n]) for n in numbers[:BATCH])
        ]
        values = {table.name_of(c): own for c, own in review.release.models.values.items()}
        return {
            "doubts": found,
            "total": len(review.doubts),
            "values": values,
            "file": str(review.file),
        }

    @app.get("/thumbnails/{position}")
    def thumbnail(position: int) -> Response:
        if not 0 <= position < len(table):
            raise HTTPException(404)
        return Response(table.thumbnails[position], media_type="image/jpeg")

    # Another site's page can't send a PUT or a DELETE without asking first, which is never allowed.
    @app.put("/doubts/{number}", status_code=204)
    def decide(number: int, value: Annotated[str, Body(embed=True, max_length=1000)]) -> None:
        review.decide(existing(number), value)

    @app.delete("/doubts/{number}", status_code=204)
    def undo(number: int) -> None:
        review.undo(existing(number))

    @app.exception_handler(LookalikeError)
    async def refuse(_: Request, error: LookalikeError) -> JSONResponse:
        return JSONResponse({"detail": error.message}, 409)

    @app.middleware("http")
    async def confine(
        request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = await answer(request)
        response.headers["Content-Security-Policy"] = "default-src 'self'; frame-ancestors 'none'"
        response.headers["Cache-Control"] = "no-store"
        return response

    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app
