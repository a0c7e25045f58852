"""From the detector's hundreds of boxes to the few that are worth a closer look."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lookalike.embedding.vocabulary import GarmentKind
from lookalike.models.boxes import WHOLE, area, centre, inside, iou, suppress_overlaps
from lookalike.storage.stored import Array

# Each is a pass through the backbones, so this bounds an outfit's time.
MAX_PROPOSALS = 8
MIN_PERSON_SCORE, MIN_OBJECT_SCORE = 0.2, 0.2
# How much of a thing lies in its person's box.
MIN_WORN_INSIDE, MIN_CARRIED_INSIDE = 0.6, 0.2
# A box stands for a kind only if its score for that is this much of its best.
MIN_RELATIVE_SCORE = 0.6
SAME_BOX_IOU, EDGE = 0.85, 0.03


class Proposals(NamedTuple):
    """Boxes are in fractions of the photo's sides, and `scores` has a column for each kind."""

    person: Array | None
    boxes: Array
    scores: Array

    @property
    def context(self) -> Array:
        """The part of the photo that tells of all its garments."""
        return WHOLE if self.person is None else self.person


def propose(detections: Array, kinds: Sequence[GarmentKind], wanted: Array) -> Proposals:
    """`detections` is the detector's output for one photo, and `wanted` flags some kinds."""
    centres, sizes, logits = np.hsplit(detections.astype("f4"), [2, 4])
    boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
    starts = np.cumsum([0, *(len(kind.words) for kind in kinds)])
    by_kind = 1 / (1 + np.exp(-np.maximum.reduceat(logits, starts, axis=1).clip(-30)))
    scores, personhood = by_kind[:, :-1], by_kind[:, -1]
    if people := _people(boxes, personhood, scores.max(axis=1)):
        rows = _worn(boxes, scores, boxes[people], kinds, wanted)
    else:
        rows = _laid_out(boxes, scores.max(axis=1))
    rows = rows[:MAX_PROPOSALS]
    return Proposals(boxes[people[0]] if people else None, boxes[rows], scores[rows])


def _people(boxes: Array, personhood: Array, objectness: Array) -> list[int]:
    """The main one first: the surest, largest and most central."""
    off_centre = np.abs(centre(boxes)[:, 0] - 0.5)
    prominence = personhood * area(boxes) ** 0.5 * (1 - off_centre)
    people = suppress_overlaps(boxes, prominence * (personhood >= MIN_PERSON_SCORE), 0.7)
    if people:
        main = boxes[people[0]]
        surrounds = (inside(main, boxes) > 0.95) & (area(boxes) > 3 * area(main))
        if (objectness[surrounds] > 0.7 * personhood[people[0]]).any():  # A print on a T-shirt.
            return []
    return people


def _worn(
    boxes: Array, scores: Array, people: Array, kinds: Sequence[GarmentKind], wanted: Array
) -> list[int]:
    """The first person's best box of each kind, the surest first."""
    within = inside(boxes[:, None], people)
    # Where people overlap, a thing goes to the one whose middle it is nearer to.
    sideways = np.abs(centre(boxes)[:, None, 0] - centre(people)[:, 0])
    is_theirs = (within - sideways).argmax(axis=1) == 0
    least = np.where([kind.is_carried for kind in kinds], MIN_CARRIED_INSIDE, MIN_WORN_INSIDE)
    eligible = wanted & is_theirs[:, None] & (within[:, :1] > least)
    eligible &= scores >= MIN_RELATIVE_SCORE * scores.max(axis=1, keepdims=True)
    # A second look can only lower a score, and seldom by less than a third.
    strengths = eligible * scores / [1.5 * kind.threshold for kind in kinds]
    rows: list[int] = []
    for kind in np.argsort(-strengths.max(axis=0)):
        row = int(strengths[:, kind].argmax())
        if strengths[row, kind] >= 1 and not (iou(boxes[row], boxes[rows]) > SAME_BOX_IOU).any():
            rows.append(row)
    return [row for row in rows if not _is_sliver(boxes[row], boxes[rows], kinds, scores[row])]


def _is_sliver(box: Array, found: Array, kinds: Sequence[GarmentKind], scores: Array) -> bool:
    """Clothing that is mostly out of the frame, as are the jeans in a shirt's photo."""
    is_cut = box[1] < EDGE or box[3] > 1 - EDGE
    is_clothing = kinds[int(scores.argmax())].is_clothing
    return bool(is_cut and is_clothing and area(box) < 0.4 * area(found).max())


def _laid_out(boxes: Array, objectness: Array) -> list[int]:
    """Things that lie apart, without the ground that they lie on or a product's small parts."""
    eligible = (objectness >= MIN_OBJECT_SCORE) & (area(boxes) < 0.9)
    rows = suppress_overlaps(boxes, objectness * area(boxes) ** 0.25 * eligible, 0.3)
    return [row for row in rows if area(boxes[row]) > 0.05 * area(boxes[rows]).max()]
