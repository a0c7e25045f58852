import pytest
from PIL import Image

from lookalike import load
from lookalike.models.classifier import Cascade, Classifier
from lookalike.models.model_set import ModelSet
from lookalike.models.outliers import NearestNeighbourDetector
from lookalike.release.answers import Options
from lookalike.release.engine import Engine
from lookalike.release.query import Query
from lookalike.tracking.registry import Registry
from tests.commands import SMALL_MEMBER, status, train

MEMBERS = [SMALL_MEMBER, {"backbone": "dinov2-small", "size": 56, "trials": 0}]


def test_with_a_cascade_a_photo_gets_the_same_tag_alone_as_among_others(shop, tmp_path):
    settings = {"candidates": ["blend"], "ask_first": "mobilenet-v3", "most_changed": 0.1}
    train(tmp_path, "cascade", shop / "catalog.csv", members=MEMBERS, ensemble=settings)
    assert status("cascade")["metrics"]["shortcut_share"] > 0
    models = (opened := load(name="cascade")).release.models
    assert [len(stage) for stage in models.stages(searching=False)] == [2, 1]

    # Blends of two products, so that the first member is sure of some and doubts others.
    hat, shoe = (Image.open(shop / f"{kind}/0.png").convert("RGB") for kind in ("hat", "shoe"))
    for step in range(21):
        Image.blend(hat, shoe.resize(hat.size), step / 20).save(tmp_path / f"{step}.png")
    queries = [Query(str(file)) for file in [*tmp_path.glob("*.png"), tmp_path / "lost.png"]]
    together = list(opened.iter_tags(queries))
    alone = [answer for query in queries for answer in opened.iter_tags([query])]
    searched = list(opened.iter_search(queries, Options(k=1)))
    for answers in (alone, searched):
        assert [getattr(a, "confidence", 0) for a in answers] == pytest.approx(
            [getattr(a, "confidence", 0) for a in together], abs=2e-3
        )

    # A doubted photo is an outlier if the second stage finds it so, however sure the vote is.
    detectors = {
        "outliers": NearestNeighbourDetector(landmarks=models.outliers.landmarks, threshold=-2),
        "second_stage_outliers": NearestNeighbourDetector(
            landmarks=models.second_stage_outliers.landmarks, threshold=2
        ),
    }
    folder = (registry := Registry("cascade")).folder(registry.champion())
    for threshold, in_distribution in ((0, True), (2, False)):
        cascade = Cascade(member=0, threshold=threshold)
        classifier = Classifier(**dict(models.classifier) | {"cascade": cascade})
        fields = {name: getattr(models, name) for name in ModelSet.model_fields}
        engine = Engine(folder, ModelSet(**fields | detectors | {"classifier": classifier}), 0)
        [(_, outputs)] = engine.predict([Query.of(hat)], searching=False)
        assert outputs.in_distribution.tolist() == [in_distribution]
