"""Answers as files for a shop to load."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from pydantic import BaseModel

from lookalike.catalog.names import words_in
from lookalike.catalog.products import LABEL
from lookalike.catalog.public_columns import is_price
from lookalike.photos.box import Box
from lookalike.release.answers import (
    Embedding,
    Failure,
    Lookalikes,
    Outfit,
    Result,
    Tag,
    TextResults,
)
from lookalike.storage.spreadsheet import write_csv

RESULT_COLUMNS = ["rank", "lookalike", "score", "title"]


def write_tags(
    file: Path, answers: Iterable[Tag | Failure], learned: Iterable[str], key: str
) -> None:
    own = [key, "label", "confidence", "unsure", "empty" if key == "id" else "error"]
    headings = {c: f"{c} (attribute)" if c in own else c for c in learned if c != LABEL}

    def row(answer: Tag | Failure) -> dict[str, object]:
        cells = answer.model_dump()
        cells["empty"] = "; ".join(cells.get("empty", []))
        if isinstance(answer, Tag):
            for column, heading in headings.items():
                cells[heading] = answer.attributes.get(column)
                cells[f"{heading} confidence"] = answer.confidences.get(column)
        return cells

    pairs = [name for heading in headings.values() for name in (heading, f"{heading} confidence")]
    write_csv(file, [*own[:-1], *pairs, own[-1]], map(row, answers))


def write_lookalikes(
    file: Path, answers: Iterable[Lookalikes | TextResults | Failure], key: str, text: str | None
) -> None:
    def rows() -> Iterator[dict[str, object]]:
        for answer in answers:
            if isinstance(answer, Failure):
                yield answer.model_dump()
                continue
            for rank, result in enumerate(answer.results, start=1):
                yield _cells(result, rank) | {key: getattr(answer, key), "text": text}

    more = ["error"] if key == "photo" else ["link", "photo", "price"]
    more += ["text"] if text and key != "text" else []
    _write(file, answers, [key, *RESULT_COLUMNS, *more], rows())


def write_outfits(file: Path, answers: Iterable[Outfit | Failure]) -> None:
    """In a CSV file, a photo without garments and a garment without results have a row too."""

    def rows() -> Iterator[dict[str, object]]:
        for answer in answers:
            if isinstance(answer, Failure) or not answer.garments:
                yield answer.model_dump()
                continue
            for number, garment in enumerate(answer.garments, start=1):
                own = garment.model_dump(include={"label", "confidence"})
                own |= {"photo": answer.photo, "garment": number}
                own |= dict(zip(Box._fields, garment.box, strict=True))
                found = [_cells(result, rank) for rank, result in enumerate(garment.results, 1)]
                yield from (cells | own for cells in found or [{}])

    about = ["garment", "label", "confidence", *Box._fields]
    _write(file, answers, ["photo", *about, *RESULT_COLUMNS, "error"], rows())


def _cells(result: Result, rank: int) -> dict[str, object]:
    prices = sorted(filter(is_price, result.attributes), key=lambda name: len(words_in(name)))
    return result.model_dump(include={"score", "title", "link"}) | {
        "rank": rank,
        "lookalike": result.id,
        "photo": result.image,
        "price": result.attributes[prices[0]] if prices else None,
    }


def _write(
    file: Path, answers: Iterable[BaseModel], columns: list[str], rows: Iterable[dict[str, object]]
) -> None:
    if file.suffix.lower() == ".csv":
        write_csv(file, columns, rows)
    else:
        with file.open("w", encoding="utf-8") as out:
            out.writelines(f"{answer.model_dump_json()}\n" for answer in answers)


def write_embeddings(
    file: Path, answers: Iterable[Embedding | Failure], key: str, width: int
) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    schema = pyarrow.schema({key: "string", "embedding": pyarrow.list_(pyarrow.float32(), width)})
    found = (answer for answer in answers if isinstance(answer, Embedding))
    with ParquetWriter(file, schema) as writer:
        while rows := list(islice(found, 10_000)):
            writer.write_table(pyarrow.table(list(zip(*rows, strict=True)), schema))
