"""From a catalog to a registered release."""

from typing import Any

from zenml import pipeline

from lookalike.config import Config, parse_config
from lookalike.config.defaults import with_defaults
from pipelines.parameters import record_without_secrets
from pipelines.placement import fit_to_stack, placed, request_for_others
from steps.build_index import build_index
from steps.compare import compare
from steps.conclude import conclude
from steps.deploy import deploy
from steps.evaluate import evaluate
from steps.fine_tune import fine_tune
from steps.fit_attributes import fit_attributes
from steps.fit_ensemble import fit_ensemble
from steps.fit_search import fit_search
from steps.ingest import ingest
from steps.monitor import monitor
from steps.prepare import prepare
from steps.preprocess import preprocess
from steps.register import register


# ZenML's step cache can't see a changed photo or library. The feature cache saves the slow work.
@pipeline(enable_cache=False)
def training(
    config: dict[str, Any], allow_shrink: bool = False, accept_export: bool = False
) -> None:
    add_steps(training_settings(config), allow_shrink, accept_export)


def training_settings(config: dict[str, Any]) -> Config:
    fit_to_stack()
    return parse_config(with_defaults(record_without_secrets(config))).anchored()


def add_steps(
    config: Config,
    allow_shrink: bool = False,
    accept_export: bool = False,
    scheduled: str | None = None,
    changes: str | None = None,
) -> Any:
    """A refresh gives `scheduled`, and perhaps `changes`. Returns the release's artifact."""
    request_for_others((scale := config.scale).others)
    catalog = ingest(config, bool(scheduled), changes)
    plan = compare(catalog, config, allow_shrink, accept_export, scheduled, bool(changes))
    encoders = prepare(catalog, plan, config)
    shards = [f"preprocess_{n + 1}" for n in range(scale.shards)]
    shards = shards if scale.shards > 1 else ["preprocess"]
    for shard, id in enumerate(shards):
        placed(preprocess, scale.embedding, scale.retries)(encoders, shard, config, id=id)

    models = None
    if not changes:
        if scheduled:
            plan = monitor(catalog, plan, config, after=shards)
        tune = placed(fine_tune, scale.members)
        trained = [
            tune(
                catalog, encoders, plan, member, config, id=f"fine_tune_{member.name}", after=shards
            )
            for member in config.members
        ]
        members, held_out = map(list, zip(*trained, strict=True))
        classifier = fit_ensemble(members, held_out, catalog, config)
        tagger = fit_attributes(catalog, classifier, plan, config)
        models = fit_search(catalog, classifier, tagger, encoders, config)

    release, provenance = build_index(catalog, models, plan, config, after=shards)
    evaluate(release, provenance, plan, config)
    version = register(release, provenance, config, after="evaluate")
    outcome = deploy(version, release, provenance, plan, config, accept_export)
    conclude(outcome, catalog, encoders, config)
    return release
