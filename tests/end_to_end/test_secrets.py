"""A catalog behind a password, a token and a header."""

import os
from base64 import b64encode

import pytest
import yaml

from lookalike.config.secrets import masked
from lookalike.storage.home import home
from lookalike.tracking.registry import Registry
from tests.commands import lookalike, status, write_config
from tests.servers import site
from tests.shops import write_table

BASIC = b64encode(b"me:hunter2pw").decode()
SECRETS = ["hunter2pw", "t0ken5150", "head3rvalue", BASIC]


def holding_secrets(*folders):
    files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
    return [f for f in files if any(map(f.read_bytes().__contains__, map(str.encode, SECRETS)))]


def forget_secrets():
    for name in list(os.environ):
        if name.startswith(("LOOKALIKE_CATALOG_URL", "LOOKALIKE_HEADER_")):
            del os.environ[name]


@pytest.fixture
def shop_site(tmp_path):
    def answer(request):
        path, _, query = request.path[1:].partition("?")
        given = request.headers["Authorization"], request.headers["X-Key"]
        has_token = path != "catalog.csv" or query == "id=3&token=t0ken5150"
        is_let_in = has_token and given == (f"Basic {BASIC}", "head3rvalue")
        request.answer(*((200, (tmp_path / path).read_bytes()) if is_let_in else (403,)))

    write_table(tmp_path, {"hat": 10, "shoe": 10})
    with site({f"/{file.relative_to(tmp_path)}": answer for file in tmp_path.rglob("*.*")}) as shop:
        yield shop
    forget_secrets()


def test_secrets_are_used_and_never_stored(tmp_path, shop_site):
    link = shop_site.address.replace("//", "//me:hunter2pw@") + "/catalog.csv?id=3&token=t0ken5150"
    catalog = {"source": link, "fetch": {"headers": {shop_site.address: {"X-Key": "head3rvalue"}}}}
    lookalike("train", "--config", write_config(tmp_path, name="locked", catalog=catalog))
    assert holding_secrets(home()) == []

    forget_secrets()
    refresh = ("refresh", "--name", "locked")
    assert "Set LOOKALIKE_CATALOG_URL to the whole link" in lookalike(*refresh, exit_code=1).output

    # As lookalike used to store it.
    registry = Registry("locked")
    config = registry.config(champion := registry.champion())
    older = config.catalog.model_validate(config.catalog.model_dump() | catalog)
    registry.set_config(champion, config.model_copy(update={"catalog": older}))
    table = tmp_path / "catalog.csv"
    table.write_text(table.read_text().replace("A hat", "A cap"))
    (tmp_path / "bare.yaml").write_text(yaml.dump({"name": "locked"}))
    lookalike("refresh", "--config", tmp_path / "bare.yaml")
    assert status("locked")["version"] == 2
    assert registry.config(registry.champion()).catalog.source == masked(link)
    assert holding_secrets(home()) == [registry.folder(champion).parents[1] / "config.json"]
