import json
from base64 import b64decode

import numpy as np
import pytest
from bs4 import BeautifulSoup
from PIL import Image

import lookalike
from lookalike.photos.decode import decode
from lookalike.tracking.registry import Registry
from tests.commands import SMALL_MEMBER, json_lines, run
from tests.shops import photo, write_table


@pytest.fixture(scope="module")
def opened(shop):
    return lookalike.load()


def test_a_path_bytes_and_an_image_get_the_commands_answer(opened, shop):
    file = shop / "shoe/1.png"
    [expected] = json_lines("search", file, "-k", 3)
    for given in (file, str(file), file.read_bytes(), Image.open(file)):
        answer = json.loads(opened.search(given, k=3).model_dump_json())
        assert answer | {"photo": str(file)} == expected


def test_a_list_gives_a_list_in_its_order(opened, shop):
    photos = [photo("shoe"), shop / "hat/0.png", (shop / "shirt/0.png").read_bytes()]
    for ask in (opened.tag, opened.search):
        assert [answer.label for answer in ask(photos)] == ["shoe", "hat", "shirt"]
        assert ask([]) == []
    vectors = opened.embed(photos)
    assert vectors[1:2] == pytest.approx(opened.embed(photos[1]), abs=0.01)
    assert opened.embed([]).shape == (0, vectors.shape[1])


def test_a_search_takes_an_id_filters_and_a_box(opened):
    answer = opened.search(id="hat-0", k=4, filters="colour=Green")
    assert (answer.id, [result.label for result in answer.results]) == ("hat-0", ["shirt"] * 4)
    pair = Image.fromarray(np.hstack([photo("hat"), photo("shoe")]))
    assert opened.tag(pair, box=(0, 0, 48, 64)).label == "hat"
    assert opened.search(pair, box="0.5,0,1,1").label == "shoe"


def test_a_release_opens_by_its_version_or_its_folder(opened):
    folder = (registry := Registry("lookalike")).folder(registry.champion())
    others = [lookalike.load(version=1), lookalike.load(folder), lookalike.load(folder.parents[1])]
    assert [other.version for other in others] == [1, None, None]
    assert {other.release.models.id for other in others} == {opened.release.models.id}


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda shop: shop.tag("lost.png"), lookalike.PhotoError, "lost.png"),
        (lambda shop: shop.embed([photo(), b"text"]), lookalike.PhotoError, "not a photo"),
        (lambda shop: shop.search(id="none"), lookalike.UnknownProductError, "'none'"),
        (lambda shop: shop.search(), lookalike.LookalikeError, "words, a photo or an id"),
        (
            lambda shop: shop.search(photo(), id="hat-0"),
            lookalike.LookalikeError,
            "words with either",
        ),
        (lambda shop: shop.search(id="hat-0", k=0), lookalike.LookalikeError, "k must be"),
        (lambda _: lookalike.load(version=99), lookalike.LookalikeError, "version 99"),
        (lambda _: lookalike.load(version="champ1on"), lookalike.LookalikeError, "Did you mean"),
        (lambda _: lookalike.load("nowhere"), lookalike.LookalikeError, "no release in nowhere"),
        (lambda _: lookalike.check("nowhere"), lookalike.LookalikeError, "no catalog at nowhere"),
    ],
)
def test_a_mistake_raises_our_own_error(opened, mistake, error, message):
    with pytest.raises(error, match=message) as raised:
        mistake(opened)
    assert not any(kind.__module__.startswith("click") for kind in type(raised.value).__mro__)


def test_answers_draw_themselves_and_markup_in_a_title_stays_text(opened, shop):
    def page(answer):
        return BeautifulSoup(answer._repr_html_(), "html.parser")

    found = opened.search(shop / "bag/0.png", k=3)
    assert "<b>A bag</b>" in page(found).text
    assert not page(found).find("b")
    drawn = [found, found.results, found.results[0], opened.search(id="hat-0", k=1)]
    drawn += [opened.tag(photo()), opened.tag([photo()] * 2)]
    assert [len(page(answer).find_all("img")) for answer in drawn] == [4, 3, 1, 2, 1, 2]
    assert decode(b64decode(page(found).img["src"].partition(",")[2])).size == (48, 64)


def test_a_program_without_a_file_checks_trains_and_keeps_its_settings(tmp_path):
    program = f"""
import sys, PIL.Image
before = PIL.Image.MAX_IMAGE_PIXELS, sys.excepthook
import lookalike
print(lookalike.check("catalog.csv").classes)
shop = lookalike.train("catalog.csv", config={{"name": "notebook", "members": [{SMALL_MEMBER}]}})
print(shop.version, shop.tag("shoe/0.png").label)
print(before == (PIL.Image.MAX_IMAGE_PIXELS, sys.excepthook))
"""
    write_table(tmp_path, {"hat": 12, "shoe": 12})
    lines = run("python", "-c", program, cwd=tmp_path).stdout.splitlines()
    assert lines == ["['hat', 'shoe']", "1 shoe", "True"]
