from typing import Annotated

from zenml import step

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.models.ensemble import Ensemble
from lookalike.models.member import HeldOut, Member
from lookalike.models.selection import choose_ensemble
from lookalike.progress import say
from lookalike.spreadsheet import write_csv
from materializers.stored import StoredMaterializer
from steps.context import tracked


@step(output_materializers=StoredMaterializer)
def fit_ensemble(
    members: list[Member], held_out: list[HeldOut], catalog: Catalog, config: Config
) -> Annotated[Ensemble, "ensemble"]:
    """Pick the best member or combination of members, and calibrate it."""
    with tracked(config) as run:
        ensemble, candidates = choose_ensemble(
            members, held_out, catalog, config.ensemble, config.seed
        )
        run.log_parameters({"winner": ensemble.combiner.name})
        rows = [
            {"candidate": c.combiner.name, "accuracy": c.accuracy, "loss": c.loss}
            for c in candidates
        ]
        with run.artifacts() as folder:
            write_csv(folder / "candidates.csv", ["candidate", "accuracy", "loss"], rows)
    if candidates:
        scores = ", ".join(f"{c.combiner.name} {c.accuracy:.1%}" for c in candidates)
        say(f"Chose {ensemble.combiner.name}, by held-out accuracy: {scores}")
    return ensemble
