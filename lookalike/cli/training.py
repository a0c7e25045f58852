"""Commands that run the training pipeline."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lookalike.cli import options
from lookalike.cli.servers import LOOPBACK, run_service
from lookalike.storage.home import home

if TYPE_CHECKING:
    from lookalike.api.run_config import RunConfig
    from lookalike.tracking.registry import Version


DEMO_WORDS = "blue jeans"


@click.command()
@click.argument("catalog", required=False)
@options.config
@options.label
@click.option("--attributes", metavar="A,B", help="Other columns to tag; by default the suitable.")
@options.allow_shrink
@options.accept_export
def train(
    catalog: str | None, config: str, label: str | None, attributes: str | None, **overrides: bool
) -> None:
    """Make a release from class folders, a table or a shop's export: on disk, in S3 or at a link.

    Without CATALOG, the one that the config names is used. Ends with status 3 if the gate refuses.
    """
    from lookalike.api.run_config import read_run_config

    _train(read_run_config(config, catalog, label, attributes), "PHOTO", **overrides)


@click.command()
@click.option("--serve/--no-serve", default=True, help="Serve the release afterwards.")
@click.option("--photos", is_flag=True, help="Download all 3,781 photos, and use those.")
@options.config
@options.port(8000)
def demo(serve: bool, photos: bool, config: str, port: int) -> None:
    """Train on 250 bundled photos of clothes, search them by words, then serve the page."""
    from lookalike.api.loading import load
    from lookalike.api.run_config import read_run_config
    from lookalike.catalog.samples import sample_folder
    from lookalike.catalog.sources.disk import find_photos, read_photo
    from lookalike.cli.printing import describe_answer
    from lookalike.config.catalog import DEMO_SAMPLE, PHOTO_SAMPLE
    from lookalike.photos.decode import decode
    from lookalike.tracking.registry import Registry

    folder = sample_folder(source := PHOTO_SAMPLE if photos else DEMO_SAMPLE)
    unseen = find_photos(folder / "test")[0]
    example = Path(os.path.relpath(home() / "example.png"))
    example.parent.mkdir(parents=True, exist_ok=True)
    decode(read_photo(str(unseen))).save(example)
    version = _train(read_run_config(config, source, None), str(example))
    if version:
        found = load(name=version.name, version=version.version).search(text=DEMO_WORDS, k=3)
        click.echo(f"\nlookalike search --text {describe_answer(found)}")
    if serve and version:
        # The demo shows its own release, even where that isn't the champion.
        shown = (
            "champion"
            if Registry(version.name).champion().version == version.version
            else version.version
        )
        run_service(LOOPBACK, port, str(example), version.name, version=shown)


def _train(run_config: RunConfig, photo: str, **overrides: bool) -> Version | None:
    from lookalike.api.launch import launch
    from lookalike.cli.printing import describe_outcome

    outcome = launch("training", run_config, **overrides)
    click.echo(describe_outcome(outcome))
    if not (version := outcome and outcome.version):
        return None
    named = "" if version.name == "lookalike" else f" --name {version.name}"
    commands = [f"{verb}{named}" for verb in (f"tag {photo}", f"search {photo}", "serve")]
    click.echo("\nNext:" + "".join(f"\n  lookalike {command}" for command in [*commands, "ui"]))
    return version
