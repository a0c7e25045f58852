"""Scoring versions, and other systems' results, on a shop's own judgments."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lookalike.api.loading import load
from lookalike.evaluation.differences import draw_differences
from lookalike.evaluation.judgments import Judgments, read_judgments, read_rankings
from lookalike.evaluation.retrieval import (
    MEASURES,
    Scored,
    as_judged,
    by_product,
    rank,
    score_rankings,
)
from lookalike.index.product_table import ProductTable
from lookalike.progress import say
from lookalike.storage.addresses import redact_url
from lookalike.storage.spreadsheet import write_csv
from lookalike.tracking.runs import Run


def evaluate(
    address: str, versions: Sequence[str], against: Sequence[str], **loading: Any
) -> list[dict[str, Any]]:
    """A line for each system. Each after the first has its `p_values` against that one."""
    judgments, others = read_judgments(address), {other: read_rankings(other) for other in against}
    shops = [load(version=version, **loading) for version in versions or ["champion"]]
    tables = [shop.release.products for shop in shops]
    judgments = by_product(judgments, tables[0])
    _report_unknown(judgments, tables[0])
    rankings = {f"version {shop.version}": rank(shop, list(judgments), address) for shop in shops}
    for other, own in others.items():
        name = Path(redact_url(other)).name
        rankings[redact_url(other) if name in rankings else name] = own
    first, *rest = systems = [
        score_rankings(system, as_judged(own, judgments, tables[0]), judgments)
        for system, own in rankings.items()
    ]
    for system in systems:
        if missing := [query for query in judgments if query not in system.rankings]:
            say(
                f"{system.system} has no answer for {len(missing):,} queries, "
                f"which score 0, such as {missing[0]}"
            )

    with Run.standalone(loading.get("name", "lookalike"), address, "evaluate") as run:
        run.log_parameters({"judgments": redact_url(address), "systems": list(rankings)})
        for system in systems:
            with run.child(system.system) as child:
                child.log_metrics(system.logged)
        run.log_metrics(first.logged)
        with run.artifacts() as folder:
            _write_queries(folder / "queries.csv", systems, judgments)
            for number, other_system in enumerate(rest, start=1):
                draw_differences(
                    first, other_system, judgments, address, tables, folder / f"against-{number}"
                )
        say(f"The MLflow run has each query's scores: {run.address_of('')}")
    return [_line(system, first) for system in systems]


def _line(system: Scored, first: Scored) -> dict[str, Any]:
    return {
        "system": system.system,
        "queries": len(system.values["mrr"]),
        "metrics": system.metrics,
        "capped_recall@10": system.capped_recall,
        "intervals": {name: system.interval(name) for name in MEASURES},
        "p_values": None
        if system is first
        else {name: system.p_value(first, name) for name in MEASURES},
    }


def _report_unknown(judgments: Judgments, table: ProductTable) -> None:
    ids = {id for own in judgments.values() for id in own}
    if unknown := sorted(id for id in ids if not table.matching(id)):
        say(
            f"{len(unknown):,} of {len(ids):,} judged products aren't in the release, "
            f"such as {unknown[0]!r}"
        )


def _write_queries(file: Path, systems: Sequence[Scored], judgments: Judgments) -> None:
    rows = (
        {"query": str(query), "system": own.system}
        | {m: round(own.values[m][n], 4) for m in MEASURES}
        for n, query in enumerate(judgments)
        for own in systems
    )
    write_csv(file, ["query", "system", *MEASURES], rows)
