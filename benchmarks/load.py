"""The service under more clients than it can take.

python -m benchmarks.load --home HOME --photos FOLDER
"""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from statistics import median
from time import monotonic, perf_counter, sleep

import click
import requests

from benchmarks.commands import serving
from lookalike.catalog.sources.disk import find_photos


@click.command(help=__doc__)
@click.option("--home", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--photos", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--clients", default=64)
@click.option("--seconds", default=120)
@click.option("--workers", default=1)
def main(home: Path, photos: Path, clients: int, seconds: int, workers: int) -> None:
    contents = [file.read_bytes() for file in find_photos(photos)[:100]]
    with serving(home, "--workers", workers) as (address, process):

        def search(session: requests.Session, content: bytes) -> requests.Response:
            return session.post(f"{address}/v1/search", files={"photo": content})

        with requests.Session() as alone:
            expected, times = [], []
            for content in contents:
                started = perf_counter()
                expected.append(search(alone, content).json())
                times.append(perf_counter() - started)
        print(f"One client: median {1000 * median(times):.0f} ms")
        end = monotonic() + seconds

        def client(first: int) -> Counter[str]:
            outcomes: Counter[str] = Counter()
            with requests.Session() as session:
                for number in cycle([*range(first, len(contents)), *range(first)]):
                    if monotonic() > end:
                        break
                    answer = search(session, contents[number])
                    if answer.status_code == 503:
                        sleep(float(answer.headers["Retry-After"]))
                    right = answer.ok and answer.json() == expected[number]
                    outcomes["right" if right else f"status {answer.status_code}"] += 1
            return outcomes

        with ThreadPoolExecutor(clients) as pool:
            running = pool.map(client, [number % len(contents) for number in range(clients)])
            memory = []
            for _ in range(6):
                sleep(seconds / 6)
                family = [process, *process.children(recursive=True)]
                memory.append(sum(member.memory_info().rss for member in family) / 1e6)
            total = sum(running, Counter[str]())
        print(f"{clients} clients: {dict(total)}, {total['right'] / seconds:.0f} answers a second")
        print(f"Memory over the run, MB: {', '.join(f'{megabytes:.0f}' for megabytes in memory)}")


if __name__ == "__main__":
    main()
