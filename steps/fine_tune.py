from typing import Annotated

from zenml import step

from lookalike.catalog.catalog import Catalog
from lookalike.config import Config, MemberConfig
from lookalike.embedding.encoder import Encoders
from lookalike.embedding.extraction import embed_photos
from lookalike.evaluation.held_out import held_out_metrics
from lookalike.lifecycle.plan import Plan
from lookalike.models.member import HeldOut, Member
from lookalike.progress import say
from lookalike.training.members import fit_member
from steps.context import feature_cache, fetcher, tracked


@step
def fine_tune(
    catalog: Catalog, encoders: Encoders, plan: Plan, member: MemberConfig, config: Config
) -> tuple[Annotated[Member | None, "member"], Annotated[HeldOut | None, "held_out"]]:
    """Tune and train one member, as a child run with its trials under it."""
    if not plan.retrains:
        return None, None
    say(f"Training {member.name}")
    with tracked(config) as parent, parent.child(member.name) as run:
        run.log_parameters(member.model_dump())
        encoder = encoders.by_member[member.name]
        sample, cache = catalog.sample(config.scale.sample), feature_cache()
        fitted = fit_member(member, encoder, sample, cache, fetcher(config), config.seed)
        # A network that was just trained has yet to see the products outside the sample.
        embed_photos(catalog.photos(), [fitted.member.encoder], cache, fetcher(config))
        run.log_parameters({"tuned": fitted.settings})
        run.log_metrics(held_out_metrics(fitted.held_out, sample.training()))
        if fitted.history:
            from lookalike.evaluation.plots import plot_learning_curves  # Slow to import.

            for number, epoch in enumerate(fitted.history, start=1):
                run.log_metrics(epoch, step=number)
            with run.artifacts() as folder:
                plot_learning_curves(fitted.history, folder / "learning_curves.png")
        for number, trial in enumerate(fitted.trials):
            with run.child(f"{member.name} trial {number}") as trial_run:
                trial_run.log_parameters(trial.settings)
                trial_run.log_metrics(trial.metrics)
    return fitted.member, fitted.held_out
