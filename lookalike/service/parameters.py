"""A parameter that would be ignored is refused instead: a misspelt filter must not go unnoticed."""

from collections import Counter
from typing import Any

from fastapi import Depends, Request

from lookalike.errors import LookalikeError, suggest

REPEATABLE = {"filter"}


def only(*names: str) -> list[Any]:
    """The dependencies of a route that takes these query parameters and, if a POST, a photo."""

    async def check(request: Request) -> None:
        for name, count in Counter(key for key, _ in request.query_params.multi_items()).items():
            if name not in names:
                hint = suggest(name, names) if names else "This route takes none."
                raise LookalikeError(f"There is no parameter {name!r}. {hint}")
            if count > 1 and name not in REPEATABLE:
                raise LookalikeError(f"The parameter {name!r} is given {count} times.")
        if request.method == "POST":
            fields = [name for name, _ in (await request.form()).multi_items()]
            if other := [name for name in fields if name != "photo"]:
                raise LookalikeError(
                    f"The only form field is 'photo', not {other[0]!r}. Parameters go in the URL."
                )
            if len(fields) > 1:
                raise LookalikeError("A request takes one photo.")
        elif int(request.headers.get("content-length", 0)) or request.headers.get(
            "transfer-encoding"
        ):
            raise LookalikeError("This route takes no body. Parameters go in the URL.")

    return [Depends(check)]
