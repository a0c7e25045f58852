"""All that a release has learned. A refresh keeps it, and changes only the products."""

from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from lookalike.catalog.products import LABEL
from lookalike.embedding.encoder import Encoder, Features, distinct, some_rows, without
from lookalike.models.classifier import Classifier, SecondStage
from lookalike.models.outliers import OutlierDetector
from lookalike.models.spaces import SearchSpace
from lookalike.models.tagger import AttributeTagger
from lookalike.storage.stored import Array, Stored


class ModelOutputs(NamedTuple):
    """What the models make of some photos. Probabilities go by column, the label's under LABEL."""

    probabilities: dict[str, Array]
    in_distribution: Array
    embeddings: Array

    def rows(self, rows: Array | slice) -> Self:
        probabilities = {column: part[rows] for column, part in self.probabilities.items()}
        return type(self)(probabilities, self.in_distribution[rows], self.embeddings[rows])


class ModelSet(Stored):
    """`id` is the same in every release that has these models.

    A cheap backbone tells outliers less well, so a cascade's second stage has a detector too.
    """

    id: str
    classifier: Classifier
    tagger: AttributeTagger
    outliers: OutlierDetector
    second_stage_outliers: OutlierDetector | None = None
    space: SearchSpace

    @cached_property
    def values(self) -> dict[str, list[str]]:
        return learned_values(self.classifier, self.tagger)

    def networks(self) -> list[Encoder]:
        """The encoders whose graphs a release holds."""
        return distinct(member.encoder for member in self.classifier.members)

    def encoders(self) -> list[Encoder]:
        return list(chain(*self.stages(searching=True)))

    def stages(self, searching: bool) -> tuple[list[Encoder], list[Encoder]]:
        """The encoders that every query goes through, and those of the cascade's second stage."""
        tagging = [member.encoder for member in self.classifier.first_stage]
        tagging += self.tagger.landmarks.concat.encoders
        first = distinct([*tagging, *(self.space.encoders if searching else [])])
        return first, without(distinct(m.encoder for m in self.classifier.voters), first)

    def predict(
        self, features: Features, searching: bool = True, second_stage: SecondStage | None = None
    ) -> ModelOutputs:
        in_distribution = self.outliers.in_distribution(features)

        def doubted(rows: Array) -> Features:
            theirs = some_rows(features, rows) | (second_stage(rows) if second_stage else {})
            if self.second_stage_outliers:
                in_distribution[rows] &= self.second_stage_outliers.in_distribution(theirs)
            return theirs

        label = {}
        if self.classifier.classes:
            label[LABEL] = self.classifier.probabilities(features, doubted)
        embeddings = (
            self.space.embedder(features) if searching else np.empty((len(in_distribution), 0))
        )
        return ModelOutputs(
            label | self.tagger.probabilities(features), in_distribution, embeddings
        )


def learned_values(classifier: Classifier, tagger: AttributeTagger) -> dict[str, list[str]]:
    label = {LABEL: classifier.classes} if classifier.classes else {}
    return label | {attribute.column: attribute.values for attribute in tagger.attributes}
