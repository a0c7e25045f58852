"""The members, and the way to one answer from them."""

from collections.abc import Callable, Sequence

import numpy as np

from lookalike.errors import LookalikeError, suggest
from lookalike.features.encoder import Encoder, Features, distinct
from lookalike.heads.scoring import Head, head_scores, softmax
from lookalike.models.member import Member, best
from lookalike.stored import Array, Stored

# For some of the rows, features that may have been put off until they were needed.
CloserLook = Callable[[Array], Features]


class Combiner(Stored):
    """Of some members' probabilities: a head, a product of their `powers`, or else the average."""

    name: str
    voters: list[int]
    head: Head | None = None
    powers: Array | None = None
    temperature: float = 1.0

    def scores(self, votes: Sequence[Array]) -> Array:
        if self.powers is not None:
            return np.tensordot(self.powers, np.log(np.array(votes) + 1e-30), 1)
        if self.head is None:
            return np.log(np.mean(votes, axis=0) + 1e-30)
        return head_scores(self.head, np.hstack(votes))


class Shortcut(Stored):
    """A member that answers alone where its confidence is at least `sure_from`."""

    member: int
    sure_from: float

    def doubts(self, probabilities: Array) -> Array:
        return probabilities.max(axis=1) < self.sure_from


class Ensemble(Stored):
    classes: list[str]
    members: list[Member]
    combiner: Combiner
    unsure_below: float
    shortcut: Shortcut | None = None

    @property
    def voters(self) -> list[Member]:
        return [self.members[position] for position in self.combiner.voters]

    @property
    def voting_encoders(self) -> list[Encoder]:
        return distinct(member.encoder for member in self.voters)

    @property
    def first_encoders(self) -> list[Encoder]:
        """Those that every photo goes through."""
        return (
            [self.members[self.shortcut.member].encoder] if self.shortcut else self.voting_encoders
        )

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

    def probabilities(self, features: Features, closer_look: CloserLook) -> Array:
        if not self.shortcut:
            return self.vote(features, {})
        answers = self.members[self.shortcut.member].probabilities(features)
        if len(doubted := np.flatnonzero(self.shortcut.doubts(answers))):
            answers[doubted] = self.vote(
                closer_look(doubted), {self.shortcut.member: answers[doubted]}
            )
        return answers

    def vote(self, features: Features, cast: dict[int, Array]) -> Array:
        """`cast` has the probabilities that are known already, by member."""
        votes = [
            cast[voter] if voter in cast else self.members[voter].probabilities(features)
            for voter in self.combiner.voters
        ]
        return softmax(self.combiner.scores(votes) / self.combiner.temperature)
