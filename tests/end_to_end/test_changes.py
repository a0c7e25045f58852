"""The product that is published at noon. Each test starts where the one before it left off."""

import subprocess

import pytest

from lookalike.storage.home import home
from lookalike.tracking.registry import Registry
from tests.commands import BIN, json_lines, lookalike, serving, status, train, wait_for
from tests.shops import photo, write_table

NAME = ("--name", "noon")


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("noon")
    table = write_table(folder, {"hat": 80, "shoe": 80})
    # More than the sample, as at a million products.
    train(folder, "noon", table, scale={"sample": 100, "stall_minutes": None})
    photo("hat", 77).save(folder / "new.png")
    return table


@pytest.fixture(scope="module")
def client(table):
    with serving(*NAME) as client:
        yield client


def changes(table, text):
    (file := table.with_name("noon.csv")).write_text(text)
    return "refresh", "--changes", file, *NAME


def served(client, version):
    wait_for(lambda: client.get("/healthz").json()["version"] == version)
    answers = (client.get(f"/v1/products/{id}/similar") for id in ("new", "hat-1", "shoe-1"))
    return {answer.json()["id"]: answer.json()["title"] for answer in answers if answer.is_success}


def test_a_catalog_larger_than_the_sample_is_indexed_whole(table):
    assert len(json_lines("tag", "--all", *NAME)) == 160
    assert status("noon")["metrics"]["test_photos"] < 35


def test_changes_make_a_version_that_stores_only_them(table, client):
    text = "id,image,label,title,action\nnew,new.png,hat,New,\nhat-1,,hat,Sale,\nshoe-1,,,,remove\n"
    lookalike(*changes(table, text))
    titles, now = served(client, 2), status("noon")
    assert (titles["new"], titles["hat-1"], "shoe-1" in titles) == ("New", "Sale", False)
    assert (now["models"], now["metrics"]["photos_embedded"]) == (now["others"][0]["models"], 1)
    registry = Registry("noon")
    first, second = (set(registry.files(registry.version(number))) for number in (1, 2))
    assert len(first - second) < len(first & second)


def test_changes_are_validated(table):
    text = "id,label\n" + "".join(f"hat-{n},shoe\nshoe-{n},hat\n" for n in range(2, 30))
    assert "looks broken" in lookalike(*changes(table, text), exit_code=3).stderr
    assert status("noon")["version"] == 2


def test_a_kill_while_the_version_is_stored_leaves_the_champion(table, client):
    files, before = home() / "artifacts/noon/files", served(client, 2)
    stored = set(files.iterdir())
    with subprocess.Popen([BIN / "lookalike", *changes(table, "id,title\nnew,Newer\n")]) as refresh:
        wait_for(lambda: set(files.iterdir()) - stored)
        refresh.kill()
    assert (status("noon")["version"], served(client, 2)) == (2, before)


def test_they_can_be_rolled_back(client):
    lookalike("rollback", *NAME)
    assert "new" not in served(client, 1)
    lookalike("promote", 2, *NAME)
    assert "new" in served(client, 2)


def test_the_next_export_is_the_truth(client):
    lookalike("refresh", *NAME)
    titles = served(client, status("noon")["version"])
    assert ("new" in titles, titles["hat-1"], "shoe-1" in titles) == (False, "A hat", True)
