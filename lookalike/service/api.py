"""The routes under /v1. Photos come only as bytes: nothing is fetched or opened for a caller."""

from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, HTTPException, Response, UploadFile
from fastapi import Query as Parameter
from PIL.Image import Image

from lookalike.errors import PhotoError
from lookalike.photos.box import Box
from lookalike.release.answers import (
    DEFAULT_RESULTS,
    MAX_RESULTS,
    Failure,
    Lookalikes,
    Options,
    Similar,
    Tag,
)
from lookalike.release.engine import Engine, Query
from lookalike.service.champion import Champion, Live
from lookalike.service.metrics import PHOTOS
from lookalike.service.overview import Overview

Answer = TypeVar("Answer", bound=Tag)
Explain = Callable[[Engine, Query], Image]
VERSION_HEADER = "Lookalike-Version"

BoxText = Annotated[
    str | None, Parameter(description="`LEFT,TOP,RIGHT,BOTTOM`, in pixels or in shares up to 1.")
]


async def search_options(
    k: Annotated[int, Parameter(ge=1, le=MAX_RESULTS)] = DEFAULT_RESULTS,
    filter: Annotated[
        tuple[str, ...],
        Parameter(description="`colour=Black`, `colour=Black,Blue`, `price=10..50`"),
    ] = (),
    one_per_style: bool = False,
    diversity: Annotated[float, Parameter(ge=0, le=1)] = 0,
    include_sold_out: bool = False,
) -> Options:
    return Options(k, filter, one_per_style, diversity, include_sold_out)


def create_api(champion: Champion, threads: int, explain: Explain | None) -> APIRouter:
    api = APIRouter(prefix="/v1")
    # More than the cores, so that photos are decoded while others are in the backbones.
    working, explaining = CapacityLimiter(2 * threads), CapacityLimiter(1)

    async def serving(response: Response) -> Live:
        live = champion.live
        response.headers[VERSION_HEADER] = str(live.version.version)
        return live

    Serving = Annotated[Live, Depends(serving)]  # noqa: N806
    Asked = Annotated[Options, Depends(search_options)]  # noqa: N806

    async def answer(work: Callable[[], Iterator[Answer | Failure]]) -> Answer:
        [only] = await to_thread.run_sync(lambda: list(work()), limiter=working)
        if isinstance(only, Failure):
            raise PhotoError(only.error)
        PHOTOS.labels(str(only.unsure).lower()).inc()
        return only

    @api.post("/tag")
    async def tag(live: Serving, photo: UploadFile, box: BoxText = None) -> Tag:
        """What the photo shows."""
        return await answer(lambda: live.engine.tag([_query(photo, box)]))

    @api.post("/search")
    async def search(
        live: Serving, asked: Asked, photo: UploadFile, box: BoxText = None
    ) -> Lookalikes:
        """What the photo shows, and the k products that look most like it."""
        return await answer(lambda: live.engine.search([_query(photo, box)], asked, live.among))

    @api.post("/explain", response_class=Response)
    async def explanation(live: Serving, photo: UploadFile, box: BoxText = None) -> Response:
        """A PNG of where the model sees the photo's label (Grad-CAM). The first takes a while."""
        if explain is None:
            raise HTTPException(404, "Explanations need TensorFlow, which this service lacks.")

        def draw() -> bytes:
            explain(live.engine, _query(photo, box)).save(png := BytesIO(), "PNG")
            return png.getvalue()

        return Response(await to_thread.run_sync(draw, limiter=explaining), media_type="image/png")

    @api.get("/products/{id:path}/similar")
    def similar(live: Serving, asked: Asked, id: str) -> Similar:
        """The k products that look most like this one."""
        return live.engine.release.similar([id], asked, live.among)[0]

    @api.get("/products/{id:path}/thumbnail", response_class=Response)
    async def thumbnail(live: Serving, id: str) -> Response:
        """A small JPEG of the product's first photo."""
        release = live.engine.release
        jpeg = release.shelf.thumbnails[release.position(id)]
        return Response(
            jpeg, headers={"Cache-Control": "private, max-age=300"}, media_type="image/jpeg"
        )

    @api.get("/catalog")
    def catalog(live: Serving) -> Overview:
        """What can be filtered by, and some products to start from."""
        return Overview.of(live, explains=explain is not None)

    return api


def _query(photo: UploadFile, box: str | None) -> Query:
    return Query(photo.filename or "photo", photo.file.read(), Box.parse(box) if box else None)
