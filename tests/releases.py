"""Releases over made-up features, built by the code that builds real ones."""

from uuid import uuid4

import numpy as np

from lookalike.attributes.tagger import Tagger
from lookalike.catalog.products import Catalog, Photo, Product
from lookalike.config import SearchConfig
from lookalike.features.encoder import THUMBNAILS, Encoder
from lookalike.features.fitting import fit_joined
from lookalike.heads.scoring import DenseHead, Layer, Standardiser
from lookalike.models.ensemble import Combiner, Ensemble
from lookalike.models.member import Member
from lookalike.release.answers import Options
from lookalike.release.building import build_release
from lookalike.release.models import Models
from lookalike.search.fitting import fit_space
from lookalike.search.space import Trait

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
    ensemble = Ensemble(
        classes=catalog.classes,
        members=[Member(name="m", encoder=ENCODER, head=head)],
        combiner=Combiner(name="m", voters=[0]),
        unsure_below=0,
    )
    joined = fit_joined([ENCODER], {"a": features}, colour_weight=0)
    tagger = Tagger(
        joined=joined, landmarks=joined({"a": features[:1]}), attributes=[], familiar_from=-1
    )
    config = SearchConfig(method="plain", **search)
    space = fit_space(catalog, [ENCODER], {}, config, cache)
    if label_weight:
        trait = Trait(column="", codes=np.eye(2, dtype="f4"), weight=label_weight)
        space = space.model_copy(update={"traits": [trait]})
    models = Models(id=uuid4().hex, ensemble=ensemble, tagger=tagger, space=space)
    return build_release(catalog, models, config.within_class, cache)


def search(release, features, among=None, **options):
    seen = release.models.see({"a": features})
    return release.search([""] * len(features), seen, Options(**options), among)


def ids(answer):
    return [int(result.id) for result in answer.results]
