"""One service, whose registry is replaced by one where version 1 is another release."""

import shutil
from dataclasses import replace
from functools import partial
from urllib.parse import quote

import pyarrow as pa
import pytest
from mlflow import MlflowClient

from lookalike.index.product_table import JPEGS
from lookalike.release.building import build_release
from lookalike.release.contents import Release
from lookalike.release.folder import read_graph, read_provenance, read_release, write_release
from lookalike.release.manifest import MANIFEST
from lookalike.storage.stored import write_by_checksum
from lookalike.tracking.registry import RELEASE_FOLDER, Registry
from steps.context import feature_cache
from tests.commands import serving, wait_for

IDS = [".", "..", "a/../b", "/", "a//b/", "50%", "%2F", "a#b", "a?k=1", "a\nb", "a/similar", "é +"]


def with_other_ids(folder, into):
    release, provenance = read_release(folder), read_provenance(folder)
    products = list(provenance.catalog.products)
    for n, id in enumerate(IDS):
        products[n] = replace(products[n], id=id, style=f"style-{n // 2}", skus=(f"sku-{n}",))
    catalog = provenance.catalog.with_products(products)
    [segment] = build_release(catalog, release.models, False, feature_cache()).index.segments
    thumbnails = pa.table([[product.id.encode() for product in products]], schema=JPEGS)
    table = segment.table.model_copy(update={"thumbnails": thumbnails})
    segments = [segment.model_copy(update={"table": table})]
    index = release.index.model_copy(update={"segments": segments})
    release = Release(models=release.models, index=index)
    (target := into / RELEASE_FOLDER).mkdir(parents=True)
    write = partial(write_by_checksum, target)
    manifest = write_release(write, release, provenance, partial(read_graph, folder))
    (target / MANIFEST).write_text(manifest.model_dump_json())
    return into


@pytest.fixture(scope="module")
def restored(shop, tmp_path_factory):
    home, registry = tmp_path_factory.mktemp("restored"), Registry("lookalike")
    folder = registry.folder(registry.champion())
    database, backup, hidden = home / "mlflow.db", home / "backup.db", home / "hidden"
    mlflow = MlflowClient(f"sqlite:///{database}", f"sqlite:///{database}")
    mlflow.create_registered_model("lookalike")
    shutil.copy(database, backup)
    for file, model in {database: folder.parents[1], backup: with_other_ids(folder, home)}.items():
        mlflow = MlflowClient(f"sqlite:///{file}", f"sqlite:///{file}")
        mlflow.create_model_version("lookalike", model.as_uri(), file.stem, {"products": "49"})
        mlflow.set_registered_model_alias("lookalike", "champion", "1")
    hidden.write_text("hat-0\nstyle-0\nsku-5\n")
    with serving("--hide", hidden, LOOKALIKE_HOME=str(home)) as client:
        assert "lookalike_hidden_unmatched 2.0" in client.get("/metrics").text
        backup.replace(database)
        wait_for(lambda: client.get("/v1/products/hat-0/similar").status_code == 404)
        yield client


def test_the_restored_release_is_served_without_hidden_styles_and_skus(restored):
    results = restored.get("/v1/products/shoe-1/similar?k=99&all_colours=true").json()["results"]
    assert set(IDS) - {result["id"] for result in results} == {IDS[0], IDS[1], IDS[5]}
    assert "sku-" not in str(results)
    wait_for(lambda: "lookalike_hidden_unmatched 1.0" in restored.get("/metrics").text)


@pytest.mark.parametrize("id", IDS)
def test_every_id_works_in_its_routes(restored, id):
    answer = restored.get("/v1/products/similar", params={"id": id}).json()
    assert (answer["id"], restored.get(answer["photo"]).content) == (id, id.encode())
    if id.strip("."):
        assert restored.get(f"/v1/products/{quote(id, safe='')}/similar").json() == answer
