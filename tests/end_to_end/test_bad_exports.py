"""Bad nights and real bulk changes, through the pipeline, on a shop whose photos are links."""

from random import Random

import pytest

from lookalike.tracking.registry import Registry
from tests.alerter import posted
from tests.commands import json_lines, lookalike, status, train, write_config
from tests.servers import site
from tests.shops import encoded, photo

pytestmark = pytest.mark.slow

NAME = ("--name", "nights")
COLOURS = {"hat": "Red", "shirt": "Green", "shoe": "Blue"}
COUNT = 120


class Shop:
    """`columns` is what the champion was last given."""

    def __init__(self, folder, server):
        self.table, self.server = folder / "catalog.csv", server
        labels = [list(COLOURS)[n % 3] for n in range(COUNT)]
        self.columns = {
            "id": [f"p{n}" for n in range(COUNT)],
            "image": self.shoot("spring", labels),
            "label": labels,
            "colour": [COLOURS[label] for label in labels],
            "price": [str(300 + n) for n in range(COUNT)],
        }

    def shoot(self, season, labels):
        for n, label in enumerate(labels):
            self.server.pages[f"/{season}/{n}"] = encoded(photo(label, n + 1000 * len(season)))
        return [f"{self.server.address}/{season}/{n}" for n in range(COUNT)]

    def text(self, **changes):
        columns = self.columns | changes
        rows = [columns, *zip(*columns.values(), strict=True)]
        return "".join(f"{','.join(row)}\n" for row in rows)

    def refresh(self, text, *options, exit_code=0):
        self.table.write_text(text)
        self.said = lookalike("refresh", *NAME, *options, exit_code=exit_code).output
        return status("nights")

    def change(self, **changes):
        before, now = status("nights"), self.refresh(self.text(**changes))
        self.columns |= changes
        assert (now["version"], now["products"]) == (before["version"] + 1, COUNT)
        return now


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    with site({}) as server:
        shop = Shop(folder := tmp_path_factory.mktemp("nights"), server)
        shop.table.write_text(shop.text())
        fetch = {"retries": 0, "requests_per_second": 10_000}
        config = write_config(folder, name="nights", catalog={"fetch": fetch})
        lookalike("train", shop.table, "--config", config)
        yield shop


def shuffled(cells):
    return Random(0).sample(cells, len(cells))


@pytest.mark.parametrize(
    ("column", "spoil", "words"),
    [
        ("label", shuffled, "label: "),
        ("colour", shuffled, "colour: "),
        ("image", lambda cells: cells[1:] + cells[:1], "image: 120 of the 120"),
        ("image", lambda cells: cells[:1] * COUNT, "image: 119 of the 120"),
    ],
)
def test_a_spoiled_column_stops_the_run_and_alerts(nights, column, spoil, words):
    with posted() as alerts:
        now = nights.refresh(nights.text(**{column: spoil(nights.columns[column])}), exit_code=3)
    assert (now["version"], now["others"]) == (1, [])
    assert words in nights.said and words in alerts[0]


def test_a_file_that_is_cut_off_stops_the_run(nights):
    assert nights.refresh(nights.text().partition(",399\n")[0] + ",3", exit_code=3)["version"] == 1
    assert "price of p99: '399' became '3'" in nights.said


def test_the_flag_lets_an_export_through_to_the_gate_which_still_refuses_a_useless_model(nights):
    now = nights.refresh(
        nights.text(label=shuffled(nights.columns["label"])), "--accept-export", exit_code=3
    )
    assert (now["version"], now["others"][0]["standing"]) == (1, "refused")
    assert "no better than guessing" in nights.said


def test_photos_out_of_reach_are_kept_and_those_that_are_gone_are_not(nights):
    pages = dict(nights.server.pages)
    for n in range(0, COUNT, 6):
        nights.server.pages[f"/spring/{n}"] = lambda request: request.answer(503)
    with posted() as alerts:
        for _ in range(3):
            assert not alerts
            now = nights.refresh(nights.text())
    assert (now["version"], now["products"]) == (1, COUNT)
    assert "The photos of 20 products" in alerts[0]
    nights.server.pages["/spring/0"] = lambda request: request.answer(410)
    now = nights.refresh(nights.text())
    assert (now["products"], now["metrics"]["unreachable_products"]) == (COUNT - 1, 19)
    nights.server.pages.update(pages)


def test_every_price_may_change(nights):
    now = nights.change(price=[str(400 + n) for n in range(COUNT)])
    assert "search precision is" in now["last_run"]["outcome"]


def test_some_labels_may_be_corrected(nights):
    labels = nights.columns["label"]
    nights.change(label=[labels[n - 1] if n % 20 == 1 else labels[n] for n in range(COUNT)])
    nights.change(label=labels)


def test_a_class_may_be_renamed(nights):
    now = nights.change(label=[name.replace("hat", "cap") for name in nights.columns["label"]])
    assert "on the champion's own test labels is 100.0%" in now["last_run"]["outcome"]


def test_a_season_may_bring_new_photos(nights):
    now = nights.change(
        image=nights.shoot("late-autumn", [list(COLOURS)[n % 3] for n in range(COUNT)])
    )
    assert now["metrics"]["photos_embedded"] == COUNT


def test_the_flag_lets_a_stopped_export_through_once(nights):
    text = nights.text(price=["0"] * COUNT)
    before = nights.refresh(text, exit_code=3)["version"]
    assert nights.refresh(text, "--accept-export")["version"] == before + 1
    nights.refresh(nights.text(colour=shuffled(nights.columns["colour"])), exit_code=3)


def test_a_damaged_champion_keeps_the_guards_on_and_is_replaced(nights):
    registry = Registry("nights")
    damaged = registry.champion()
    (registry.folder(damaged) / "manifest.json").write_text("{")
    few = "".join(nights.text().splitlines(keepends=True)[:4])
    nights.table.write_text(few)
    train(nights.table.parent, "nights", nights.table, exit_code=3)
    now = nights.refresh(nights.text())
    assert f"version {damaged.version} is damaged" in now["last_run"]["reasons"]
    assert len(json_lines("tag", "--all", *NAME)) == COUNT
