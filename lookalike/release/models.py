"""All that a release has learned. A refresh keeps it, and changes only the products."""

from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from lookalike.attributes.tagger import Tagger
from lookalike.catalog.products import LABEL
from lookalike.features.encoder import Encoder, Features, distinct, some_rows, without
from lookalike.models.ensemble import CloserLook, Ensemble
from lookalike.search.space import SearchSpace
from lookalike.stored import Array, Stored


class Seen(NamedTuple):
    """What the models make of some photos. Probabilities go by column, the label's under LABEL."""

    probabilities: dict[str, Array]
    familiar: Array
    looks: Array

    def rows(self, rows: Array | slice) -> Self:
        probabilities = {column: part[rows] for column, part in self.probabilities.items()}
        return type(self)(probabilities, self.familiar[rows], self.looks[rows])


class Models(Stored):
    """`id` is the same in every release that has these models."""

    id: str
    ensemble: Ensemble
    tagger: Tagger
    space: SearchSpace

    @cached_property
    def values(self) -> dict[str, list[str]]:
        return learned_values(self.ensemble, self.tagger)

    def encoders(self) -> list[Encoder]:
        return list(chain(*self.stages(searching=True)))

    def stages(self, searching: bool) -> tuple[list[Encoder], list[Encoder]]:
        """The encoders that every query goes through, and those for a closer look."""
        tagging = [*self.ensemble.first_encoders, *self.tagger.joined.encoders]
        first = distinct([*tagging, *(self.space.encoders if searching else [])])
        return first, without(self.ensemble.voting_encoders, first)

    def see(
        self, features: Features, searching: bool = True, closer_look: CloserLook | None = None
    ) -> Seen:
        attributes, familiar = self.tagger.tags(features)

        def look_closer(rows: Array) -> Features:
            theirs = some_rows(features, rows) | (closer_look(rows) if closer_look else {})
            if self.tagger.closer:
                familiar[rows] &= self.tagger.closer.tags(theirs).familiar
            return theirs

        label = {}
        if self.ensemble.classes:
            label[LABEL] = self.ensemble.probabilities(features, look_closer)
        looks = self.space.look(features) if searching else np.empty((len(familiar), 0))
        return Seen(label | attributes, familiar, looks)


def learned_values(ensemble: Ensemble, tagger: Tagger) -> dict[str, list[str]]:
    label = {LABEL: ensemble.classes} if ensemble.classes else {}
    return label | {attribute.column: attribute.values for attribute in tagger.attributes}
