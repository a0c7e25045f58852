"""What a run is to do, and why."""

from typing import Literal, Self

from lookalike.refreshing.incumbent import Incumbent
from lookalike.stored import Stored
from lookalike.tracking.registry import Version


class Plan(Stored):
    """Steps that the plan doesn't need run empty, since a cluster's graph is fixed."""

    action: Literal["nothing", "update", "retrain"]
    reasons: list[str]
    champion: Version | None = None
    comparable: bool = False  # Whether the gate can score the champion on this catalog.
    obstacle: str | None = None  # Why not, where that needs a person to decide.
    held_by: Version | None = None  # Models like those that retraining would give, set aside.

    @property
    def retrains(self) -> bool:
        return self.action == "retrain"

    def changed(self, action: str, *reasons: str, **others: object) -> Self:
        return self.model_copy(
            update={"action": action, "reasons": [*self.reasons, *reasons], **others}
        )

    def incumbent(self) -> Incumbent:
        assert self.champion
        return Incumbent(self.champion)

    def __str__(self) -> str:
        doing = {"nothing": "Nothing to do", "update": "Updating the index", "retrain": "Training"}
        return f"{doing[self.action]}: {'; '.join(self.reasons)}"
