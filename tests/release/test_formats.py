import shutil
from pathlib import Path

import pytest

from lookalike.photos.decode import decode
from lookalike.release.answers import Options
from lookalike.release.engine import Engine, Query
from lookalike.release.folder import FORMAT, read_provenance
from tests.shops import encoded, photo


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_release_of_every_format_opens_whole(number, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / f"reference/release-{number}.zip", tmp_path)
    engine = Engine(tmp_path)
    [answer] = engine.search([Query("", encoded(photo("shoe", 12)))], Options(filters=["price>7"]))
    assert (answer.label, answer.attributes, answer.unsure) == ("shoe", {"colour": "Blue"}, False)
    first = answer.results[0]
    assert (first.id, first.attributes) == ("shoe-12", {"colour": "Blue", "price": "8"})
    assert first.score == pytest.approx(1, abs=0.01)
    assert decode(engine.release.products.thumbnails[0]).size == (48, 64)
    assert len(list(engine.release.tag_products())) == 32
    provenance = read_provenance(tmp_path)
    assert (len(provenance.learned_from.products), provenance.config.members[0].backbone) == (
        32,
        "cnn",
    )
