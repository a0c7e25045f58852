import pytest
from PIL import Image

from lookalike.models.classifier import Cascade
from lookalike.release.answers import Options
from lookalike.release.engine import Engine, Query
from lookalike.tracking.registry import Registry
from tests.commands import SMALL_MEMBER, status, train

MEMBERS = [SMALL_MEMBER, {"backbone": "dinov2-small", "size": 56, "trials": 0}]


def test_with_a_shortcut_a_photo_gets_the_same_tag_alone_as_among_others(shop, tmp_path):
    settings = {"candidates": ["blend"], "ask_first": "mobilenet-v3", "most_changed": 0.1}
    train(tmp_path, "shortcut", shop / "catalog.csv", members=MEMBERS, ensemble=settings)
    assert status("shortcut")["metrics"]["shortcut_share"] > 0
    registry = Registry("shortcut")
    engine = Engine(registry.folder(registry.champion()))
    assert [len(stage) for stage in engine.release.models.stages(searching=False)] == [2, 1]

    # Blends of two products, so that the first member is sure of some and doubts others.
    hat, shoe = (Image.open(shop / f"{kind}/0.png").convert("RGB") for kind in ("hat", "shoe"))
    for step in range(21):
        Image.blend(hat, shoe.resize(hat.size), step / 20).save(tmp_path / f"{step}.png")
    queries = [Query(str(file)) for file in [*tmp_path.glob("*.png"), tmp_path / "lost.png"]]
    together = list(engine.tag(queries))
    alone = [answer for query in queries for answer in engine.tag([query])]
    searched = list(engine.search(queries, Options(k=1)))
    for answers in (alone, searched):
        assert [getattr(a, "confidence", 0) for a in answers] == pytest.approx(
            [getattr(a, "confidence", 0) for a in together], abs=2e-3
        )

    # A doubted photo is unsure if the dearer backbone finds it strange, however sure the vote is.
    models = engine.release.models
    tagger = models.tagger.model_copy(
        update={
            "familiar_from": -1,
            "closer": models.tagger.closer.model_copy(update={"familiar_from": 2}),
        }
    )
    for threshold, unsure in ((0, False), (2, True)):
        cascade = Cascade(member=0, threshold=threshold)
        ensemble = models.classifier.model_copy(update={"shortcut": cascade})
        changed = models.model_copy(update={"tagger": tagger, "ensemble": ensemble})
        engine.release = engine.release.model_copy(update={"models": changed})
        assert [tag.unsure for tag in engine.tag([Query(str(shop / "hat/0.png"))])] == [unsure]
