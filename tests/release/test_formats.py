import shutil
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

import lookalike
from lookalike.embedding.spec import CnnSpec
from lookalike.photos.decode import decode
from lookalike.release.contents import Release
from lookalike.release.folder import read_provenance
from lookalike.release.provenance import Provenance
from tests.shops import photo

SAVED = sorted((Path(__file__).parents[1] / "reference").glob("release-*.zip"))


def our_types_in(kind):
    is_ours = isinstance(kind, type) and kind.__module__.startswith("lookalike.")
    parts = get_args(kind)
    if is_ours:
        yield kind
        fields = getattr(kind, "model_fields", None)
        parts = [f.annotation for f in fields.values()] if fields else get_type_hints(kind).values()
    for part in parts:
        yield from our_types_in(part)


def test_a_release_stores_no_config_class():
    """Or renaming a config key would make the releases before it unreadable."""
    stored = {*our_types_in(Release), *our_types_in(Provenance)}
    assert CnnSpec in stored
    assert not [kind for kind in stored if kind.__module__.startswith("lookalike.config")]


@pytest.mark.parametrize("archive", SAVED, ids=lambda file: file.stem)
def test_every_saved_release_opens_whole(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    shop = lookalike.load(tmp_path)
    answer = shop.search(photo("shoe", 12), filters="price>7")
    assert (answer.label, answer.attributes, answer.unsure) == ("shoe", {"colour": "Blue"}, False)
    first = answer.results[0]
    assert (first.id, first.attributes) == ("shoe-12", {"colour": "Blue", "price": "8"})
    assert first.score == pytest.approx(1, abs=0.01)
    assert decode(shop.release.products.thumbnails[0]).size == (48, 64)
    assert len(list(shop.release.tag_products())) == 32
    provenance = read_provenance(tmp_path)
    assert (len(provenance.learned_from.products), provenance.config.members[0].backbone) == (
        32,
        "cnn",
    )
