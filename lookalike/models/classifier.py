"""The members, and the way to one answer from them."""

from collections.abc import Callable, Sequence

import numpy as np

from lookalike.embedding.encoder import Features
from lookalike.errors import LookalikeError, suggest
from lookalike.models.heads import Head, head_scores, softmax
from lookalike.models.member import Member, best
from lookalike.storage.stored import Array, Stored

# For some of the rows, features that may have been put off until they were needed.
SecondStage = Callable[[Array], Features]


class Combiner(Stored):
    """Of some members' probabilities: a head, a product of their `weights`, or else the average."""

    name: str
    voters: list[int]
    head: Head | None = None
    weights: Array | None = None
    temperature: float = 1.0

    def scores(self, votes: Sequence[Array]) -> Array:
        if self.weights is not None:
            return np.tensordot(self.weights, np.log(np.array(votes) + 1e-30), 1)
        if self.head is None:
            return np.log(np.mean(votes, axis=0) + 1e-30)
        return head_scores(self.head, np.hstack(votes))


class Cascade(Stored):
    """A member that answers alone where its confidence is at least `threshold`.

    With `refers_outliers`, it never does for a photo that is unlike the catalog.
    """

    member: int
    threshold: float
    refers_outliers: bool = False

    def doubts(self, probabilities: Array, in_distribution: Array) -> Array:
        is_referred = ~in_distribution & self.refers_outliers
        return (probabilities.max(axis=1) < self.threshold) | is_referred


class Classifier(Stored):
    classes: list[str]
    members: list[Member]
    combiner: Combiner
    unsure_below: float
    cascade: Cascade | None = None

    @property
    def voters(self) -> list[Member]:
        return [self.members[position] for position in self.combiner.voters]

    @property
    def first_stage(self) -> list[Member]:
        """The members that every photo goes through."""
        return [self.members[self.cascade.member]] if self.cascade else self.voters

    def member(self, name: str) -> Member:
        members = {member.name: member for member in self.members}
        if name not in members:
            raise LookalikeError(f"The release has no member {name!r}. {suggest(name, members)}")
        return members[name]

    def select(self, members: str | Sequence[str]) -> list[Member]:
        """`all`, the `best`, or a list of names."""
        if isinstance(members, str):
            return self.members if members == "all" else [best(self.members)]
        return list(map(self.member, members))

    def probabilities(
        self, features: Features, in_distribution: Array, second_stage: SecondStage
    ) -> Array:
        if not self.cascade:
            return self.vote(features, {})
        answers = self.members[self.cascade.member].probabilities(features)
        if len(doubted := np.flatnonzero(self.cascade.doubts(answers, in_distribution))):
            answers[doubted] = self.vote(
                second_stage(doubted), {self.cascade.member: answers[doubted]}
            )
        return answers

    def vote(self, features: Features, cast: dict[int, Array]) -> Array:
        """`cast` has the probabilities that are known already, by member."""
        votes = [
            cast[voter] if voter in cast else self.members[voter].probabilities(features)
            for voter in self.combiner.voters
        ]
        return softmax(self.combiner.scores(votes) / self.combiner.temperature)
