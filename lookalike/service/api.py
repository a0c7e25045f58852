"""The routes under /v1. Photos come only as bytes: nothing is fetched or opened for a caller."""

from collections.abc import Callable, Iterator
from inspect import signature
from io import BytesIO
from typing import Annotated
from urllib.parse import quote

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, HTTPException, Request, Response, UploadFile
from fastapi import Query as Parameter
from PIL.Image import Image
from starlette.convertors import PathConvertor, register_url_convertor

from lookalike.errors import PhotoError, unknown_product
from lookalike.photos.box import Box
from lookalike.photos.budget import PixelBudget
from lookalike.release.answers import (
    DEFAULT_RESULTS,
    MAX_RESULTS,
    Failure,
    Lookalikes,
    Options,
    Outfit,
    Similar,
    Tag,
    TextResults,
)
from lookalike.release.query import Query
from lookalike.release.shop import Shop
from lookalike.service.champion import Champion, Live
from lookalike.service.metrics import PHOTOS
from lookalike.service.overview import Overview
from lookalike.service.parameters import only
from lookalike.service.preview import preview
from lookalike.service.settings import MAX_DECODING_MEGAPIXELS
from lookalike.service.versioning import VERSION_KEY

Words = Annotated[str | None, Parameter(description="Words that change it, like `in red`.")]
Explain = Callable[[Shop, Query], tuple[Image, str]]  # The picture, and the label that it explains.
LABEL_HEADER = "Lookalike-Label"

BoxText = Annotated[
    str | None, Parameter(description="`LEFT,TOP,RIGHT,BOTTOM`, in pixels or in shares up to 1.")
]


class _IdConvertor(PathConvertor):
    regex = "(?s:.+)"  # With line breaks.


register_url_convertor("product", _IdConvertor())


async def search_options(
    k: Annotated[int, Parameter(ge=1, le=MAX_RESULTS)] = DEFAULT_RESULTS,
    filter: Annotated[
        tuple[str, ...],
        Parameter(description="`colour=Black`, `colour=Black,Blue`, `price=10..50`"),
    ] = (),
    one_per_style: bool = False,
    diversity: Annotated[float, Parameter(ge=0, le=1)] = 0,
    include_sold_out: bool = False,
    all_colours: Annotated[bool, Parameter(description="By id: its own style too.")] = False,
    any_audience: Annotated[
        bool, Parameter(description="By id: other genders and ages too.")
    ] = False,
) -> Options:
    return Options(k, filter, one_per_style, diversity, include_sold_out, all_colours, any_audience)


def create_api(champion: Champion, threads: int, explain: Explain | None) -> APIRouter:
    api = APIRouter(prefix="/v1")
    # More than the cores, so that photos are decoded while others are in the backbones.
    working, explaining = CapacityLimiter(2 * threads), CapacityLimiter(1)
    budget, options = (
        PixelBudget(MAX_DECODING_MEGAPIXELS * 10**6),
        signature(search_options).parameters,
    )

    def read(photo: UploadFile) -> bytes:
        with photo.file as file:  # Closed at once, so that the bytes aren't held twice.
            return file.read()

    def query(photo: UploadFile, box: str | None, text: str | None = None) -> Query:
        return Query(photo.filename or "photo", read(photo), Box.of(box), budget, text=text)

    async def serving(request: Request) -> Live:
        live = champion.live
        request.scope[VERSION_KEY] = live.version.version
        return live

    Serving = Annotated[Live, Depends(serving)]  # noqa: N806
    Asked = Annotated[Options, Depends(search_options)]  # noqa: N806

    async def answer[Answer: Tag | Outfit](
        work: Callable[[], Iterator[Answer | TextResults | Failure]],
    ) -> Answer:
        [found] = await to_thread.run_sync(lambda: list(work()), limiter=working)
        if isinstance(found, Failure):
            raise PhotoError(found.error)
        assert not isinstance(found, TextResults)
        is_unsure = not found.garments if isinstance(found, Outfit) else found.unsure
        PHOTOS.labels(str(is_unsure).lower()).inc()
        return found

    async def cached(live: Live, query: Query, asked: Options) -> Response:
        def search() -> Lookalikes | TextResults:
            [found] = live.shop.iter_search([query], asked)
            if isinstance(found, Failure):
                raise unknown_product(str(query.id))
            return found

        content = await live.responses.json((query.id, query.text, asked), search)
        return Response(content, media_type="application/json")

    @api.post("/tag", dependencies=only("box"))
    async def tag(live: Serving, photo: UploadFile, box: BoxText = None) -> Tag:
        """What the photo shows."""
        return await answer(lambda: live.shop.iter_tags([query(photo, box)]))

    @api.post("/search", dependencies=only("box", "text", "outfit", *options))
    async def search(
        live: Serving,
        asked: Asked,
        photo: UploadFile,
        box: BoxText = None,
        text: Words = None,
        outfit: Annotated[bool, Parameter(description="Find each garment in the photo.")] = False,
    ) -> Lookalikes | Outfit:
        """What the photo shows, and the k products that look most like it, or like each garment."""
        if outfit:
            return await answer(lambda: live.shop.iter_outfits([query(photo, box, text)], asked))
        return await answer(lambda: live.shop.iter_search([query(photo, box, text)], asked))

    @api.get("/search", dependencies=only("text", *options), response_model=TextResults)
    async def search_by_words(live: Serving, asked: Asked, text: str) -> Response:
        """The k products that the words describe best."""
        return await cached(live, Query(text=text), asked)

    @api.post("/explain", dependencies=only("box"), response_class=Response)
    async def explanation(live: Serving, photo: UploadFile, box: BoxText = None) -> Response:
        """A PNG of where the model sees the photo's label (Grad-CAM). The first takes a while.

        The header `Lookalike-Label` has that label, percent-encoded.
        """
        if explain is None:
            raise HTTPException(404, "Explanations need TensorFlow, which this service lacks.")

        def draw() -> Response:
            picture, label = explain(live.shop, query(photo, box))
            picture.save(png := BytesIO(), "PNG")
            headers = {LABEL_HEADER: quote(label, safe="")}
            return Response(png.getvalue(), headers=headers, media_type="image/png")

        return await to_thread.run_sync(draw, limiter=explaining)

    @api.post("/preview", name="preview", dependencies=only(), response_class=Response)
    async def upright(photo: UploadFile) -> Response:
        """The upright photo as a JPEG. `Lookalike-Photo-Size` has its full size, as `WxH`."""
        return await to_thread.run_sync(lambda: preview(read(photo), budget), limiter=working)

    # With the id as a parameter too: no path can hold the ids `.` and `..`.
    @api.get("/products/similar", dependencies=only("id", "text", *options), response_model=Similar)
    @api.get(
        "/products/{id:product}/similar",
        dependencies=only("text", *options),
        response_model=Similar,
    )
    async def similar(live: Serving, asked: Asked, id: str, text: Words = None) -> Response:
        """The k products that look most like this one."""
        return await cached(live, Query(id=id, text=text), asked)

    @api.get("/products/thumbnail", dependencies=only("id"), response_class=Response)
    @api.get("/products/{id:product}/thumbnail", dependencies=only(), response_class=Response)
    async def thumbnail(live: Serving, id: str) -> Response:
        """A small JPEG of the product's first photo."""
        release = live.shop.release
        jpeg = release.products.thumbnails[release.position(id)]
        return Response(
            jpeg, headers={"Cache-Control": "private, max-age=300"}, media_type="image/jpeg"
        )

    @api.get("/catalog", dependencies=only())
    def catalog(live: Serving) -> Overview:
        """What can be filtered by, and some products to start from."""
        return Overview.of(live, explains=explain is not None)

    return api
