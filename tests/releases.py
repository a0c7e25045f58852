"""Releases over made-up features, built by the code that builds real ones."""

from uuid import uuid4

import numpy as np

from lookalike.catalog.products import Catalog, Photo, Product
from lookalike.config import SearchConfig
from lookalike.embedding.encoder import THUMBNAILS, Encoder
from lookalike.models.classifier import Classifier, Combiner
from lookalike.models.heads import DenseHead, Layer, Standardiser
from lookalike.models.member import Member
from lookalike.models.model_set import ModelSet
from lookalike.models.spaces import AttributeVector
from lookalike.models.tagger import AttributeTagger
from lookalike.release.answers import Options
from lookalike.release.building import build_release
from lookalike.training.projection import fit_concat
from lookalike.training.search_space import fit_space

ENCODER = Encoder(key="a", size=1)


def product(number, label=None, photos=1, **fields):
    own = tuple(Photo("", f"{number}-{view}") for view in range(photos))
    return Product(str(number), own, label, "train", **fields)


def made_release(cache, products, features, label_weight=0, **search):
    """The classes are a and b. The head picks the larger of the first two features."""
    catalog = Catalog(source="", products=products, classes=["a", "b"], problems=[])
    digests = [photo.digest for photo in catalog.photos()]
    cache.add(ENCODER, digests, features)
    cache.add(THUMBNAILS, digests, np.array([b"jpeg"] * len(digests)))
    layer = Layer(weights=9 * np.eye(features.shape[1], 2, dtype="f4"), bias=np.zeros(2, "f4"))
    head = DenseHead(standardise=Standardiser(mean=0, spread=1), layers=[layer])
    ensemble = Classifier(
        classes=catalog.classes,
        members=[Member(name="m", encoder=ENCODER, head=head)],
        combiner=Combiner(name="m", voters=[0]),
        unsure_below=0,
    )
    concat = fit_concat([ENCODER], {"a": features}, colour_weight=0)
    tagger = AttributeTagger(
        concat=concat, landmarks=concat({"a": features[:1]}), attributes=[], familiar_from=-1
    )
    config = SearchConfig(method="plain", **search)
    space = fit_space(catalog, [ENCODER], {}, config, cache)
    if label_weight:
        vector = AttributeVector(column="", codes=np.eye(2, dtype="f4"), weight=label_weight)
        space = space.model_copy(update={"traits": [vector]})
    models = ModelSet(id=uuid4().hex, ensemble=ensemble, tagger=tagger, space=space)
    return build_release(catalog, models, config.within_class, cache)


def search(release, features, mask=None, **options):
    outputs = release.models.predict({"a": features})
    return release.search([""] * len(features), outputs, Options(**options), mask)


def ids(answer):
    return [int(result.id) for result in answer.results]
