"""Answers as files for a shop to load."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from lookalike.catalog.products import LABEL
from lookalike.release.answers import Embedding, Failure, Lookalikes, Tag, TextResults
from lookalike.storage.spreadsheet import write_csv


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
    file: Path, answers: Iterable[Lookalikes | TextResults | Failure], key: str
) -> None:
    def rows() -> Iterator[dict[str, object]]:
        for answer in answers:
            if isinstance(answer, Failure):
                yield answer.model_dump()
                continue
            for rank, result in enumerate(answer.results, start=1):
                found = {"lookalike": result.id, "score": result.score, "title": result.title}
                yield {key: getattr(answer, key), "rank": rank} | found

    if file.suffix.lower() == ".csv":
        errors = ["error"] if key == "photo" else []
        write_csv(file, [key, "rank", "lookalike", "score", "title", *errors], rows())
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
