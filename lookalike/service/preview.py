"""A photo as the models see it, in a format that every browser shows."""

from io import BytesIO

from fastapi import Response

from lookalike.photos.budget import PixelBudget

SIZE_HEADER = "Lookalike-Photo-Size"
MAX_SIDE = 1280


def preview(content: bytes, budget: PixelBudget) -> Response:
    with budget.decoded(content, MAX_SIDE // 2) as image:
        width, height = image.info["full_size"]
        image.thumbnail((MAX_SIDE, MAX_SIDE))
        image.save(jpeg := BytesIO(), "JPEG", quality=88)
    headers = {SIZE_HEADER: f"{width}x{height}"}
    return Response(jpeg.getvalue(), headers=headers, media_type="image/jpeg")
