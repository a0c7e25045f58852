"""The experiments of docs/methods.md: shipped configs, some cut to what two cores can do.

python -m benchmarks.methods EXPERIMENT CATALOG
"""

from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import yaml

from benchmarks.commands import champion_metrics, lookalike
from lookalike.api.run_config import SHIPPED
from lookalike.config.defaults import overlaid
from lookalike.storage.home import home

Settings = dict[str, Any]

TYPES: Settings = {"columns": {"label": "articleType"}}
APPAREL_TYPES = ["Waistcoat", "Stockings", "Skirts", "Jackets", "Track Pants", "Dresses"]
APPAREL_TYPES += ["Trousers", "Shorts", "Jeans", "Tops", "Shirts", "Tshirts"]
APPAREL = TYPES | {"keep": {"articleType": APPAREL_TYPES}}


@dataclass(frozen=True)
class Experiment:
    """`members` keeps those that it names, with changes to each; by default all are kept."""

    config: str
    catalog: Settings = field(default_factory=dict)
    members: dict[str, Settings] | None = None
    other: Settings = field(default_factory=dict)


def epochs(count: int, **more: Any) -> Settings:
    return {"training": {"epochs": count}, **more}


EXPERIMENTS = {
    "default-types": Experiment("default", TYPES),
    "default-apparel": Experiment("default", APPAREL),
    "default-categories": Experiment("default", {"columns": {"label": "masterCategory"}}),
    "deep-ensemble-types": Experiment("deep-ensemble-hub", TYPES),
    "deep-ensemble-apparel": Experiment("deep-ensemble-hub", APPAREL),
    "small-vit": Experiment("small-vit", members={"vit": epochs(2)}, other={"search": {}}),
    "small-vit-baselines": Experiment(
        "small-vit-baselines",
        members={n: {"size": 48} for n in ("vgg16", "densenet121", "mobilenet-v3", "resnet50")},
    ),
    "xg-vit": Experiment("xg-vit", members={"vit": epochs(2, cross_validate=False)}),
    "deep-cnns": Experiment(
        "small-vit-baselines", members={f"deep-cnn-{n}": epochs(20) for n in (1, 2, 3)}
    ),
    "plain-cnn": Experiment("plain-cnn"),
    "plain-cnn-photos": Experiment("plain-cnn-photos"),
    "plain-cnn-transfer": Experiment(
        "plain-cnn-transfer", members={"vgg16": epochs(3), "from-plain-cnn": epochs(15)}
    ),
    "fashion-mnist": Experiment("fashion-mnist"),
}


@click.command(help=__doc__)
@click.argument("name", metavar="EXPERIMENT", type=click.Choice(list(EXPERIMENTS)))
@click.argument("catalog", type=click.Path(exists=True))
def main(name: str, catalog: str) -> None:
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "config.yaml")
        file.write_text(yaml.dump({"parameters": {"config": settings(name)}}))
        trained = lookalike(home(), "train", catalog, "--config", file)
    print(f"{name}: {trained.seconds / 60:.1f} minutes, {trained.gigabytes:.1f} GB")
    for metric, value in sorted(champion_metrics(home(), name).items()):
        print(f"  {metric}: {value:.4f}")


def settings(name: str) -> Settings:
    experiment = EXPERIMENTS[name]
    shipped = yaml.safe_load((SHIPPED / f"{experiment.config}.yaml").read_bytes())
    config = overlaid(
        shipped["parameters"]["config"], {"name": name, "catalog": experiment.catalog}
    )
    if experiment.members:
        by_name = {member.get("name", member["backbone"]): member for member in config["members"]}
        config["members"] = [overlaid(by_name[n], cut) for n, cut in experiment.members.items()]
    return config | experiment.other


if __name__ == "__main__":
    main()
