"""Release format 1 as the current format. It is converted in memory, and its files never change."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lookalike.catalog.products import LABEL
from lookalike.index.columns import EMPTY
from lookalike.index.neighbours import NearestNeighbours
from lookalike.index.product_table import CELLS, TEXT, TableSegment
from lookalike.index.segments import Index, IndexSegment
from lookalike.models.model_set import ModelSet
from lookalike.release.manifest import CONTENTS, PROVENANCE, Manifest
from lookalike.storage.fingerprints import content_digest, fingerprint
from lookalike.storage.mapped import read_array
from lookalike.storage.stored import Array, Stored

Json = dict[str, Any]
NETWORK_VERSION, DECODER_VERSION, GAMMA = 1, 2, 1.5


def manifest(old: Json) -> Manifest:
    parts: dict[str, dict[str, str]] = {}
    for name in sorted(old["checksums"], key=lambda name: name.endswith(".json")):
        stem, _, suffix = name.rpartition(".")
        part = CONTENTS if suffix in ("npy", "json") else stem
        part = PROVENANCE if name.startswith("origin/") else part
        parts.setdefault(part, {})[name] = old["checksums"][name]
    return Manifest(format=1, parts=parts)


def migrate(part: str, file: Path) -> Json:
    """The fields of a `Release` or of a `Provenance`."""
    old = json.loads(file.read_bytes())
    return _Contents(file.parent).release(old) if part == CONTENTS else _provenance(old)


def _renamed(old: Json, **names: str) -> Json:
    return {names.get(key, key): value for key, value in old.items()}


def _provenance(old: Json) -> Json:
    for catalog in filter(None, (old["catalog"], old["earlier"])):
        catalog["products"] = [_renamed(product, side="split") for product in catalog["products"]]
    return _renamed(old, config="settings", earlier="trained_on")


class _Contents:
    def __init__(self, folder: Path) -> None:
        self._folder, self._ids = folder, 0

    def release(self, old: Json) -> Json:
        shelf, index = old["shelf"], old["index"]
        neighbours = _renamed(index["neighbours"], cells="nlist", probes="nprobe")
        table = self._table(shelf, np.bincount(self._array(index["owners"])))
        segment = IndexSegment(table=table, neighbours=self._load(NearestNeighbours, neighbours))
        return {
            "models": self._load(ModelSet, self._models(old["models"])),
            "index": Index(
                segments=[segment],
                rows=np.arange(len(table)),
                label_column=shelf["label_column"],
                columns=[name for name in shelf["columns"] if name != LABEL],
            ),
            "within_class": old["within_class"],
        }

    def _table(self, old: Json, photos: Array) -> TableSegment:
        """Its rows have no checksums, so the next refresh indexes every product again."""
        count = len(photos)
        columns = {name: self._strings(old[f"{name}s"], TEXT) for name in ("id", "title", "link")}
        columns |= {"image": pa.nulls(count, TEXT), "aliases": pa.nulls(count, pa.list_(TEXT))}
        columns |= {"style": self._array(old["styles"]), "checksum": np.zeros(count, np.int64)}
        columns |= {"in_stock": np.ones(count, bool), "photos": photos}
        columns["in_distribution"] = self._array(old["familiar"])
        for name, column in old["columns"].items():
            codes = self._array(column["codes"])
            values = self._strings(column["values"], TEXT)
            columns[CELLS + name] = values.take(pa.array(codes, mask=codes == EMPTY))
        for name, own in old["guesses"].items():
            columns |= {f"{field}/{name}": self._array(own[field]) for field in own}
            columns[f"filled/{name}"] = np.zeros(count, bool)
        jpegs = pa.table({"jpeg": self._strings(old["thumbnails"], pa.large_binary())})
        return TableSegment.of([pa.table(columns)], jpegs)

    def _strings(self, old: Json, kind: pa.DataType) -> pa.Array:
        starts, data = self._array(old["starts"]).astype(np.int64), self._array(old["joined"])
        return pa.Array.from_buffers(
            kind, len(starts) - 1, [None, *map(pa.py_buffer, (starts, data))]
        )

    def _array(self, name: str) -> Array:
        return read_array(self._folder / Path(name).name)

    def _load[Part: Stored](self, kind: type[Part], fields: Json) -> Part:
        return kind.model_validate_json(json.dumps(fields), context=self._folder)

    def _models(self, old: Json) -> Json:
        classifier, tagger, look = old["ensemble"], old["tagger"], old["space"]["look"]
        shortcut, outliers = classifier.pop("shortcut", None), self._outliers(tagger)
        look["concat"] = self._concat(look.pop("joined"))
        return {
            "id": old["id"],
            "classifier": classifier
            | {
                "members": list(map(self._member, classifier["members"])),
                "combiner": _renamed(classifier["combiner"], powers="weights"),
                "cascade": shortcut and _renamed(shortcut, sure_from="threshold"),
            },
            "tagger": {
                "landmarks": outliers["landmarks"],
                "gamma": GAMMA,
                "attributes": tagger["attributes"],
            },
            "outliers": outliers,
            "second_stage_outliers": tagger.get("closer") and self._outliers(tagger["closer"]),
            "space": {
                "embedder": look,
                "attribute_vectors": old["space"]["traits"],
                "is_bounded": False,
            },
        }

    def _member(self, old: Json) -> Json:
        is_kernel = old["head"] and old["head"]["kind"] == "kernel"
        unused = {"standardise": {"mean": 0, "spread": 1}}
        projection = self._take_projection(old["head"] if is_kernel else unused)
        return old | {"encoder": self._encoder(old["encoder"]), "projection": projection}

    def _outliers(self, tagger: Json) -> Json:
        concat = self._concat(tagger["joined"])
        landmarks = {"id": self._new_id(), "concat": concat, "points": tagger["landmarks"]}
        return {
            "kind": "nearest neighbour",
            "landmarks": landmarks,
            "threshold": tagger["familiar_from"],
        }

    def _concat(self, old: Json) -> Json:
        for part in old["parts"]:
            part.update(
                encoder=self._encoder(part["encoder"]), projection=self._take_projection(part)
            )
        return old

    def _take_projection(self, old: Json) -> Json:
        return {"id": self._new_id()} | {
            key: old.pop(key, None) for key in ("standardise", "directions")
        }

    def _new_id(self) -> str:
        self._ids += 1
        return f"migrated-{self._ids}"

    def _encoder(self, old: Json) -> Json:
        if (blueprint := old.pop("blueprint")) is None:
            return old
        member, scaling = blueprint["member"], blueprint["scaling"]
        same = (
            "name",
            "backbone",
            "size",
            "weights",
            "mirror",
            "layout",
            "int8",
            member["backbone"],
        )
        spec = {"layout": False, "int8": False} | {
            key: member[key] for key in same if key in member
        }
        if member["unfreeze"] or member["augmentation"] or member["start_from"]:
            spec["hidden"] = member["dense"]
        spec |= scaling | {"weights_digest": blueprint["weights_digest"]}
        return old | {"spec": spec, "f32": old["key"] in self._f32_keys(old["key"], spec)}

    def _f32_keys(self, key: str, spec: Json) -> list[str]:
        """The precision is recorded only in the key, where whole numbers had either spelling."""
        trained = (self._folder / f"{key}.trained").read_bytes()
        digest = content_digest(trained) if trained else spec["weights_digest"]
        options = [option for option in ("layout", "int8") if spec[option]]
        channels = [spec["mean"], spec["spread"]]
        whole = [[int(n) if n == int(n) else n for n in own] for own in channels]
        return [
            fingerprint(
                NETWORK_VERSION,
                digest,
                (DECODER_VERSION, spec["size"], (*scaling, spec["bgr"]), spec["mirror"]),
                "f32",
                *options,
            )
            for scaling in (channels, whole)
        ]
