"""Everything that a release knows, and how it answers from features."""

from collections.abc import Sequence

from lookalike.catalog.products import Catalog
from lookalike.features.encoder import Encoder, Features, distinct
from lookalike.models.ensemble import Ensemble
from lookalike.release.answers import Lookalikes, Result, Tag
from lookalike.search.index import Match, SearchIndex
from lookalike.stored import Array, Stored


class Release(Stored):
    catalog: Catalog
    ensemble: Ensemble
    index: SearchIndex

    @property
    def encoders(self) -> list[Encoder]:
        """Those that a search runs. Tagging runs only the ensemble's voters."""
        return distinct([*self.ensemble.voting_encoders, *self.index.space.encoders])

    def tag(self, photos: Sequence[str], features: Features) -> list[Tag]:
        if not self.ensemble.classes:
            return [Tag(photo=photo, label=None, confidence=None, unsure=True) for photo in photos]
        return [
            Tag(
                photo=photo,
                label=self.ensemble.classes[row.argmax()],
                confidence=round(float(row.max()), 4),
                unsure=bool(row.max() < self.ensemble.unsure_below),
            )
            for photo, row in zip(photos, self.ensemble.probabilities(features), strict=True)
        ]

    def search(
        self, photos: Sequence[str], features: Features, k: int, among: Array | None = None
    ) -> list[Lookalikes]:
        tags = self.tag(photos, features)
        found = self._nearest(tags, features, k, among)
        return [
            Lookalikes(**dict(tag), results=[self._result(match) for match in matches])
            for tag, matches in zip(tags, found, strict=True)
        ]

    def _nearest(
        self, tags: Sequence[Tag], features: Features, k: int, among: Array | None
    ) -> list[list[Match]]:
        if self.index.classes is None:
            return self.index.nearest(features, k, among)
        found: dict[int, list[Match]] = {}
        for label in {str(tag.label) for tag in tags}:
            rows = [row for row, tag in enumerate(tags) if tag.label == label]
            allowed = self.index.classes == self.ensemble.classes.index(label)
            allowed &= True if among is None else among
            queries = {key: part[rows] for key, part in features.items()}
            found.update(zip(rows, self.index.nearest(queries, k, allowed), strict=True))
        return [found[row] for row in range(len(tags))]

    def _result(self, match: Match) -> Result:
        product = self.catalog.products[match.product]
        score = round(match.score, 4)
        return Result(
            id=product.id,
            score=score,
            label=product.label,
            title=product.title,
            attributes=product.attributes,
        )
