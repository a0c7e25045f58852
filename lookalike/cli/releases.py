"""Commands about which release is the champion."""

import json
from typing import TYPE_CHECKING

import click

from lookalike.cli import options
from lookalike.errors import DamagedReleaseError, LookalikeError

if TYPE_CHECKING:
    from lookalike.tracking.registry import Registry, Version


@click.command()
@options.as_json
@options.name
def status(as_json: bool, name: str) -> None:
    """Show the champion, its metrics, the other versions and the last run."""
    from lookalike.cli.printing import describe_release
    from lookalike.progress import printable
    from lookalike.tracking.history import last_run
    from lookalike.tracking.registry import Registry

    registry = Registry(name)
    version = registry.champion()
    metrics, last = registry.metrics(version), last_run(name)
    others = [other for other in registry.versions() if other.version != version.version]
    if as_json:
        more = {"metrics": metrics, "last_run": last, "others": [v.model_dump() for v in others]}
        click.echo(json.dumps(version.model_dump() | more))
        return
    click.echo(describe_release(version, metrics))
    for other in others:
        standing = other.standing.replace("promoted", "a former champion")
        models = ", the same models" if other.models == version.models else ""
        why = f" ({other.reason})" if other.standing == "refused" else ""
        click.echo(printable(f"Version {other.version}: {standing}{models}{why}"))
    if last:
        click.echo(printable("Last run, {started}, {status}. {outcome}".format(**last)))


@click.command()
@click.argument("version", type=int)
@options.name
def promote(version: int, name: str) -> None:
    """Make a version the champion, whatever the gate said of it."""
    from lookalike.tracking.registry import Registry

    registry = Registry(name)
    chosen, champion = _tried(registry, registry.version(version)), registry.current()
    if champion and chosen.standing == "promoted" and chosen.version < champion.version:
        registry.roll_back(champion, chosen)  # Or the next refresh would undo it.
    else:
        registry.promote(chosen)
    click.echo(f"Version {version} is the champion.")


@click.command()
@options.name
def rollback(name: str) -> None:
    """Restore the champion before this one, its models and its index together."""
    from lookalike.tracking.registry import Registry

    registry = Registry(name)
    champion, *earlier = registry.lineage()
    for version in earlier:
        try:
            restored = _tried(registry, version)
            break
        except DamagedReleaseError as error:
            click.echo(f"Skipping version {version.version}. {error.message}")
    else:
        kind = "undamaged champion" if earlier else "champion"
        raise LookalikeError(f"No {kind} from before version {champion.version} is kept.")
    registry.roll_back(champion, restored)
    click.echo(f"Version {restored.version} is the champion, in place of {champion.version}.")
    if restored.models == champion.models:
        click.echo("It has the same models. `lookalike status` lists the versions that haven't.")


def _tried(registry: Registry, version: Version) -> Version:
    from lookalike.release.folder import check_release
    from lookalike.release.shop import Shop

    check_release(folder := registry.folder(version))
    Shop(folder).warm_up()
    return version
