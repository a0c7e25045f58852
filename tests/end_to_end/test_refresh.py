"""One shop's life, act by act. Each test starts from where the one before it left off."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from threading import Event

import pytest
from apscheduler.events import EVENT_JOB_EXECUTED
from apscheduler.schedulers.blocking import BlockingScheduler
from zenml.client import Client

from lookalike import load
from lookalike.lifecycle.cron import Cron
from lookalike.lifecycle.drift import checks
from lookalike.lifecycle.drift.query_log import logged_queries
from lookalike.release.folder import check_release
from lookalike.storage.home import home
from lookalike.tracking.connection import connect
from lookalike.tracking.registry import Registry
from tests.alerter import posted
from tests.commands import BIN, json_lines, lookalike, run, serving, status, train, wait_for
from tests.releases import contents_file
from tests.servers import site
from tests.shops import encoded, photo

NAME = ("--name", "daily")
HAT = {"photo": encoded(photo("hat", 1))}


class Daily:
    def __init__(self, folder):
        self.folder, self.table, self.rows = folder, folder / "catalog.csv", {}

    def add(self, label, numbers):
        for number in numbers:
            photo(label, number).save(self.folder / f"{label}-{number}.png")
            split = "test" if number % 3 == 0 else "train"
            self.rows[f"{label}-{number}"] = {"label": label, "split": split, "price": "10"}

    def write(self):
        lines = [f"{id},{id}.png,{','.join(cells.values())}\n" for id, cells in self.rows.items()]
        self.table.write_text("id,image,label,split,price\n" + "".join(lines))

    def refresh(self, *options, exit_code=0):
        self.write()
        self.result = lookalike("refresh", *NAME, *options, exit_code=exit_code)
        return status("daily")

    def served(self):
        return {line["id"] for line in json_lines("tag", "--all", *NAME)}


@pytest.fixture(scope="module")
def daily(tmp_path_factory):
    shop = Daily(tmp_path_factory.mktemp("daily"))
    shop.add("hat", range(45))
    shop.add("shoe", range(45))
    shop.write()
    train(shop.folder, "daily", shop.table, keep={"champions": 3})
    return shop


def test_no_change_makes_no_version(daily):
    daily.rows = dict(reversed(daily.rows.items()))
    now = daily.refresh()
    assert (now["version"], now["others"], now["last_run"]["action"]) == (1, [], "nothing")


def test_a_small_change_keeps_the_models_and_embeds_only_what_is_new(daily):
    daily.add("hat", [100])
    del daily.rows["shoe-1"]
    daily.rows["shoe-2"]["price"] = "99"
    now = daily.refresh()
    assert (now["version"], now["models"]) == (2, now["others"][0]["models"])
    assert now["metrics"]["photos_embedded"] == 1
    assert "1 added, 1 removed, 1 with new values" in now["last_run"]["reasons"]
    assert daily.served() == set(daily.rows)
    [answer] = json_lines("search", daily.folder / "hat-100.png", *NAME)
    assert answer["results"][0]["id"] == "hat-100"
    [answer] = json_lines("search", "--id", "hat-1", "--filter", "price>50", *NAME)
    assert [result["id"] for result in answer["results"]] == ["shoe-2"]


def test_queries_and_the_service_take_a_version(daily):
    connect().set_registered_model_alias("daily", "first", "1")
    for version in (1, "first"):
        assert json_lines("search", "--id", "shoe-1", "--version", version, *NAME)
    connect().delete_registered_model_alias("daily", "first")
    assert "shoe-1" in lookalike("search", "--id", "shoe-1", *NAME, exit_code=1).stderr
    assert "version 9" in lookalike("tag", "--all", "--version", 9, *NAME, exit_code=1).stderr
    assert "shoe-1" in {line["id"] for line in json_lines("tag", "--all", "--version", 1, *NAME)}
    assert (load(name="daily").version, load(name="daily", version=1).version) == (2, 1)
    with serving(*NAME, "--version", 1) as client:
        answer = client.get("/v1/products/shoe-1/similar")
        assert (answer.status_code, answer.headers["Lookalike-Version"]) == (200, "1")


def test_two_versions_store_a_graph_once(daily):
    graphs = list((home() / "artifacts/daily").glob("*/artifacts/model/**/*.bin"))
    assert len(graphs) == 2
    assert graphs[0].samefile(graphs[1])


def test_a_catalog_that_shrinks_stops_the_run_and_alerts(daily):
    whole, daily.rows = daily.rows, dict(list(daily.rows.items())[:40])
    with posted() as alerts:
        assert daily.refresh(exit_code=3)["version"] == 2
    daily.rows = whole
    assert "--allow-shrink" in daily.result.stderr
    assert ["the catalog has 40 products" in alert for alert in alerts] == [True]


def test_models_from_spoiled_labels_are_refused_and_not_trained_again(daily):
    whole = {id: dict(cells) for id, cells in daily.rows.items()}
    for label, wrong in (("hat", "shoe"), ("shoe", "hat")):  # New, so nothing contradicts them.
        daily.add(label, numbers := [n for n in range(300, 420) if n % 3])
        for number in numbers:
            daily.rows[f"{label}-{number}"]["label"] = wrong
    with posted() as alerts:
        now = daily.refresh(exit_code=3)
    refused = now["others"][0]
    assert (now["version"], refused["version"], refused["standing"]) == (2, 3, "refused")
    assert refused["reason"] in daily.result.stderr
    assert refused["reason"] in alerts[0]

    held = daily.refresh(exit_code=3)
    assert "but version 3 was refused" in held["last_run"]["reasons"]
    assert held["models"] == now["models"]

    del whole["shoe-4"]
    daily.rows = whole
    assert (daily.refresh("--allow-shrink")["version"], daily.served()) == (5, set(whole))


def test_a_new_class_raises_drift_and_is_learned(daily):
    daily.add("shirt", range(24))
    now = daily.refresh()
    assert "a new class: shirt" in now["last_run"]["reasons"]
    assert now["metrics"]["monitoring/drift/drifted_columns"] > 0
    assert now["metrics"]["monitoring/accuracy/new"] < 0.1
    files = connect().list_artifacts(now["run_id"], "monitoring")
    assert {file.path for file in files} == {"monitoring/drift.html", "monitoring/accuracy.html"}
    assert json_lines("tag", daily.folder / "shirt-3.png", *NAME)[0]["label"] == "shirt"


def test_swaps_under_load_lose_no_request_and_mix_no_releases(daily):
    shirt, answers, over = {"photo": encoded(photo("shirt", 3))}, set(), Event()
    with serving(*NAME) as client, ThreadPoolExecutor(3) as pool:

        def ask():
            while not over.is_set():
                answer = client.post("/v1/search", files=shirt)
                answers.add((answer.status_code, answer.headers["Lookalike-Version"], answer.text))

        callers = [pool.submit(ask) for _ in range(3)]
        try:
            for command, version in [(["rollback"], 5), (["promote", 6], 6)] * 2:
                lookalike(*command, *NAME)
                wait_for(lambda: client.get("/healthz").json()["version"] == version)  # noqa: B023
        finally:
            over.set()
        for caller in callers:
            caller.result()
    found = sorted((code, version, "shirt" in text) for code, version, text in answers)
    assert found == [(200, "5", False), (200, "6", True)]


def test_a_refresh_does_not_undo_a_rollback(daily):
    lookalike("rollback", *NAME)
    before, now = status("daily"), daily.refresh()
    assert (now["models"], daily.served()) == (before["models"], set(daily.rows))
    assert "version 6 was rolled back" in now["last_run"]["reasons"]
    lookalike("promote", 6, *NAME)


def test_the_service_hides_stock_logs_queries_and_refuses_a_damaged_release(daily):
    (hidden := daily.folder / "hidden.txt").write_text("")
    registry = Registry("daily")
    with serving(*NAME, "--hide", hidden, "--log-queries") as client:

        def first():
            return client.post("/v1/search", files=HAT).json()["results"][0]["id"]

        def similar():
            answer = client.get("/v1/products/hat-0/similar?k=99&all_colours=true").json()
            return [result["id"] for result in answer["results"]]

        assert {first() for _ in range(12)} == {"hat-1"} and "hat-1" in similar()
        hidden.write_text("\ufeffhat-1\r\nunknown\r\n")
        wait_for(lambda: first() != "hat-1")
        assert "hat-1" not in similar()  # Though that answer was cached.
        wait_for(lambda: logged_queries(registry.champion()))

        damaged = contents_file(registry.folder(registry.version(7)))
        content = damaged.read_bytes()
        damaged.write_bytes(b"altered")
        assert "damaged" in lookalike("promote", 7, *NAME, exit_code=1).stderr
        connect().set_registered_model_alias("daily", "champion", "7")
        wait_for(lambda: 'following the champion"} 1.0' in client.get("/metrics").text)
        assert (client.get("/healthz").json()["version"], first() != "hat-1") == (6, True)
        connect().set_registered_model_alias("daily", "champion", "6")
        damaged.write_bytes(content)


def test_a_killed_run_blocks_others_only_while_it_lives(daily):
    asked, over = Event(), Event()
    with site({"/catalog": lambda _: (asked.set(), over.wait())}) as server:
        command = [BIN / "lookalike", "refresh", f"{server.address}/catalog", *NAME]
        with subprocess.Popen(command) as other:
            try:
                assert asked.wait(120)
                daily.refresh(exit_code=4)
            finally:
                other.kill()
                over.set()
    with posted() as alerts:
        now = daily.refresh()
    assert "was killed" in alerts[0]
    assert (now["version"], now["last_run"]["status"]) == (6, "finished")


def test_logged_queries_are_checked(daily):
    [last] = connect().search_runs(
        [connect().get_experiment_by_name("daily").experiment_id], max_results=1
    )
    assert "queries: drift in" in last.data.tags["notes"]
    assert last.data.tags["action"] == "nothing"


def test_a_check_that_fails_calls_for_retraining(daily, monkeypatch):
    monkeypatch.setattr(checks, "find_drift", lambda *_: 1 / 0)
    daily.add("shoe", range(200, 210))
    assert "the drift check failed" in daily.refresh()["last_run"]["reasons"]


def test_old_releases_and_step_outputs_are_pruned(daily):
    versions = Registry("daily").versions()
    assert [version.version for version in versions] == [8, 7, 6, 3]
    models = list((home() / "artifacts/daily").glob("*/artifacts/model"))
    assert {folder.parts[-3] for folder in models} == {version.run_id for version in versions}

    for version in versions:
        check_release(Registry("daily").folder(version))
    needed = {name for version in versions for name in Registry("daily").files(version)}
    assert {file.name for file in (home() / "artifacts/daily/files").iterdir()} == needed

    def has_outputs(version):
        id = connect().get_run(version.run_id).data.tags["zenml.run_id"]
        uri = Client().get_pipeline_run(id).steps["fit_search"].output.uri
        return Client().active_stack.artifact_store.exists(uri)

    assert (has_outputs(versions[0]), has_outputs(versions[2])) == (True, False)


def test_zenml_runs_the_refresh_too(daily):
    (config := daily.folder / "refresh.yaml").write_text("parameters: {config: {name: daily}}")
    done = run("zenml", "pipeline", "run", "pipelines.refresh.refresh", "--config", config)
    assert "Nothing to do" in done.stderr


def test_what_cannot_be_compared_is_left_to_a_person(daily, shop):
    train(daily.folder, "daily", shop / "catalog.csv", exit_code=3)
    [newest, *_] = status("daily")["others"]
    assert "another catalog" in newest["reason"]
    assert (
        f"lookalike promote {newest['version']} --name daily"
        in status("daily")["last_run"]["outcome"]
    )


def test_a_schedule_runs_in_the_foreground(daily, monkeypatch):
    soon, started = iter([datetime.now().astimezone() + timedelta(seconds=0.1)]), []
    monkeypatch.setattr(Cron, "get_next_fire_time", lambda *_: next(soon, None))
    start = BlockingScheduler.start

    def start_until_one_has_run(scheduler):
        scheduler.add_listener(lambda _: scheduler.shutdown(wait=False), EVENT_JOB_EXECUTED)
        started.append(status("daily")["last_run"])
        start(scheduler)

    monkeypatch.setattr(BlockingScheduler, "start", start_until_one_has_run)
    assert "ended with status 0" in lookalike("schedule", "0 3 * * *", *NAME).stdout
    assert status("daily")["last_run"]["outcome"] == "No new version." != started[0]["outcome"]


def test_a_catalog_that_moved_is_followed_without_a_new_version(daily):
    before, daily.table = status("daily")["version"], daily.table.rename(daily.folder / "moved.csv")
    assert daily.refresh(daily.table)["version"] == before
    assert Registry("daily").config(Registry("daily").champion()).catalog.source == str(daily.table)
