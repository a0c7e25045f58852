"""Answering a photo of an outfit: each garment is searched for among products of its kind."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from lookalike.catalog.products import LABEL
from lookalike.catalog.sources.disk import as_text
from lookalike.embedding.encoder import views
from lookalike.errors import LookalikeError, PhotoError
from lookalike.models.boxes import WHOLE, area
from lookalike.models.garments import Choice, kinds_by_class
from lookalike.models.model_set import ModelOutputs
from lookalike.models.proposals import Proposals, propose
from lookalike.photos.crops import framed
from lookalike.release.answers import Failure, Garment, Options, Outfit
from lookalike.release.contents import Release
from lookalike.release.engine import Engine
from lookalike.release.query import Query
from lookalike.storage.stored import Array

MARGIN = 0.08
# A lone product that fills this much of a photo is searched for by the whole photo.
MIN_PRODUCT_AREA = 0.1
# Of a garment's own probabilities, beside its wearer's: a crop of jeans says little of who it is.
OWN_EVIDENCE = 0.5

# A garment's box, its kind, the confidence in that, and the models' outputs for it.
Found = tuple[Array, int | None, float, ModelOutputs]


class OutfitSearch:
    def __init__(self, release: Release, engine: Engine) -> None:
        if release.models.garments is None or release.product_kinds is None:
            raise LookalikeError(
                "This release has no garment detector, so it can't search by outfit. "
                "Train with `outfits: true`, as the default config does."
            )
        self._release, self._engine = release, engine
        self._finder, self._kinds = release.models.garments, release.product_kinds
        self._is_sold = np.bincount(self._kinds, minlength=self._finder.no_kind + 1)[:-1] > 0

    def answer(self, query: Query, options: Options, mask: Array | None) -> Outfit | Failure:
        name, encoders = as_text(query.name), self._release.models.encoders()
        allowed = self._release.search_params(options, mask).mask
        try:
            with framed(query.read(), query.box, query.budget) as (image, frame):
                detector = self._finder.detector
                scene = frame.crop(image, WHOLE, side=detector.size)
                detections = self._engine.detect(detector, scene)
                proposals = propose(detections, self._finder.kinds, self._is_sold)
                boxes = (proposals.context, *proposals.boxes)
                crops = [views(frame.crop(image, box, MARGIN), encoders) for box in boxes]
                del image, scene
        except PhotoError as error:
            return Failure(photo=name, error=error.message)

        words = [self._engine.words(query.text) if query.text else None]
        garments = []
        for box, kind, confidence, outputs in self._found(proposals, self._engine.outputs(crops)):
            own = allowed
            if kind is not None:
                own = (self._kinds == kind) & (True if allowed is None else allowed)
            [found] = self._release.search([name], outputs, options.unfiltered(), own, words)
            garment = Garment(
                box=frame.in_pixels(box),
                label=found.label or (None if kind is None else self._finder.kinds[kind].name),
                confidence=round(confidence * (found.confidence or 1), 4),
                results=found.results,
            )
            garments.append(garment)
        return Outfit(photo=name, garments=garments)

    def _found(self, proposals: Proposals, outputs: ModelOutputs) -> Iterator[Found]:
        """The largest first. The first row of `outputs` is the context's."""
        context, crops = outputs.rows(slice(1)), outputs.rows(slice(1, None))
        assert crops.aligned is not None
        chosen = self._finder.choose(proposals, crops.aligned)
        if proposals.person is None:
            boxes = proposals.boxes[[choice.proposal for choice in chosen]]
            if len(chosen) < 2 and (area(boxes) > MIN_PRODUCT_AREA).all() and self._sells(context):
                yield _around(proposals.boxes), None, 1, context
                return
        for choice in sorted(chosen, key=lambda choice: -area(proposals.boxes[choice.proposal])):
            if self._is_sold[choice.kind]:
                own = crops.rows(np.array([choice.proposal]))
                informed = self._informed(
                    own, choice, None if proposals.person is None else context
                )
                yield proposals.boxes[choice.proposal], choice.kind, choice.confidence, informed

    def _sells(self, photo: ModelOutputs) -> bool:
        """A shop may sell things of no kind, such as perfume."""
        assert photo.aligned is not None
        kind = int(self._finder.kind_logits(photo.aligned).argmax())
        is_sold = kind == self._finder.no_kind or self._is_sold[kind]
        return bool(photo.in_distribution[0] and is_sold)

    def _informed(
        self, crop: ModelOutputs, choice: Choice, wearer: ModelOutputs | None
    ) -> ModelOutputs:
        """With a label that is of its kind, and with its wearer's value in the wearer's column."""
        probabilities = dict(crop.probabilities)
        if LABEL in probabilities:
            fractions = self._kinds_by_class[:, choice.kind]
            is_of_kind = fractions >= fractions.max() / 2
            probabilities[LABEL] = _normalised((probabilities[LABEL] + 1e-12) * is_of_kind)
        if wearer and (column := self._finder.wearer_column):
            both = probabilities[column] ** OWN_EVIDENCE * wearer.probabilities[column]
            probabilities[column] = _normalised(both + 1e-12)
        return crop._replace(probabilities=probabilities)

    @cached_property
    def _kinds_by_class(self) -> Array:
        labels, classes = self._release.ranking.labels, len(self._release.models.values[LABEL])
        return kinds_by_class(self._kinds, labels, self._finder.no_kind + 1, classes)


def _around(boxes: Array) -> Array:
    return np.r_[boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)] if len(boxes) else WHOLE


def _normalised(weights: Array) -> Array:
    return weights / weights.sum(axis=1, keepdims=True)
