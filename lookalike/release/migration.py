"""Release format 1 as the current format. It is converted in memory, and its files never change."""

import json
from pathlib import Path
from typing import Any

from lookalike.release.manifest import CONTENTS, PROVENANCE, Manifest
from lookalike.storage.fingerprints import content_digest, fingerprint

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


def migrate(part: str, file: Path) -> bytes:
    old = json.loads(file.read_bytes())
    return json.dumps(
        _Contents(file.parent).release(old) if part == CONTENTS else _provenance(old)
    ).encode()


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
        table = _renamed(old["shelf"], guesses="predictions", familiar="in_distribution")
        for name in ("ids", "titles", "links", "thumbnails"):
            table[name] = _renamed(table[name], joined="data")
        for column in table["columns"].values():
            column["values"] = _renamed(column["values"], joined="data")
        neighbours = _renamed(old["index"]["neighbours"], cells="nlist", probes="nprobe")
        return {
            "models": self._models(old["models"]),
            "index": old["index"] | {"neighbours": neighbours},
            "products": table,
            "within_class": old["within_class"],
        }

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
