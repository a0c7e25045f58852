"""The service, put together."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.formparsers import MultiPartParser
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.cors import CORSMiddleware

from lookalike.errors import LookalikeError, UnknownProductError
from lookalike.service.admission import Admission
from lookalike.service.api import LABEL_HEADER, Explain, create_api
from lookalike.service.champion import Champion
from lookalike.service.guards import OPEN_PATH, KeyGuard, declare_key
from lookalike.service.metrics import Measured, exposition
from lookalike.service.page import add_page
from lookalike.service.preview import SIZE_HEADER
from lookalike.service.settings import MAX_HELD_MEGABYTES, MAX_UPLOAD_MEGABYTES, ServiceSettings
from lookalike.service.versioning import VERSION_HEADER, Versioned


def create_app(settings: ServiceSettings, api_key: str | None, explain: Explain | None) -> FastAPI:
    """Returns once the release is loaded and warm."""
    champion = Champion(settings)
    # Otherwise an upload would go through a file, which a full disk refuses.
    MultiPartParser.spool_max_size = MAX_UPLOAD_MEGABYTES * 2**20
    app = FastAPI(
        title="lookalike",
        version=version("lookalike"),
        description=f"A request may have {MAX_UPLOAD_MEGABYTES} MB.",
        docs_url=None,  # FastAPI's own page loads its script from another host.
        redoc_url=None,
    )

    @app.exception_handler(LookalikeError)
    async def refuse(_: Request, error: LookalikeError) -> JSONResponse:
        status = 404 if isinstance(error, UnknownProductError) else 422
        return JSONResponse({"detail": error.message}, status)

    @app.exception_handler(Exception)
    async def fail(_: Request, error: Exception) -> JSONResponse:
        """Starlette sends this one from outside all middleware."""
        headers = {VERSION_HEADER: str(champion.live.version.version)}
        return JSONResponse({"detail": "The service failed. Its log says why."}, 500, headers)

    @app.get(OPEN_PATH)
    async def health() -> dict[str, str | int]:
        return {"status": "ok", "version": champion.live.version.version}

    @app.get("/metrics", response_class=Response)
    def metrics() -> Response:
        return Response(exposition(), media_type=CONTENT_TYPE_LATEST)

    app.include_router(create_api(champion, settings.threads, explain))
    add_page(app)
    declare_key(app.openapi(), is_required=bool(api_key))

    # A request meets the last of these first.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_UPLOAD_MEGABYTES * 2**20)
    app.add_middleware(Admission, queue=settings.queue, max_bytes=MAX_HELD_MEGABYTES * 2**20)
    if api_key:
        app.add_middleware(KeyGuard, key=api_key)
    app.add_middleware(Measured)
    if settings.allow_origin:  # Before the key, which a browser never sends with a preflight.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.allow_origin,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
            expose_headers=[VERSION_HEADER, LABEL_HEADER, SIZE_HEADER, "Retry-After"],
        )
    app.add_middleware(Versioned, champion=champion)
    return app
