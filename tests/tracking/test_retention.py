from lookalike.config.operations import KeepConfig
from lookalike.tracking.connection import connect
from lookalike.tracking.registry import Registry
from lookalike.tracking.retention import versions_to_keep
from lookalike.tracking.runs import Run


def test_nightly_updates_leave_the_earlier_models_to_roll_back_to():
    run = Run.of_pipeline("nightly", "nightly", "nightly")
    registry = Registry("nightly")
    for models in "aaabbbbbb":
        registry.promote(registry.add(run.id, "model", {"products": 1, "models": models}))
    connect().set_registered_model_alias("nightly", "theirs", "1")
    kept = versions_to_keep(registry, KeepConfig(champions=2))
    assert kept == {9, 8, 3, 1}
    for version in registry.versions():
        if version.version not in kept:
            registry.delete(version)
    assert [version.version for version in registry.lineage()] == [9, 8, 3, 1]
