"""All that a release has learned. A refresh keeps it, and changes only the products."""

from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from lookalike.catalog.products import LABEL
from lookalike.embedding.encoder import Encoder, Features, distinct, some_rows, without
from lookalike.models.classifier import Classifier, SecondStage
from lookalike.models.garments import GarmentFinder
from lookalike.models.heads import ZeroShotHead, aligned
from lookalike.models.outliers import OutlierDetector
from lookalike.models.spaces import AlignedSpace, SearchSpace
from lookalike.models.tagger import AttributeTagger
from lookalike.storage.stored import Array, Stored


class ModelOutputs(NamedTuple):
    """What the models make of some photos. Probabilities go by column, the label's under LABEL."""

    probabilities: dict[str, Array]
    in_distribution: Array
    embeddings: Array
    aligned: Array | None = None

    def rows(self, rows: Array | slice) -> Self:
        probabilities = {column: part[rows] for column, part in self.probabilities.items()}
        aligned = None if self.aligned is None else self.aligned[rows]
        return type(self)(probabilities, self.in_distribution[rows], self.embeddings[rows], aligned)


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
    aligned_space: AlignedSpace | None = None
    garments: GarmentFinder | None = None

    @cached_property
    def values(self) -> dict[str, list[str]]:
        return learned_values(self.classifier, self.tagger)

    @property
    def zero_shot_columns(self) -> list[str]:
        """Those that the catalog has no values for, so that predictions fill their cells."""
        has_named_classes = any(isinstance(m.head, ZeroShotHead) for m in self.classifier.voters)
        return [LABEL] * has_named_classes + [a.column for a in self.tagger.zero_shot]

    @property
    def learned_columns(self) -> list[str]:
        return [column for column in self.values if column not in self.zero_shot_columns]

    def backbones(self) -> list[Encoder]:
        return distinct(member.encoder for member in self.classifier.members)

    def networks(self) -> list[Encoder]:
        """The encoders whose graphs a release holds."""
        text = [self.aligned_space.text] if self.aligned_space else []
        return [*self.backbones(), *text, *([self.garments.detector] if self.garments else [])]

    def encoders(self) -> list[Encoder]:
        """Those that a photo may go through."""
        return list(chain(*self.stages(searching=True)))

    def stages(self, searching: bool) -> tuple[list[Encoder], list[Encoder]]:
        """The encoders that every query goes through, and those of the cascade's second stage."""
        first = [member.encoder for member in self.classifier.first_stage]
        first += [*self.tagger.encoders, *self.outliers.encoders]
        if searching:
            first += [
                *self.space.encoders,
                *([self.aligned_space.image] if self.aligned_space else []),
            ]
        second = [member.encoder for member in self.classifier.voters]
        second += self.second_stage_outliers.encoders if self.second_stage_outliers else []
        return distinct(first), without(distinct(second), first)

    def predict(
        self, features: Features, searching: bool = True, second_stage: SecondStage | None = None
    ) -> ModelOutputs:
        in_distribution, cascade = self.outliers.in_distribution(features), self.classifier.cascade

        def doubted(rows: Array) -> Features:
            theirs = some_rows(features, rows) | (second_stage(rows) if second_stage else {})
            if cascade and self.second_stage_outliers:
                in_distribution[rows] |= cascade.refers_outliers
                in_distribution[rows] &= self.second_stage_outliers.in_distribution(theirs)
            return theirs

        probabilities, labels = {}, np.zeros(len(in_distribution), int)
        if self.classifier.classes:
            probabilities[LABEL] = self.classifier.probabilities(features, in_distribution, doubted)
            labels = probabilities[LABEL].argmax(axis=1)
        probabilities |= self.tagger.probabilities(features, labels)
        if not searching:
            return ModelOutputs(probabilities, in_distribution, np.empty((len(labels), 0)))
        image = self.aligned_space and self.aligned_space.image
        points = aligned(features[image.key], image.aligned_width) if image else None
        return ModelOutputs(probabilities, in_distribution, self.space.embedder(features), points)

    def applicable(self, probabilities: dict[str, Array]) -> dict[str, Array]:
        """With zeros for an attribute that the likeliest class never has."""
        return probabilities | {
            a.column: probabilities[a.column] * a.classes[probabilities[LABEL].argmax(axis=1), None]
            for a in self.tagger.all
            if a.classes is not None
        }


def learned_values(classifier: Classifier, tagger: AttributeTagger) -> dict[str, list[str]]:
    label = {LABEL: classifier.classes} if classifier.classes else {}
    return label | {attribute.column: attribute.values for attribute in tagger.all}
