"""How `lookalike check` grows with the catalog.

python -m benchmarks.checking --data FOLDER, where FOLDER holds myntra.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.commands import lookalike
from benchmarks.large_catalogs import grow, read_products, write_rows


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--sizes", default="12000,120000")
def main(data: Path, sizes: str) -> None:
    originals = read_products(data.absolute() / "myntra/catalog.csv")
    with TemporaryDirectory() as scratch:
        for count in map(int, sizes.split(",")):
            rows = grow(originals, Path(scratch), range(count))
            table = write_rows(Path(scratch, f"{count}.csv"), rows)
            for turn in ("first", "again"):
                run = lookalike(
                    Path(scratch, f"home-{count}"), "check", table, "--label", "articleType"
                )
                print(
                    f"{count:,} products, {turn}: {run.seconds:.1f} s, "
                    f"{count / run.seconds:,.0f} photos a second, {run.gigabytes:.2f} GB"
                )


if __name__ == "__main__":
    main()
