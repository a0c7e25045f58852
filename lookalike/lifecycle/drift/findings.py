"""What a check found."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Findings:
    """An alarm calls for retraining. A note is for a person: what wasn't checked, or seems odd."""

    alarms: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
