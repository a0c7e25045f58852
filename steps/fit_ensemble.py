from typing import Annotated

from zenml import step

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import LABEL
from lookalike.config import Config
from lookalike.evaluation.held_out import held_out_metrics
from lookalike.evaluation.wrong_labels import report_wrong_labels
from lookalike.models.classifier import Classifier
from lookalike.models.member import HeldOut, Member
from lookalike.progress import say
from lookalike.storage.spreadsheet import write_csv
from lookalike.training.attribute_selection import zero_shot_columns
from lookalike.training.ensemble import OutOfFold, assemble, judge_candidates
from lookalike.training.subsets import score_subsets
from lookalike.training.zero_shot import with_named_classes
from steps.context import feature_cache, tracked


@step
def fit_ensemble(
    trained: list[Member | None], held_out: list[HeldOut | None], catalog: Catalog, config: Config
) -> Annotated[Classifier | None, "ensemble"]:
    """Pick the best member or combination of members, and calibrate it."""
    if not (members := list(filter(None, trained))):
        return None
    with tracked(config) as run:
        catalog = catalog.sample(config.scale.sample)
        votes, cache = OutOfFold.gather(list(filter(None, held_out)), catalog), feature_cache()
        candidates = judge_candidates(members, votes, config.ensemble, config.seed, cache.store)
        classifier = assemble(members, votes, candidates, catalog.classes, config.ensemble)
        if named := zero_shot_columns(catalog, config).get(LABEL):
            classifier = with_named_classes(classifier, named.values, catalog, cache)
        run.log_parameters({"winner": classifier.combiner.name})
        if candidates:
            run.log_metrics(held_out_metrics(candidates[0].held_out, catalog.training()))
            rows = [
                {"candidate": c.combiner.name, "accuracy": c.accuracy, "loss": c.loss}
                for c in candidates
            ]
            subsets = score_subsets(members, votes, cache)
            with run.artifacts() as folder:
                write_csv(folder / "candidates.csv", list(rows[0]), rows)
                write_csv(folder / "subsets.csv", list(subsets[0]), subsets)
                doubted = report_wrong_labels(candidates[0].held_out, catalog, cache, folder)
            run.log_metrics({"labels_that_look_wrong": doubted})
            table = run.address_of("wrong_labels.csv")
    if candidates:
        scores = ", ".join(f"{c.combiner.name} {c.accuracy:.1%}" for c in candidates)
        say(f"Chose {classifier.combiner.name}, by held-out accuracy: {scores}")
        if doubted:
            say(f"Labels that look wrong: {doubted:,}, in {table} and .jpg")
    return classifier
