"""A reviewer corrects a label in the browser, and the next refresh has it."""

import subprocess
from contextlib import contextmanager

import httpx
import pytest
from selenium.webdriver import Keys

from lookalike.review.session import Review
from tests.commands import BIN, free_port, json_lines, lookalike, train
from tests.service.browsers import Page, chromium
from tests.shops import write_table

NAME = ["--name", "reviewed"]
COLOURS = {"hat": "Red", "shirt": "Green", "shoe": "Blue"}
# The second is on the test split.
MISLABELLED = {"hat-0": "shoe", "shirt-3": "hat", "shoe-1": "shirt"}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    table = write_table(tmp_path_factory.mktemp("reviewed"), dict.fromkeys(COLOURS, 16))
    rows = ["id,image,label,title,split,colour", "copy,hat/5.png,hat,A copy,train,Red"]
    for id, image, label, _, split in (
        line.split(",") for line in table.read_text().split("\n")[1:-1]
    ):
        colour = "" if id == "shoe-4" else COLOURS[label]
        rows.append(f"{id},{image},{MISLABELLED.get(id, label)},<b>{id}</b>,{split},{colour}")
    table.write_text("\n".join(rows) + "\n")
    train(table.parent, "reviewed", table, attributes=["colour"])
    return table


@contextmanager
def reviewing():
    command = [BIN / "lookalike", "review", "--port", str(port := free_port()), *NAME]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert "Reviewing" in server.stdout.readline()
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()


def test_wrong_labels_come_before_empty_cells_and_duplicates(table):
    doubts = Review.of_champion("reviewed").doubts
    assert {(d.id, d.suggested) for d in doubts[:3]} == {
        (id, id.split("-")[0]) for id in MISLABELLED
    }
    assert {(d.kind, d.id, d.suggested) for d in doubts[3:]} == {
        ("empty", "shoe-4", "Blue"),
        ("duplicate", "hat-5", "copy"),
    }


def test_decisions_by_keyboard_show_after_a_refresh_and_are_not_raised_again(table):
    with reviewing() as address, chromium() as driver:
        page = Page(driver, address).open()

        def shown(number):
            page.find("#progress", f"{number} of 5")
            return page.find("h3").text.removeprefix("<b>").removesuffix("</b>")

        accepted = shown(1)
        assert not page.violations()
        page.press("k")
        shown(2)
        page.press("u")
        shown(1)
        page.press("a")
        confirmed = shown(2)
        page.press("k")
        typed = shown(3)
        page.press("c", typed.split("-")[0].upper(), Keys.ENTER)
        for number in (4, 5):
            shown(number)
            page.press("a")
        page.find("#done")

        assert httpx.get(f"{address}doubts", headers={"Host": "shop.example"}).status_code == 400
        assert httpx.put(f"{address}doubts/9", json={"value": "hat"}).status_code == 404
    assert len((table.parent / "reviewed-corrections.csv").read_text().splitlines()) == 7
    assert not Review.of_champion("reviewed").doubts

    assert "Now the champion" in lookalike("refresh", *NAME).stdout
    expected = {id: id.split("-")[0] for id in (accepted, typed)} | {
        confirmed: MISLABELLED[confirmed]
    }
    tags = {tag["id"]: tag for tag in json_lines("tag", "--all", *NAME)}
    assert {id: tags[id]["label"] for id in expected} == expected
    assert tags["shoe-4"]["empty"] == []
    [copy] = json_lines("search", "--id", "copy", "-k", 50, *NAME)
    labels = {result["id"]: result["label"] for result in copy["results"]}
    assert labels.items() >= expected.items()
    assert "hat-5" not in labels
    assert not Review.of_champion("reviewed").doubts


def test_a_label_that_is_fixed_in_the_export_trains_the_heads_again(table):
    before = json_lines("status", *NAME)[0]["models"]
    table.write_text(table.read_text().replace("hat/8.png,hat", "hat/8.png,shirt"))
    lookalike("refresh", *NAME)
    assert json_lines("status", *NAME)[0]["models"] != before
