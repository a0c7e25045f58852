"""Releases over made-up features, built by the code that builds real ones."""

from uuid import uuid4

import numpy as np

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import Photo, Product
from lookalike.config import SearchConfig
from lookalike.embedding.encoder import THUMBNAILS, Encoder
from lookalike.models.classifier import Classifier, Combiner
from lookalike.models.heads import DenseHead, Layer, Standardiser
from lookalike.models.member import Member
from lookalike.models.model_set import ModelSet
from lookalike.models.outliers import NearestNeighbourDetector
from lookalike.models.projection import Landmarks, Projection
from lookalike.models.spaces import AttributeVector, SearchSpace
from lookalike.models.tagger import AttributeTagger
from lookalike.release.answers import Options
from lookalike.release.building import build_release
from lookalike.release.folder import read_manifest
from lookalike.release.manifest import CONTENTS
from lookalike.training.projection import concatenate, fit_projection
from lookalike.training.search_space import fit_space

ENCODER = Encoder(key="a", size=1)


def product(number, label=None, photos=1, **fields):
    own = tuple(Photo("", f"{number}-{view}") for view in range(photos))
    return Product(str(number), own, label, "train", **fields)


def member(name, **fields):
    """One whose features are taken as they are, and go by its name."""
    projection = Projection(id=f"{name}-points", standardise=Standardiser(mean=0, spread=1))
    return Member(name=name, encoder=Encoder(key=name, size=1), projection=projection, **fields)


def contents_file(folder):
    """The JSON of a release's contents, which no other version shares."""
    return folder / [*read_manifest(folder).parts[CONTENTS]][-1]


def catalog_of(products):
    return Catalog(source="", products=products, classes=["a", "b"], problems=[])


def cache_features(cache, products, features):
    digests = [digest for product in products for digest in product.digests]
    cache.add(ENCODER, digests, features)
    cache.add(THUMBNAILS, digests, np.array([digest.encode() for digest in digests]))


def made_release(cache, products, features, label_weight=0, **search):
    """The classes are a and b. The head picks the larger of the first two features."""
    catalog = catalog_of(products)
    cache_features(cache, products, features)
    layer = Layer(weights=9 * np.eye(features.shape[1], 2, dtype="f4"), bias=np.zeros(2, "f4"))
    head = DenseHead(standardise=Standardiser(mean=0, spread=1), layers=[layer])
    members = [Member(name="m", encoder=ENCODER, projection=fit_projection(features), head=head)]
    classifier = Classifier(
        classes=catalog.classes,
        members=members,
        combiner=Combiner(name="m", voters=[0]),
        unsure_below=0,
    )
    concat = concatenate(members)
    landmarks = Landmarks(id="landmarks", concat=concat, points=concat({"a": features[:1]}))
    config = SearchConfig(method="plain", **search)
    space = fit_space(catalog, members, {}, config, cache)
    if label_weight:
        vector = AttributeVector(column="", codes=np.eye(2, dtype="f4"), weight=label_weight)
        space = SearchSpace(embedder=space.embedder, attribute_vectors=[vector])
    models = ModelSet(
        id=uuid4().hex,
        classifier=classifier,
        tagger=AttributeTagger(landmarks=landmarks, gamma=1, attributes=[]),
        outliers=NearestNeighbourDetector(landmarks=landmarks, threshold=-2),
        space=space,
    )
    return build_release(catalog, models, config.within_class, cache)


def search(release, features, mask=None, **options):
    outputs = release.models.predict({"a": features})
    return release.search([""] * len(features), outputs, Options(**options), mask)


def ids(answer):
    return [int(result.id) for result in answer.results]
