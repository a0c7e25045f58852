"""Answering a photo of an outfit: each garment is searched for among products of its kind."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from lookalike.catalog.products import LABEL
from lookalike.catalog.sources.disk import as_text
from lookalike.embedding.encoder import views
from lookalike.errors import LookalikeError, PhotoError
from lookalike.models.boxes import WHOLE, area
from lookalike.models.garments import MIN_KIND_PROBABILITY, Choice, kinds_by_class
from lookalike.models.heads import softmax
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

# A garment's box, its kind, the confidence in that, and the models' outputs for it.
Found = tuple[Array, int | None, float, ModelOutputs]


class OutfitSearch:
    def __init__(self, release: Release, engine: Engine) -> None:
        if release.models.garments is None:
            raise LookalikeError(
                "This release has no garment detector, so it can't search by outfit. "
                "Train with `outfits: true`, as the default config does."
            )
        self._release, self._engine = release, engine
        self._finder, table = release.models.garments, release.products
        labels = release.ranking.labels if LABEL in release.models.values else None
        self._kinds = self._finder.sold_kinds(table.stored("kind")[table.rows], labels)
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
        if _may_be_one_product(proposals, chosen) and self._shows_a_product(context, proposals):
            yield _around(proposals), None, 1, context
            return
        for choice in sorted(chosen, key=lambda choice: -area(proposals.boxes[choice.proposal])):
            if self._is_sold[choice.kind]:
                own = crops.rows(np.array([choice.proposal]))
                informed = self._informed(
                    own, choice, None if proposals.person is None else context
                )
                yield proposals.boxes[choice.proposal], choice.kind, choice.confidence, informed

    def _shows_a_product(self, context: ModelOutputs, proposals: Proposals) -> bool:
        """A shop may sell things of no kind, such as perfume."""
        assert context.aligned is not None
        [probabilities] = softmax(self._finder.kind_logits(context.aligned))
        kind = int(probabilities.argmax())
        is_sold = kind == self._finder.no_kind or self._is_sold[kind]
        is_detected = proposals.person is None and len(proposals.boxes)
        is_clear = is_detected or probabilities[kind] > MIN_KIND_PROBABILITY
        return bool(context.in_distribution[0] and is_sold and is_clear)

    def _informed(
        self, crop: ModelOutputs, choice: Choice, wearer: ModelOutputs | None
    ) -> ModelOutputs:
        """With a label of its kind, and its wearer's value: jeans hardly say whose they are."""
        probabilities = dict(crop.probabilities)
        if LABEL in probabilities:
            fractions = self._kinds_by_class[:, choice.kind]
            is_of_kind = fractions >= fractions.max() / 2
            weights = (probabilities[LABEL] + 1e-12) * is_of_kind
            probabilities[LABEL] = weights / weights.sum()
        if wearer and (column := self._finder.wearer_column):
            probabilities[column] = wearer.probabilities[column]
        return crop._replace(probabilities=probabilities)

    @cached_property
    def _kinds_by_class(self) -> Array:
        labels, classes = self._release.ranking.labels, len(self._release.models.values[LABEL])
        return kinds_by_class(self._kinds, labels, self._finder.no_kind + 1, classes)


def _may_be_one_product(proposals: Proposals, chosen: Sequence[Choice]) -> bool:
    """The detector takes some things, such as a draped scarf, for a person who wears nothing."""
    if proposals.person is None and len(chosen) == 1:
        return bool(area(proposals.boxes[chosen[0].proposal]) > MIN_PRODUCT_AREA)
    return not chosen


def _around(proposals: Proposals) -> Array:
    if proposals.person is not None or not len(boxes := proposals.boxes):
        return proposals.context
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])
