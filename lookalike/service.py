"""The HTTP service."""

from collections.abc import Iterator
from hmac import compare_digest
from io import BytesIO
from typing import Annotated, TypeVar

from fastapi import APIRouter, Depends, FastAPI, HTTPException, UploadFile
from fastapi import Query as Parameter
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from PIL import Image
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from lookalike.release.answers import DEFAULT_RESULTS, MAX_RESULTS, Failure, Lookalikes, Tag
from lookalike.release.engine import Engine, Query

MAX_UPLOAD_MEGABYTES = 50

Answer = TypeVar("Answer", bound=Tag)
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def create_app(engine: Engine, version: int, api_key: str | None = None) -> FastAPI:
    def check_key(bearer: Bearer) -> None:
        given = bearer.credentials if bearer else ""
        if api_key and not compare_digest(given.encode(), api_key.encode()):
            reason = "Send the API key as `Authorization: Bearer KEY`."
            raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})

    app = FastAPI(title="lookalike", version=str(version), redoc_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_UPLOAD_MEGABYTES * 2**20)
    queries = APIRouter(prefix="/v1", dependencies=[Depends(check_key)])

    @queries.post("/tag")
    def tag(photo: UploadFile) -> Tag:
        """What the photo shows."""
        return _only(engine.tag([_query(photo)]))

    @queries.post("/search")
    def search(
        photo: UploadFile, k: Annotated[int, Parameter(ge=1, le=MAX_RESULTS)] = DEFAULT_RESULTS
    ) -> Lookalikes:
        """What the photo shows, and the k products that look most like it."""
        return _only(engine.search([_query(photo)], k))

    @app.get("/healthz")
    async def health() -> dict[str, str | int]:
        return {"status": "ok", "version": version}

    @app.get("/", include_in_schema=False)
    async def front() -> RedirectResponse:
        return RedirectResponse("/docs")

    app.include_router(queries)
    _warm_up(engine)
    return app


def _query(photo: UploadFile) -> Query:
    return Query(photo.filename or "photo", photo.file.read())


def _only(answers: Iterator[Answer | Failure]) -> Answer:
    [answer] = answers
    if isinstance(answer, Failure):
        raise HTTPException(422, answer.error)
    return answer


def _warm_up(engine: Engine) -> None:
    blank = BytesIO()
    Image.new("RGB", (32, 32)).save(blank, "PNG")
    _only(engine.search([Query("blank", blank.getvalue())]))
