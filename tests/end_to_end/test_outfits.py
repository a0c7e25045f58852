import csv
import json
from io import BytesIO

import pytest
from PIL import Image
from skimage import data

import lookalike as api
from lookalike.catalog.samples import sample_folder
from lookalike.config import parse_config
from lookalike.config.catalog import DEMO_SAMPLE
from lookalike.config.defaults import with_defaults
from lookalike.errors import LookalikeError
from lookalike.photos import budget
from lookalike.tracking.connection import tracking_uri
from tests.commands import json_lines, lookalike, run, serving, train

NAME, SOLD, SIDE = "outfits", ("t-shirt", "pants", "outwear"), 400
MEMBERS = [{"backbone": "siglip2-base", "size": 160, "int8": True, "trials": 0}]


def photos(split, label):
    return sorted(sample_folder(DEMO_SAMPLE).glob(f"**/{split}/{label}/*"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """scene.jpg is stored sideways. It has a T-shirt, trousers, and shoes, which aren't sold."""
    folder = tmp_path_factory.mktemp(NAME)
    rows = [
        f"{label}-{n},{photo},{label},{10 + n},https://shop.example/{label}-{n}\n"
        for label in SOLD
        for n, photo in enumerate(photos("train", label)[:8])
    ]
    (folder / "catalog.csv").write_text("".join(["id,image,label,price,link\n", *rows]))
    train(folder, NAME, folder / "catalog.csv", members=MEMBERS, outfits=True)

    scene, exif = Image.new("RGB", (3 * SIDE, 2 * SIDE), "white"), Image.Exif()
    for place, label in enumerate(("t-shirt", "pants", "shoes")):
        scene.paste(Image.open(photos("test", label)[0]).resize((360, 480)), (place * SIDE, 160))
    exif[0x0112] = 6
    scene.transpose(Image.Transpose.ROTATE_90).save(folder / "scene.jpg", exif=exif, quality=95)
    return folder


@pytest.fixture(scope="module")
def outfits(folder):
    return api.load(name=NAME)


@pytest.fixture(scope="module")
def expected(folder, outfits):
    return outfits.search(folder / "scene.jpg", outfit=True, k=3).model_dump()["garments"]


def test_each_thing_that_is_sold_has_an_upright_box_and_results_of_its_kind(expected):
    places = {g["label"]: (g["box"][0] + g["box"][2]) // 2 // SIDE for g in expected}
    assert places == {"t-shirt": 0, "pants": 1}
    for garment in expected:
        assert garment.keys() == {"box", "label", "confidence", "results"}
        assert 140 < garment["box"][1] < garment["box"][3] < 660
        assert [result["label"] for result in garment["results"]] == [garment["label"]] * 3


def test_a_person_a_product_and_neither(outfits):
    person, nothing = (Image.fromarray(pixels) for pixels in (data.astronaut(), data.coffee()))
    asked = [person, photos("test", "pants")[1], photos("test", "shoes")[1], nothing]
    answers = outfits.search(asked, outfit=True)
    labels = [[garment.label for garment in answer.garments] for answer in answers]
    assert labels == [["outwear"], ["pants"], [], []]
    assert answers[0]._repr_html_().count("<img") == 1 + len(answers[0].garments[0].results)
    assert "no garment found" in answers[-1]._repr_html_()


def test_a_box_filters_and_words_apply_and_the_photo_is_decoded_once(folder, outfits, monkeypatch):
    decoded, decode = [], budget.decode
    monkeypatch.setattr(budget, "decode", lambda *given: decoded.append(1) or decode(*given))
    asked = {"outfit": True, "box": (SIDE, 100, 2 * SIDE, 700), "filters": "price=..12"}
    [plain] = outfits.search(folder / "scene.jpg", **asked).garments
    assert len(decoded) == 1
    assert SIDE <= plain.box[0] < plain.box[2] <= 2 * SIDE
    assert {result.attributes["price"] for result in plain.results} == {"10", "11", "12"}
    [changed] = outfits.search(folder / "scene.jpg", text="in red", **asked).garments
    assert [r.score for r in changed.results] != [r.score for r in plain.results]


def test_the_detector_is_loaded_only_once_it_is_used(folder):
    shop = api.load(name=NAME)
    shop.warm_up()
    shop.search(folder / "scene.jpg")
    assert shop.release.models.garments.detector.key not in dict(shop.engine._compiled.keys())


def test_the_command_prints_json_and_writes_a_table(folder, expected):
    asked = ("search", folder / "scene.jpg", "--outfit", "-k", 3, "--name", NAME)
    line, failure = json_lines(*asked, "lost.jpg", "--out", folder / "out.csv", exit_code=1)
    assert line == {"photo": str(folder / "scene.jpg"), "garments": expected}
    *rows, last = csv.DictReader((folder / "out.csv").read_text().splitlines())
    assert [(row["label"], int(row["left"]), row["lookalike"]) for row in rows] == [
        (g["label"], g["box"][0], result["id"]) for g in expected for result in g["results"]
    ]
    assert {row["photo"] for row in rows} == {line["photo"]}
    assert last["error"] == failure["error"]
    assert ",".join(map(str, expected[0]["box"])) in lookalike(*asked).stdout
    assert "takes photos" in lookalike("search", "--all", "--outfit", exit_code=2).output


def test_the_table_of_all_lookalikes_has_links_photos_and_prices(folder):
    lookalike("search", "--all", "-k", 1, "--name", NAME, "--out", folder / "all.csv")
    first, *_ = csv.DictReader((folder / "all.csv").read_text().splitlines())
    assert [*first][-4:] == ["title", "link", "photo", "price"]
    assert first["link"] == f"https://shop.example/{first['lookalike']}"
    assert (first["photo"], first["price"]) == ("", f"1{first['lookalike'][-1]}")


def test_the_service_answers_alike_without_hidden_products(folder, expected):
    (folder / "hidden.txt").write_text(hidden := expected[0]["results"][0]["id"])
    files = {"photo": (folder / "scene.jpg").read_bytes()}
    with serving("--name", NAME, "--hide", folder / "hidden.txt") as client:
        assert client.get("/v1/catalog").json()["finds_outfits"]
        first, second = client.post("/v1/search?outfit=true&k=3", files=files).json()["garments"]
        broken = client.post("/v1/search?outfit=true", files={"photo": BytesIO(b"words")})
    assert hidden not in [result["id"] for result in first["results"]]
    assert (second, broken.status_code) == (expected[1], 422)


def test_the_mlflow_model_answers_alike(folder, expected):
    program = f"""
import mlflow, pandas
model = mlflow.pyfunc.load_model("models:/{NAME}@champion")
rows = pandas.DataFrame(dict(photo=[open("scene.jpg", "rb").read(), b"words"]))
print(model.predict(rows, params=dict(outfit=True, k=3)).to_json(orient="records"))
"""
    done = run("python", "-c", program, env={"MLFLOW_TRACKING_URI": tracking_uri()}, cwd=folder)
    good, bad = json.loads(done.stdout)
    assert (good["garments"], bad["garments"]) == (expected, None)
    assert "not a photo" in bad["error"]


@pytest.mark.usefixtures("shop")
def test_a_release_without_the_detector_says_how_to_get_one():
    with pytest.raises(LookalikeError, match="outfits: true"):
        api.load().search(photos("test", "pants")[0], outfit=True)


def test_only_the_defaults_own_members_inherit_the_detector():
    assert parse_config(with_defaults({})).outfits
    assert not parse_config(with_defaults({"members": MEMBERS})).outfits
    with pytest.raises(LookalikeError, match="siglip2-base"):
        parse_config({"members": [{"backbone": "mobilenet-v3"}], "outfits": True})
