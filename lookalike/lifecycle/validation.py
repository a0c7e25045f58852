"""Whether an export is broken. The evidence is the products that it shares with the champion."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.names import normalize
from lookalike.catalog.numbers import parse_numbers
from lookalike.catalog.products import LABEL, Photo, Product
from lookalike.config import Config
from lookalike.lifecycle.champion import Champion
from lookalike.lifecycle.pairs import Pair, Pairs
from lookalike.lifecycle.renames import equivalents, find_renames
from lookalike.models.model_set import ModelOutputs
from lookalike.progress import printable
from lookalike.storage.addresses import redact_url

MIN_PRODUCTS, EXAMPLES = 5, 3
MAX_PHOTOS_CHECKED, MIN_UNSEEN = 200, 10
MAX_SOLD_OUT = 0.8


@dataclass(frozen=True)
class Anomaly:
    column: str
    finding: str
    examples: Sequence[str] = ()

    def __str__(self) -> str:
        examples = map(printable, self.examples[:EXAMPLES])
        return "\n    ".join([f"{self.column}: {self.finding}", *examples])


def shrinkage(before: int, catalog: Catalog, max_shrink: float) -> Iterator[Anomaly]:
    if (now := len(catalog.products)) < (1 - max_shrink) * before:
        yield Anomaly(
            "rows",
            f"the catalog has {now:,} products, and the champion has {before:,} "
            f"(--allow-shrink lifts this limit alone, and `gate.max_shrink` is {max_shrink:g})",
        )


@dataclass(frozen=True)
class ExportValidator:
    """`predict` runs the champion's models on photos that they haven't seen."""

    champion: Champion
    catalog: Catalog
    config: Config
    predict: Callable[[Sequence[Photo]], ModelOutputs]
    allow_shrink: bool = False
    is_whole_export: bool = True

    def anomalies(self) -> list[Anomaly]:
        found = list(self._unreadable_rows())
        was, now = self.champion.provenance.config.catalog, self.config.catalog
        if self.is_whole_export and (was.keep, was.drop) == (now.keep, now.drop):
            found += self._cut_off()
        if len(self._changed) <= self._many:  # Whatever the rest look for takes more than that.
            return found
        found += self._lost_offers()
        found += self._moved("image", lambda p: p.digests)
        found += self._moved("title", lambda p: [p.title] if p.title else [])
        found += self._moved("link", lambda p: [p.link] if p.link else [])
        found += self._placeholders()
        for column in self._judged_columns:
            found += self._contradicted_values(column)
        return found or list(self._contradicted_photos())

    @cached_property
    def _old(self) -> Catalog:
        return self.champion.provenance.catalog

    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs.by_id_or_photo(self._old.products, self.catalog.products)

    @cached_property
    def _changed(self) -> Pairs:
        return self._pairs.changed()

    @cached_property
    def _many(self) -> float:
        return max(MIN_PRODUCTS, self.config.gate.max_contradicted * len(self._pairs))

    @cached_property
    def _judged_columns(self) -> list[str]:
        """The learned ones, less those that the user's own settings have changed."""
        was, now = self.champion.provenance.config.catalog, self.config.catalog
        rules = [(c.columns.label, c.merge_labels, c.ignore_labels) for c in (was, now)]
        changed = {*self.catalog.private_columns, *([LABEL] if rules[0] != rules[1] else [])}
        return [column for column in self.champion.models.values if column not in changed]

    def _contradicted_values(self, column: str) -> Iterator[Anomaly]:
        values = list(map(normalize, self.champion.models.values[column]))
        table, renames = self.champion.release.products, find_renames(self._pairs, column)
        changed = [
            (was, now)
            for was, now in self._changed
            if was.values_of(column) != now.values_of(column)
            and not was.values_of(column).isdisjoint(values)
            and column not in now.reviewed
        ]

        def is_contradicted(was: Product, now: Product) -> bool:
            predicted = values[table.predictions[column].numbers[table.position(was.id)]]
            renamed = {new for old, new in renames if old in was.values_of(column)}
            return now.values_of(column).isdisjoint(equivalents([predicted], renames) | renamed)

        # A model repeats the mistakes that it was taught, so other products are the better judges.
        unseen = [pair for pair in changed if pair[0].split == "test"]
        judges = unseen if len(unseen) >= MIN_UNSEEN else changed
        against = [pair for pair in judges if is_contradicted(*pair)]
        if against and len(against) / len(judges) * len(changed) > self._many:
            yield Anomaly(
                self._old.label_column if column == LABEL else column,
                f"{self._count(changed)} changed, and the champion's models contradict "
                f"{len(against) / len(judges):.0%} of the new values",
                [_change(now, was.value_of(column), now.value_of(column)) for was, now in against],
            )

    def _moved(self, column: str, values: Callable[[Product], list[str]]) -> Iterator[Anomaly]:
        wanted = {
            own[0] for was, now in self._changed if (own := values(now)) and own != values(was)
        }
        old = self._old.products if wanted else ()
        owners = {value: p.id for p in old for value in values(p) if value in wanted}
        moved = [
            f"{now.id} has that of {owners[own[0]]}"
            for was, now in self._changed
            if (own := values(now)) and own[0] in owners and own[0] not in values(was)
        ]
        if len(moved) > self._many:
            yield Anomaly(column, f"{self._count(moved)} now have another product's", moved)

    def _placeholders(self) -> Iterator[Anomaly]:
        replaced = defaultdict(set)
        for was, now in self._new_photos:
            replaced[now.photos[0].duplicate_group].add(was.photos[0].duplicate_group)
        sharing = [
            f"{now.id} has {redact_url(now.photos[0].source)}"
            for _, now in self._new_photos
            if len(replaced[now.photos[0].duplicate_group]) >= MIN_PRODUCTS
        ]
        if len(sharing) > self._many:
            finding = f"{self._count(sharing)} lost their own photo for one that many share"
            yield Anomaly("image", finding, sharing)

    def _contradicted_photos(self) -> Iterator[Anomaly]:
        """New photos should show their products' classes about as often as test photos did."""
        classes = list(map(normalize, self.champion.models.classifier.classes))
        known = [pair for pair in self._new_photos if normalize(pair[0].label or "") in classes]
        if len(known) <= self._many:
            return
        order = np.random.default_rng(0).permutation(len(known))[:MAX_PHOTOS_CHECKED]
        sample = [known[number] for number in order]
        predicted = self.predict([now.photos[0] for _, now in sample]).probabilities[LABEL]
        against = [
            f"{now.id} is {now.label!r}, and its new photo looks like {classes[prediction]!r}"
            for (was, now), prediction in zip(sample, predicted.argmax(axis=1), strict=True)
            if classes[prediction] not in was.values_of(LABEL) | now.values_of(LABEL)
        ]
        sizes = np.array(list(self._old.products.cells(LABEL).counts().values()))
        by_chance = 1 - np.square(sizes / sizes.sum()).sum()
        usual = 1 - self.champion.metrics.get("accuracy", 1 - by_chance)
        rate = len(against) / len(sample)
        if rate > (usual + by_chance) / 2 and (rate - usual) * len(known) > self._many:
            finding = f"have new photos, of which {rate:.0%} show another class"
            yield Anomaly("image", f"{self._count(known)} {finding}", against)

    def _lost_offers(self) -> Iterator[Anomaly]:
        """A price may change to anything but nothing, or to another product's in every row."""
        columns = self.champion.release.products.columns
        column = next((name for name in columns if normalize(name) == "price"), None)
        if column and column not in self.catalog.private_columns:
            cells = (own.cells(column).values for own in (self._pairs.old, self._pairs.new))
            amounts = parse_numbers(chain(*cells), are_prices=True)
            changes = [
                (_change(now, old, new), amounts.get(old), amounts.get(new))
                for was, now in self._changed
                if (old := was.value_of(column) or "") != (new := now.value_of(column) or "")
            ]
            lost = [change for change, old, new in changes if old and not new]
            moved = [(change, old, new) for change, old, new in changes if old != new]
            is_shuffled = Counter(old for _, old, _ in moved) == Counter(new for *_, new in moved)
            if len(lost) > self._many:
                yield Anomaly(column, f"{self._count(lost)} lost their price", lost)
            elif is_shuffled and len(moved) > max(self._many, len(self._pairs) / 2):
                examples = [change for change, *_ in moved]
                yield Anomaly(column, f"{self._count(moved)} swapped prices", examples)
        in_stock = self._pairs.new[self._pairs.old.numbers("in_stock")]
        sold_out = [product.id for product in in_stock[~in_stock.numbers("in_stock")]]
        if len(sold_out) > max(self._many, MAX_SOLD_OUT * len(in_stock)):
            yield Anomaly("stock", f"{self._count(sold_out)} sold out at once", sold_out)

    def _unreadable_rows(self) -> Iterator[Anomaly]:
        before, now = (
            [str(p) for p in catalog.problems.left_out() if p.id is None]
            for catalog in (self._old, self.catalog)
        )
        if min(len(now) - len(before), len(self._old.products) - len(self._pairs)) > self._many:
            finding = f"{len(now):,} can't be read, where {len(before):,} couldn't"
            yield Anomaly("rows", finding, now)

    def _cut_off(self) -> Iterator[Anomaly]:
        if not (self._pairs and self._old.products[-1].where != self._old.products[-1].id):
            return  # Folders have no end to lose.
        troubled = self._old.products.positions(p.id for p in self.catalog.problems if p.id)
        tail = self._old.products[np.append(self._pairs.old_positions, troubled).max() + 1 :]
        [(was, now)] = self._pairs[-1:]
        stumps = [
            f"{name} of {_change(now, cell, new)}"
            for name, cell in was.cells.items()
            if cell != (new := now.cells.get(name, "")) and cell.startswith(new)
        ]
        is_last = self._pairs.positions[-1] == len(self.catalog.products) - 1
        is_ragged = self.catalog.ends_mid_line and bool(
            (stumps and is_last) or (tail and not self._old.ends_mid_line)
        )
        is_whole_tail = is_last and len(tail) + len(self._pairs) == len(self._old.products)
        if is_ragged or (is_whole_tail and len(tail) > self._many and not self.allow_shrink):
            place = "in mid-line" if is_ragged else "early"
            finding = f"the file ends {place}, without the champion's last {len(tail):,} products"
            gone = [f"{product.id} is gone" for product in tail[:EXAMPLES]]
            yield Anomaly("rows", f"{finding}: it looks cut off", stumps[:1] + gone)

    @cached_property
    def _new_photos(self) -> list[Pair]:
        return [(was, now) for was, now in self._changed if now.photos[0].digest not in was.digests]

    def _count(self, products: Sequence[object]) -> str:
        return f"{len(products):,} of the {len(self._pairs):,} products that stayed"


def _change(product: Product, old: str | None, new: str | None) -> str:
    return f"{product.id}: {old or ''!r} became {new or ''!r}"
