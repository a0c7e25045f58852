"""Answers and metrics, for a person to read."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lookalike.cli.files import writing
from lookalike.errors import LookalikeError
from lookalike.progress import printable, progress
from lookalike.release.answers import Failure, Outfit, Result, Tag, TextResults

if TYPE_CHECKING:
    from lookalike.lifecycle.promotion import Outcome
    from lookalike.tracking.registry import Version


def deliver(
    answers: Iterable[Any],
    count: int,
    as_json: bool,
    out: Path | None,
    write: Callable[[Path, Any], None],
) -> None:
    """Prints answers as they come, writes them to any file, and fails at the end if any failed."""
    failed = 0

    def printed() -> Iterator[Any]:
        nonlocal failed
        # Answers that scroll by on the terminal are their own progress.
        scrolls = (as_json or not out) and sys.stdout.isatty()
        with progress("Answering", count, "queries") as bar:
            for answer in answers:
                if as_json:
                    click.echo(answer.model_dump_json())
                elif isinstance(answer, Failure):
                    click.echo(printable(f"{answer.photo}: {answer.error}"), err=True)
                elif not out:
                    click.echo(describe_answer(answer))
                failed += isinstance(answer, Failure)
                yield answer
                if not scrolls:
                    bar.update()

    if out:
        with writing(out) as file:
            write(file, printed())
    else:
        deque(printed(), maxlen=0)
    if failed:
        if count == 1:
            raise SystemExit(1)
        raise LookalikeError(f"{failed} of {count} photos couldn't be read.")


def describe_outcome(outcome: Outcome | None) -> str:
    from lookalike.tracking.registry import Registry

    if outcome is None:
        return "The run was handed to your stack's orchestrator."
    if not (version := outcome.version):
        return outcome.summary
    summary = describe_release(version, Registry(version.name).metrics(version))
    return f"\n{summary}\n  {printable(outcome.summary)}"


def describe_release(version: Version, metrics: Mapping[str, float]) -> str:
    source = " of a sample" if version.from_sample else ""
    lines = [f"{version.name} version {version.version}: {version.products:,} products{source}"]
    if "accuracy" in metrics:
        lines += [
            f"  Accuracy  {metrics['accuracy']:.1%} on {metrics['test_photos']:,.0f} test photos "
            f"(95% interval: {metrics['accuracy_low']:.1%} to {metrics['accuracy_high']:.1%})",
            f"  F1        {metrics['f1_macro']:.3f} macro, {metrics['f1_weighted']:.3f} weighted",
        ]
        if (mean := metrics.get("kfold_accuracy_mean")) is not None:
            lines += [f"  K-fold    {mean:.1%} ± {metrics['kfold_accuracy_std']:.1%} on the rest"]
    else:
        lines += ["  No accuracy: that takes two classes to learn, and labelled test photos"]
    for key, shared in (("precision", "label"), ("all_match", "label and attributes")):
        if (share := metrics.get(f"search_{key}_at_10")) is not None:
            baseline = metrics.get(f"published_search_{key}_at_10")
            lines += [
                f"  Search    {share:.1%} of the top ten have the query's {shared}"
                + ("" if baseline is None else f" (flat L2 on one backbone: {baseline:.1%})")
            ]
    if (share := metrics.get("text_search_precision_at_10")) is not None:
        lines += [f"  Words     {share:.1%} of the top ten have the values that a query names"]
    return "\n".join(lines)


def describe_answer(answer: Tag | TextResults | Outfit) -> str:
    if isinstance(answer, Outfit):
        lines = [answer.photo + ("" if answer.garments else ": no garment found")]
        for garment in answer.garments:
            box = ",".join(map(str, garment.box))
            lines.append(f"  {garment.label or 'A product'} ({garment.confidence:.0%}) at {box}")
            lines += [f"  {_describe_result(result)}" for result in garment.results]
    elif isinstance(answer, TextResults):
        lines = [repr(answer.text) + ("" if answer.results else ": nothing found")]
    else:
        said = [f"{answer.label} ({answer.confidence:.0%})"] if answer.label is not None else []
        said += [f"{column} {value}" for column, value in answer.attributes.items()]
        said += ["unsure"] if answer.unsure else []
        lines = [f"{getattr(answer, 'id', answer.photo)}: {', '.join(said)}".removesuffix(": ")]
    lines += map(_describe_result, getattr(answer, "results", ()))
    return "\n".join(map(printable, lines))


def _describe_result(result: Result) -> str:
    named = filter(None, (result.id, result.label, result.title))
    return f"  {result.score:6.3f}  {'  '.join(named)}"
