"""What a run is to do, and why."""

from typing import Literal, Self

from lookalike.config import Config
from lookalike.storage.stored import Stored
from lookalike.tracking.registry import Version

Action = Literal["nothing", "update", "retrain"]
UPDATE_SAMPLE = 15_000


class Plan(Stored):
    """Steps that the plan doesn't need run empty, since a cluster's graph is fixed."""

    action: Action
    reasons: list[str]
    champion: Version | None = None
    baseline: Version | None = None  # The last champion that opens, if it is of this catalog.
    held_by: Version | None = None  # Models like those that retraining would give, set aside.
    from_changes: bool = False

    @property
    def retrains(self) -> bool:
        return self.action == "retrain"

    def sample_size(self, config: Config) -> int:
        """An update keeps the models, so a smaller sample shows that its index is sound."""
        return config.scale.sample if self.retrains else min(config.scale.sample, UPDATE_SAMPLE)

    def changed(self, action: Action, *reasons: str, **others: object) -> Self:
        update = {"action": action, "reasons": [*self.reasons, *reasons], **others}
        return self.model_copy(update=update)

    def __str__(self) -> str:
        doing = {"nothing": "Nothing to do", "update": "Updating the index", "retrain": "Training"}
        return f"{doing[self.action]}: {'; '.join(self.reasons)}"
