"""The stages that both pipelines are made of. What passes between them are ZenML's artifacts."""

from typing import Any

from zenml.config.retry_config import StepRetryConfig

from lookalike.config import Config
from pipelines.placement import requesting
from steps.build_index import build_index
from steps.conclude import conclude
from steps.deploy import deploy
from steps.evaluate import evaluate
from steps.fine_tune import fine_tune
from steps.fit_attributes import fit_attributes
from steps.fit_ensemble import fit_ensemble
from steps.fit_search import fit_search
from steps.prepare import prepare
from steps.preprocess import preprocess
from steps.register import register

Artifact = Any


def embed(catalog: Artifact, plan: Artifact, config: Config) -> tuple[Artifact, list[str]]:
    """The encoders, and the steps that fill the cache with their features."""
    encoders, scale = prepare(catalog, plan, config), config.scale
    retry = (
        StepRetryConfig(max_retries=scale.retries, delay=2, backoff=5) if scale.retries else None
    )
    step = preprocess.with_options(settings=requesting(scale.embedding), retry=retry)
    ids = (
        [f"preprocess_{n + 1}" for n in range(scale.shards)] if scale.shards > 1 else ["preprocess"]
    )
    for shard, id in enumerate(ids):
        step(encoders, shard, config, id=id)
    return encoders, ids


def learn(
    catalog: Artifact, encoders: Artifact, plan: Artifact, config: Config, after: list[str]
) -> Artifact:
    step = fine_tune.with_options(settings=requesting(config.scale.members))
    trained = [
        step(catalog, encoders, plan, member, config, id=f"fine_tune_{member.name}", after=after)
        for member in config.members
    ]
    members, held_out = map(list, zip(*trained, strict=True))
    ensemble = fit_ensemble(members, held_out, catalog, config)
    tagger = fit_attributes(catalog, ensemble, plan, config)
    return fit_search(catalog, ensemble, tagger, config)


def ship(
    catalog: Artifact,
    encoders: Artifact,
    models: Artifact,
    plan: Artifact,
    config: Config,
    accept_export: bool,
) -> None:
    release, origin = build_index(catalog, models, plan, config)
    evaluate(release, origin, plan, config)
    version = register(release, origin, config, after="evaluate")
    outcome = deploy(version, release, origin, plan, config, accept_export)
    conclude(outcome, catalog, encoders, config)
