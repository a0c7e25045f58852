"""What a run measures itself against, once today's export has been held to it."""

from collections.abc import Callable, Sequence
from functools import partial

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import Photo
from lookalike.config import Config
from lookalike.errors import RefusedError
from lookalike.lifecycle.champion import Champion, last_good
from lookalike.lifecycle.changes import is_same_catalog, why_incomparable
from lookalike.lifecycle.validation import Anomaly, ExportValidator, shrinkage
from lookalike.models.model_set import ModelOutputs
from lookalike.tracking.registry import Registry


def validated_baseline(
    catalog: Catalog,
    config: Config,
    predict: Callable[[Champion, Sequence[Photo]], ModelOutputs],
    is_refresh: bool,
    allow_shrink: bool,
    accept_export: bool,
    is_whole_export: bool = True,
) -> Champion | None:
    """The last good champion, if it is of this catalog. Raises if the export looks broken."""
    registry = Registry(config.name)
    current = registry.current()
    if current is None or current.from_sample or catalog.is_sample:
        is_same_sample = is_refresh and current and current.source == catalog.source
        return last_good(registry) if is_same_sample else None
    max_shrink = 1 if allow_shrink or accept_export else config.gate.max_shrink
    if (champion := last_good(registry)) is None:
        _stop_for(list(shrinkage(current.products, catalog, max_shrink)))
        return None

    old = champion.provenance.catalog
    anomalies: list[Anomaly] = []
    obstacle = why_incomparable(old, catalog, is_refresh)
    if old.source == catalog.source or is_same_catalog(old, catalog, is_refresh):
        anomalies += shrinkage(len(old.products), catalog, max_shrink)
        if not accept_export and (is_refresh or not obstacle):
            run_models = partial(predict, champion)
            validator = ExportValidator(
                champion, catalog, config, run_models, allow_shrink, is_whole_export
            )
            anomalies += validator.anomalies()
    _stop_for(anomalies)
    return None if obstacle else champion


def _stop_for(anomalies: Sequence[Anomaly]) -> None:
    if anomalies:
        raise RefusedError(
            "The export looks broken, so the champion stays as it is."
            + "".join(f"\n  {anomaly}" for anomaly in anomalies)
            + "\nIf it is right, run once with --accept-export."
        )
