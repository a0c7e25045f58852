"""The docs' links, and their snippets on catalogs, configuration and Python, run as they stand."""

import re
import shlex
import shutil
from pathlib import Path

import boto3
import pandas as pd
import pytest
from moto.server import ThreadedMotoServer

from tests.catalog.test_exports import MAGENTO, MERCHANT_TABLE, SHOPIFY, as_feed
from tests.commands import json_lines, lookalike, run
from tests.servers import site
from tests.shops import encoded, photo, write_folders, write_table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / f"docs/{name}.md" for name in ("catalogs", "configuration")]
SNIPPETS = [
    pytest.param(language, text, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, (language, text) in enumerate(
        re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    )
]
PHOTOS = ("red.png", "blue.png", "cap.png", "back.png", "group.png")
# It has every column that a snippet names.
TABLE = pd.DataFrame(
    dict.fromkeys(("id", "sku", "model"), ("1", "2"))
    | dict.fromkeys(("image", "photo", "front", "back"), PHOTOS[:2])
    | dict.fromkeys(("label", "category", "articleType"), ("Tunics", "Free Gifts"))
    | {"masterCategory": "Apparel", "on_hand": 1, "mood": "Calm", "description": "Soft"}
)
WOOCOMMERCE = (
    "ID,Type,Name,Images,Regular price,Visibility in catalog\n1,simple,Cap,cap.png,5,visible"
)


@pytest.fixture(scope="module")
def s3_endpoint():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    address = "http://{}:{}".format(*server.get_host_and_port())
    s3 = boto3.client("s3", endpoint_url=address, region_name="us-east-1")
    s3.create_bucket(Bucket="shop")
    s3.put_object(Bucket="shop", Key="catalog.parquet", Body=TABLE.to_parquet())
    for key in (*PHOTOS, "photos/hat/1.png"):
        s3.put_object(Bucket="shop", Key=key, Body=encoded(photo(key)))
    yield address
    server.stop()


@pytest.fixture
def shop_site(tmp_path, monkeypatch, s3_endpoint):
    """The files that the snippets name, in the working directory and at the shop's address."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
    for variable in re.findall(r"\$([A-Z_]+TOKEN)", "".join(map(Path.read_text, PAGES))):
        monkeypatch.setenv(variable, "sesame")
    for folder in map(Path, (".", "shop", "media", "pub/media/catalog/product")):
        folder.mkdir(parents=True, exist_ok=True)
        for name in PHOTOS:
            photo(name).save(folder / name)
    TABLE.to_csv("shop/catalog.csv", index=False)
    exports = {"products_export": SHOPIFY, "magento": MAGENTO, "woocommerce": WOOCOMMERCE}
    for name, text in exports.items():
        Path(f"{name}.csv").write_text(text)
    write_folders(Path("nested"), {"MEN/Tees/1": 2, "WOMEN/Hats/2": 2})
    shutil.make_archive("photos", "zip", write_folders(Path("classes"), {"hat": 2}))
    pages = {f"/feeds/{name}": encoded(photo(name)) for name in PHOTOS}
    with site(pages | {"/feeds/google.xml": as_feed(MERCHANT_TABLE).encode()}) as server:
        yield server.address


def products(*arguments):
    lines = json_lines(*arguments)
    assert not [line for line in lines if line.get("left_out")]
    return [line for line in lines if "id" in line]


@pytest.mark.parametrize(("language", "text"), SNIPPETS)
def test_a_snippet_works(language, text, shop_site):
    text = re.sub(r"https://(cdn\.)?shop\.example", shop_site, text)
    if language == "sh":
        for program, *arguments in (shlex.split(line, comments=True) for line in text.splitlines()):
            assert program == "lookalike"
            assert products(*arguments)
    elif language == "yaml":
        Path("config.yaml").write_text(text)
        source = "nested" if "levels" in text else "shop/catalog.csv"
        assert products("check", *[source] * ("source:" not in text), "--config", "config.yaml")
    elif language == "csv":
        Path("images").mkdir()
        photo().save("images/1.jpg")
        Path("table.csv").write_text(text)
        [product] = products("check", "table.csv")
        assert (product["id"], product["attributes"]) == ("0108775015", {"colour": "Black"})
    else:  # Folder layouts, side by side.
        rows = [re.findall(r"\S+\.jpg", line) for line in text.splitlines()]
        for number, layout in enumerate(
            [[r[0] for r in rows if len(r) > 1], [r[-1] for r in rows]]
        ):
            for file in (Path(str(number), name) for name in layout):
                file.parent.mkdir(parents=True, exist_ok=True)
                photo(str(file)).save(file)
            assert {p["label"] for p in products("check", f"{number}/shop")} == {"dress", "hat"}
        assert "Classes: dress" in lookalike("check", "1/shop").stdout


def test_the_python_examples_work(tmp_path):
    table = write_table(tmp_path / "shop", {"hat": 8, "shoe": 8})
    table.write_text(table.read_text().replace("label", "articleType", 1))
    photo("hat", seed=99).save(tmp_path / "photo.jpg")
    readme, page = (
        re.findall(r"^```python\n(.*?)^```", (ROOT / name).read_text(), re.DOTALL | re.MULTILINE)[0]
        for name in ("README.md", "docs/python.md")
    )
    assert len(readme.splitlines()) == 5
    home = {"LOOKALIKE_HOME": None, "ZENML_CONFIG_PATH": None}

    *_, label, ids = run("python", "-c", readme, env=home, cwd=tmp_path).stdout.splitlines()
    assert label == "hat"
    assert ids.count("'hat-") == 5
    assert run("python", "-c", page, env=home, cwd=tmp_path).stdout.startswith("hat ")


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
