"""A whole run's settings, and how mistakes in them are told."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from lookalike.config.attributes import Attributes, ZeroShotConfig
from lookalike.config.catalog import SAMPLES, CatalogConfig
from lookalike.config.member import MemberConfig
from lookalike.config.operations import GateConfig, KeepConfig, RefreshConfig, ScaleConfig
from lookalike.config.settings import Name, Settings
from lookalike.errors import LookalikeError, suggest
from lookalike.storage.addresses import IN_ZIP, is_remote, redact_url
from lookalike.storage.fingerprints import fingerprint
from lookalike.storage.home import home

Metric = Literal["cosine", "pearson", "euclidean", "manhattan"]
OPERATING_KEYS = ("refresh", "gate", "keep", "scale")
PLAIN_KEYS = ("metric", "centre", "pca")


class EnsembleConfig(Settings):
    candidates: list[Literal["members", "average", "blend", "stacker", "deep"]] = Field(
        ["members", "average", "stacker"], min_length=1
    )
    unsure_below: float = Field(0.6, ge=0, le=1)
    ask_first: Name | None = None
    most_changed: float = Field(0.003, ge=0, le=1)


class SearchConfig(Settings):
    members: Literal["all", "best"] | list[str] = "all"
    method: Literal["fitted", "plain"] = "fitted"
    attribute_weight: float = Field(1, ge=0, le=10)
    metric: Metric = "cosine"
    centre: bool = True
    pca: int | None = Field(None, ge=2)
    within_class: bool = False

    @model_validator(mode="before")
    @classmethod
    def _plain_if_its_keys_are_set(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.keys() & PLAIN_KEYS:
            return {"method": "plain"} | given
        return given

    @model_validator(mode="after")
    def _keys_fit(self) -> Self:
        for key in PLAIN_KEYS if self.method == "fitted" else ["attribute_weight"]:
            if getattr(self, key) != SearchConfig.model_fields[key].default:
                raise ValueError(f"`{key}` would have no effect on the method {self.method}")
        return self


class Config(Settings):
    name: Name = "lookalike"
    seed: int = Field(0, ge=0, lt=2**31)
    catalog: CatalogConfig = CatalogConfig()
    members: list[MemberConfig] = Field(min_length=1)
    attributes: Attributes | None = None
    ensemble: EnsembleConfig = EnsembleConfig()
    search: SearchConfig = SearchConfig()
    outfits: bool = False
    detector_weights: str | None = None
    refresh: RefreshConfig = RefreshConfig()
    gate: GateConfig = GateConfig()
    keep: KeepConfig = KeepConfig()
    scale: ScaleConfig = ScaleConfig()

    @property
    def zero_shot(self) -> dict[str, ZeroShotConfig]:
        given = self.attributes if isinstance(self.attributes, dict) else {}
        return {column: own for column, own in given.items() if own}

    @property
    def learned_columns(self) -> list[str] | None:
        """None leaves the choice to training, as does naming zero-shot attributes alone."""
        if isinstance(self.attributes, dict):
            return [column for column, own in self.attributes.items() if not own] or None
        return self.attributes

    @property
    def corrections_file(self) -> str:
        """By default beside the catalog or, where nothing can be written there, in the home."""
        source = self.catalog.source
        beside = Path(source.partition(IN_ZIP)[0]).expanduser().absolute().parent
        can_write = source not in SAMPLES and not is_remote(source) and os.access(beside, os.W_OK)
        return self.catalog.corrections or str(
            (beside if can_write else home()) / f"{self.name}-corrections.csv"
        )

    def anchored(self) -> Self:
        """With absolute paths, since a refresh may start from any folder."""

        def absolute(path: str) -> str:
            is_path = path not in SAMPLES and not is_remote(path)
            return str(Path(path).expanduser().absolute()) if is_path else path

        source, root = self.catalog.source, self.catalog.image_root
        paths = {"source": absolute(source), "image_root": root and absolute(root)}
        paths["corrections"] = absolute(self.corrections_file)
        judgments = self.gate.judgments and absolute(self.gate.judgments)
        gate = self.gate.model_copy(update={"judgments": judgments})
        catalog = self.catalog.model_copy(update=paths)
        members = [
            m.model_copy(update={"weights": m.weights and absolute(m.weights)})
            for m in self.members
        ]
        detector = {"detector_weights": self.detector_weights and absolute(self.detector_weights)}
        return self.model_copy(
            update={"catalog": catalog, "members": members, "gate": gate} | detector
        )

    def fingerprint(self) -> str:
        """Of the settings that shape the models."""
        others = {
            "catalog": {"source", "fetch", "image_root", "shop_url", "corrections"},
            "members": {"__all__": {"weights"}},  # Where they lie.
            "detector_weights": True,
            **dict.fromkeys(OPERATING_KEYS, True),
        }
        return fingerprint(self.model_dump(mode="json", exclude=others))  # type: ignore[arg-type]

    def without_secrets(self) -> dict[str, Any]:
        """The settings as they may be logged."""
        settings = self.model_dump()
        settings["catalog"]["source"] = redact_url(self.catalog.source)
        settings["catalog"]["image_root"] = (root := self.catalog.image_root) and redact_url(root)
        hosts = self.catalog.fetch.headers
        settings["catalog"]["fetch"]["headers"] = {host: list(hosts[host]) for host in hosts}
        return settings

    @model_validator(mode="after")
    def _names_fit(self) -> Self:
        names = [member.name for member in self.members]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two members are called {repeated!r}: give each its own `name`")
        headed = [member.name for member in self.members if member.head != "none"]
        if (first := self.ensemble.ask_first) and first not in headed:
            reason = f"{first!r} is no member with a head. {suggest(first, headed)}"
            raise ValueError(f"ensemble.ask_first: {reason}")
        if self.zero_shot and not any(member.is_aligned for member in self.members):
            raise ValueError("attributes: values' names need a frozen siglip2-base among `members`")
        if self.outfits and not any(member.is_aligned for member in self.members):
            raise ValueError("outfits: garments are told by a frozen siglip2-base among `members`")
        if isinstance(searched := self.search.members, list):
            for name in searched or [""]:
                if name not in names:
                    raise ValueError(f"search.members: {name!r} is none. {suggest(name, names)}")
        return self


def parse_config(given: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(given)
    except ValidationError as error:
        raise config_error(error) from None


def config_error(error: ValidationError) -> LookalikeError:
    """One line for each mistake, by its dotted key."""
    lines = ["The configuration has mistakes:"]
    for mistake in error.errors():
        key = ".".join(map(str, mistake["loc"])) or "config"
        unknown = mistake["type"] == "extra_forbidden"
        reason = "unknown key" if unknown else mistake["msg"].removeprefix("Value error, ")
        lines.append(f"  {key}: {reason}")
    return LookalikeError("\n".join(lines))
