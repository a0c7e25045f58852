"""The members, and the way to one answer from them."""

from collections.abc import Sequence

import numpy as np

from lookalike.errors import LookalikeError, suggest
from lookalike.features.encoder import Encoder, Features, distinct
from lookalike.heads.scoring import Head, head_scores, softmax
from lookalike.models.member import Member, best
from lookalike.stored import Array, Stored


class Combiner(Stored):
    """A head over some members' probabilities or, without one, their average."""

    name: str
    voters: list[int]
    head: Head | None = None
    temperature: float = 1.0

    def scores(self, votes: Sequence[Array]) -> Array:
        if self.head is None:
            return np.log(np.mean(votes, axis=0) + 1e-30)
        return head_scores(self.head, np.hstack(votes))


class Ensemble(Stored):
    classes: list[str]
    members: list[Member]
    combiner: Combiner
    unsure_below: float

    @property
    def voters(self) -> list[Member]:
        return [self.members[position] for position in self.combiner.voters]

    @property
    def voting_encoders(self) -> list[Encoder]:
        return distinct(member.encoder for member in self.voters)

    def member(self, name: str) -> Member:
        members = {member.name: member for member in self.members}
        if name not in members:
            raise LookalikeError(f"The release has no member {name!r}. {suggest(name, members)}")
        return members[name]

    def encoders_of(self, members: str | Sequence[str]) -> list[Encoder]:
        """Of `all`, of the `best`, or of a list of names."""
        if isinstance(members, str):
            chosen = self.members if members == "all" else [best(self.members)]
        else:
            chosen = list(map(self.member, members))
        return distinct(member.encoder for member in chosen)

    def probabilities(self, features: Features) -> Array:
        votes = [member.probabilities(features) for member in self.voters]
        return softmax(self.combiner.scores(votes) / self.combiner.temperature)
