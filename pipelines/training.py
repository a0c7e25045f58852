"""From a catalog to a registered release."""

from typing import Any

from zenml import pipeline
from zenml.enums import ExecutionMode

from lookalike.config import parse_config
from steps.build_index import build_index
from steps.deploy import deploy
from steps.evaluate import evaluate
from steps.fine_tune import fine_tune
from steps.fit_attributes import fit_attributes
from steps.fit_ensemble import fit_ensemble
from steps.fit_search import fit_search
from steps.ingest import ingest
from steps.preprocess import preprocess
from steps.register import register


# ZenML's step cache can't see a changed photo or library. The feature cache saves the slow work.
@pipeline(enable_cache=False, execution_mode=ExecutionMode.FAIL_FAST)
def training(config: dict[str, Any]) -> None:
    settings = parse_config(config)
    catalog = ingest(settings)
    encoders = preprocess(catalog, settings)
    trained = [
        fine_tune(catalog, encoders, member, settings, id=f"fine_tune_{member.name}")
        for member in settings.members
    ]
    members, held_out = map(list, zip(*trained, strict=True))
    ensemble = fit_ensemble(members, held_out, catalog, settings)
    tagger = fit_attributes(catalog, ensemble, settings)
    models = fit_search(catalog, ensemble, tagger, settings)
    release = build_index(catalog, models, settings)
    evaluate(catalog, release, settings)
    version = register(catalog, release, settings, after="evaluate")
    deploy(version, settings)
