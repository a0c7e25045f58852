"""The stages that both pipelines are made of. What passes between them are ZenML's artifacts."""

from typing import Any

from lookalike.config import Config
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
    encoders = prepare(catalog, plan, config)
    preprocess(catalog, encoders, config)
    return encoders, ["preprocess"]


def learn(
    catalog: Artifact, encoders: Artifact, plan: Artifact, config: Config, after: list[str]
) -> Artifact:
    trained = [
        fine_tune(
            catalog, encoders, plan, member, config, id=f"fine_tune_{member.name}", after=after
        )
        for member in config.members
    ]
    members, held_out = map(list, zip(*trained, strict=True))
    ensemble = fit_ensemble(members, held_out, catalog, config)
    tagger = fit_attributes(catalog, ensemble, config)
    return fit_search(catalog, ensemble, tagger, config)


def ship(
    catalog: Artifact, encoders: Artifact, models: Artifact, plan: Artifact, config: Config
) -> None:
    release, origin = build_index(catalog, models, plan, config)
    evaluate(release, origin, plan, config)
    version = register(release, origin, config, after="evaluate")
    outcome = deploy(version, release, catalog, plan, config)
    conclude(outcome, catalog, encoders, config)
