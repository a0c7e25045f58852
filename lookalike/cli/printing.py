"""Answers and figures, for a person to read."""

import sys
from collections.abc import Iterable, Mapping, Sequence

import click

from lookalike.errors import LookalikeError
from lookalike.progress import printable, progress
from lookalike.release.answers import Failure, Lookalikes, Tag
from lookalike.tracking.registry import Version


def print_answers(
    answers: Iterable[Tag | Failure], count: int, as_json: bool, quiet: bool = False
) -> list[Tag | Failure]:
    printed = []
    # Answers that scroll by on the terminal are their own progress.
    scrolls = (as_json or not quiet) and sys.stdout.isatty()
    with progress("Answering", count, "photos") as bar:
        for answer in answers:
            if as_json:
                click.echo(answer.model_dump_json())
            elif isinstance(answer, Failure):
                click.echo(printable(f"{answer.photo}: {answer.error}"), err=True)
            elif not quiet:
                click.echo("\n".join(map(printable, _describe_answer(answer))))
            printed.append(answer)
            if not scrolls:
                bar.update()
    return printed


def require_all_answered(answers: Sequence[Tag | Failure]) -> None:
    if failed := sum(isinstance(answer, Failure) for answer in answers):
        if len(answers) == 1:
            raise SystemExit(1)
        raise LookalikeError(f"{failed} of {len(answers)} photos couldn't be read.")


def describe_release(version: Version, metrics: Mapping[str, float]) -> str:
    source = " of the bundled sample" if version.from_sample else ""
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
    if (precision := metrics.get("search_precision_at_10")) is not None:
        lines += [f"  Search    {precision:.1%} of the top ten have the query's label"]
    return "\n".join(lines)


def _describe_answer(answer: Tag) -> list[str]:
    lines = [answer.photo]
    if answer.label is not None:
        doubt = ", unsure" if answer.unsure else ""
        lines[0] += f": {answer.label} ({answer.confidence:.0%}{doubt})"
    if isinstance(answer, Lookalikes):
        lines += [f"  {r.score:6.3f}  {r.id}  {r.label or ''}".rstrip() for r in answer.results]
    return lines
