"""Which kind of garment a crop or a product is, by the detector and the aligned space together."""

from typing import NamedTuple

import numpy as np

from lookalike.embedding.encoder import Encoder
from lookalike.embedding.vocabulary import GarmentKind
from lookalike.models.boxes import inside, iou
from lookalike.models.heads import LOGIT_SCALE, softmax
from lookalike.models.proposals import Proposals
from lookalike.storage.stored import Array, Stored

MAX_IOU, MIN_PART_INSIDE = 0.7, 0.9
# From which the aligned space alone tells a kind.
MIN_KIND_PROBABILITY = 0.5
# What a product's logit for a kind gains if its whole class is of that kind.
CLASS_BONUS = 5
# A shop sells a kind that has most of a class, or this fraction of its products.
MIN_SOLD_FRACTION = 0.005


class Choice(NamedTuple):
    proposal: int
    kind: int
    confidence: float


class GarmentFinder(Stored):
    """`words` has an aligned vector for each kind's words, and then for things of no kind.

    `wearer_column` is the learned attribute, if any, that says whom a product is for.
    """

    detector: Encoder
    kinds: list[GarmentKind]
    words: Array
    wearer_column: str | None = None
    class_kinds: Array | None = None  # The fraction of each class that looks like each kind.

    @property
    def no_kind(self) -> int:
        return len(self.kinds)

    def kind_logits(self, aligned: Array) -> Array:
        """The last column is for `no_kind`."""
        starts = np.cumsum([0, *(len(kind.words) for kind in self.kinds)])
        return LOGIT_SCALE * np.maximum.reduceat(aligned @ self.words.T, starts, axis=1)

    def product_kinds(self, aligned: Array, labels: Array | None) -> Array:
        """A class speaks for its products, since jeans are often shown with a shirt and shoes.

        `labels` has each product's probabilities of the classes.
        """
        logits = self.kind_logits(aligned)
        if labels is not None and self.class_kinds is not None:
            logits += CLASS_BONUS * self.class_kinds[labels.argmax(axis=1)]
        return logits.argmax(axis=1).astype(np.uint8)

    def sold_kinds(self, kinds: Array, labels: Array | None) -> Array:
        """A whole catalog's kinds, with `no_kind` for the strays."""
        count = self.no_kind + 1
        is_sold = np.bincount(kinds, minlength=count) >= MIN_SOLD_FRACTION * len(kinds)
        if labels is not None:
            is_sold |= kinds_by_class(kinds, labels, count).max(axis=0) > 0.5
        return np.where(is_sold[kinds], kinds, self.no_kind).astype(np.uint8)

    def choose(self, proposals: Proposals, aligned: Array) -> list[Choice]:
        """`aligned` has a row for each proposal's crop. The surest comes first."""
        logits = self.kind_logits(aligned)
        if proposals.person is None:  # The detector calls most things that lie flat a bag.
            probabilities = softmax(logits)[:, :-1]
            strengths = probabilities / MIN_KIND_PROBABILITY
        else:
            probabilities = softmax(2 * np.log(proposals.scores) + logits[:, :-1] / 2)
            agreement = probabilities**0.5 * softmax(logits[:, :-1] / 2) ** 0.25
            thresholds = [kind.threshold for kind in self.kinds]
            strengths = proposals.scores.max(axis=1, keepdims=True) * agreement / thresholds

        chosen: list[Choice] = []
        for place in np.argsort(-strengths, axis=None)[: np.count_nonzero(strengths >= 1)]:
            row, kind = divmod(int(place), len(self.kinds))
            choice = Choice(row, kind, float(probabilities[row, kind]))
            if not any(self._conflict(choice, other, proposals.boxes) for other in chosen):
                chosen.append(choice)
        looks = softmax(logits) > MIN_KIND_PROBABILITY
        return [
            choice
            for rank, choice in enumerate(chosen)
            if not any(self._is_part(choice, c, proposals.boxes, looks) for c in chosen[:rank])
        ]

    def _is_part(self, one: Choice, whole: Choice, boxes: Array, looks: Array) -> bool:
        """Such as a T-shirt's hem: it lies in a surer garment, and looks like that one's kind."""
        lies_within = inside(boxes[one.proposal], boxes[whole.proposal]) > MIN_PART_INSIDE
        is_alike = looks[one.proposal, whole.kind]
        return bool(self.kinds[one.kind].is_clothing and lies_within and is_alike)

    def _conflict(self, one: Choice, other: Choice, boxes: Array) -> bool:
        covered = set(self.kinds[one.kind].covers) & set(self.kinds[other.kind].covers)
        overlap = iou(boxes[one.proposal], boxes[other.proposal])
        return bool(one.kind == other.kind or covered or overlap > MAX_IOU)


def kinds_by_class(kinds: Array, labels: Array, count: int, classes: int = 0) -> Array:
    """For each class, the fraction of its products that each of `count` kinds has."""
    table = np.zeros((max(classes, labels.max() + 1), count), np.float32)
    np.add.at(table, (labels, kinds), 1)
    return table / table.sum(axis=1, keepdims=True).clip(1)
