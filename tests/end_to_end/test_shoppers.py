"""The default members on real photos: words, names and photos of other things."""

import csv

import numpy as np
import pytest
from PIL import Image
from skimage import data

from lookalike import LookalikeError, load
from lookalike.catalog.samples import sample_folder
from lookalike.config import parse_config
from lookalike.config.catalog import DEMO_SAMPLE
from lookalike.config.defaults import with_defaults
from tests.commands import json_lines, lookalike, serving, status, train

PHOTOS, KINDS = sample_folder(DEMO_SAMPLE), ["dress", "hat", "longsleeve", "shoes", "t-shirt"]
DEFAULTS = {key: with_defaults({})[key] for key in ("members", "ensemble")}
COLOURS = ["black", "white", "red", "blue"]


def write_catalog(folder, label):
    """Ten products a class. Only tops have their sleeves given."""
    sleeves = {"longsleeve": "long", "t-shirt": "short"}
    rows = [
        [
            f"{kind}-{n}",
            file,
            label(kind),
            f"{'Acme' if n == 7 else 'Other'} {n}",
            sleeves.get(kind),
        ]
        for kind in KINDS
        for n, file in enumerate(sorted((PHOTOS / "train" / kind).iterdir())[:10])
    ]
    with (folder / "catalog.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "image", "label", "title", "sleeves"], *rows])
    return folder / "catalog.csv"


def unseen(kind):
    return sorted((PHOTOS / "test" / kind).iterdir())


def kinds(answer):
    return {result.id.rpartition("-")[0] for result in answer.results}


def accuracy(shop, label):
    return np.mean([tag.label == label(kind) for kind in KINDS for tag in shop.tag(unseen(kind))])


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shoppers")
    attributes = {"sleeves": None, "colour": {"values": COLOURS, "classes": KINDS[1:]}}
    train(folder, "shoppers", write_catalog(folder, str), **DEFAULTS, attributes=attributes)
    return load(name="shoppers")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("sneakers", "shoes"),
        ("une robe", "dress"),
        ("Mütze oder Kappe", "hat"),
        ("tshrit", "t-shirt"),
    ],
)
def test_words_find_their_kind(shop, text, kind):
    answer = shop.search(text=text, k=3)
    assert kinds(answer) == {kind}
    assert all(0 < result.score <= 1 for result in answer.results)


def test_meaning_and_keywords_join(shop):
    assert shop.search(text="acme footwear").results[0].id == "shoes-7"
    assert kinds(shop.search(text="sneakers", filters="label=hat")) == {"hat"}
    assert status("shoppers")["metrics"]["text_search_precision_at_10"] > 0.8


def test_words_change_a_photo_or_a_product(shop):
    for asked in ({"photo": unseen("t-shirt")[1]}, {"id": "t-shirt-0"}):
        assert kinds(shop.search(**asked, k=3)) == {"t-shirt"}
        assert kinds(shop.search(**asked, text="as a dress", k=3)) == {"dress"}


def test_an_attribute_is_told_from_its_values_names_and_filtered_on(shop):
    grey = np.asarray(Image.open(unseen("t-shirt")[0]).convert("L"))[..., None] / 255
    for colour, tint in (("red", (255, 20, 20)), ("blue", (20, 60, 255))):
        dyed = Image.fromarray((grey**0.5 * tint).astype("u1"))
        assert shop.tag(dyed).attributes["colour"] == colour
    black = shop.search(text="clothes", filters="colour=black").results
    assert {result.attributes["colour"] for result in black} == {"black"}


def test_an_attribute_is_empty_for_classes_that_lack_it(shop):
    tags = {tag.id: tag for tag in shop.release.tag_products()}
    assert [set(tags[f"{kind}-0"].attributes) for kind in ("dress", "shoes", "t-shirt")] == [
        set(),
        {"colour"},
        {"colour", "sleeves"},
    ]
    assert tags["shoes-0"].empty == ["colour"]
    assert "sleeves" not in shop.tag(unseen("shoes")[0]).attributes


def test_only_photos_of_other_things_are_unsure(shop):
    others = [data.chelsea(), data.coffee(), data.rocket(), data.brick(), data.text()]
    assert all(tag.unsure for tag in shop.tag(list(map(Image.fromarray, others))))
    scene = Image.fromarray(data.brick()).convert("RGB")
    scene.paste(Image.open(unseen("shoes")[0]).resize((330, 400)), (90, 60))
    assert ((tag := shop.tag(scene)).label, tag.unsure) == ("shoes", False)


def test_the_very_product_comes_first_and_scores_run_from_0_to_1(shop):
    own = Image.open(sorted((PHOTOS / "train/dress").iterdir())[3])
    results = shop.search(
        own.rotate(5).crop((10, 10, own.width - 10, own.height - 10)), k=50
    ).results
    assert results[0].id == "dress-3"
    assert all(0 < result.score <= 1 for result in results)


def test_every_interface_takes_words(shop):
    expected = shop.search(text="sneakers", k=2).model_dump()
    assert json_lines("search", "--text", "sneakers", "-k", 2, "--name", "shoppers") == [expected]
    with serving("--name", "shoppers") as client:
        assert client.get("/v1/search?text=sneakers&k=2").json() == expected
        similar = client.get("/v1/products/hat-0/similar?text=shoes&k=1").json()
        photo = {"photo": unseen("hat")[0].read_bytes()}
        changed = client.post("/v1/search?text=shoes&k=1", files=photo).json()
        assert [answer["results"][0]["label"] for answer in (similar, changed)] == ["shoes"] * 2
        for text in ("+", "a" * 1001):
            assert client.get(f"/v1/search?text={text}").status_code == 422
    assert "Give one of" in lookalike("search", "--name", "shoppers", exit_code=2).output


def test_few_photos_a_class_are_enough_even_where_labels_are_codes(shop, tmp_path):
    def code(kind):
        return f"C{17 + KINDS.index(kind)}"

    train(tmp_path, "codes", write_catalog(tmp_path, code), **DEFAULTS, attributes=[])
    coded = load(name="codes")
    assert accuracy(shop, str) >= 0.85
    assert accuracy(coded, code) >= 0.85
    assert kinds(coded.search(text="sneakers", k=3)) == {"shoes"}


def test_a_catalog_without_labels_is_given_class_names(shop, tmp_path):
    catalog = write_catalog(tmp_path, lambda kind: "")
    train(tmp_path, "named", catalog, **DEFAULTS, attributes={"label": KINDS})
    assert accuracy(named := load(name="named"), str) >= 0.8
    assert kinds(named.search(text="clothes", filters="label=shoes")) == {"shoes"}
    catalog.write_text(catalog.read_text().replace("Acme", "Apex"))
    assert "Now the champion" in lookalike("refresh", "--name", "named").stdout
    assert "No new version" in lookalike("refresh", "--name", "named").stdout


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"attributes": {"pattern": ["solid", "Solid"]}}, "two values or more"),
        (
            {"attributes": {"pattern": ["a", "b"]}, "members": [{"backbone": "vgg16"}]},
            "siglip2-base",
        ),
    ],
)
def test_names_that_cannot_work_are_refused(settings, message):
    with pytest.raises(LookalikeError, match=message):
        parse_config(with_defaults(settings))
