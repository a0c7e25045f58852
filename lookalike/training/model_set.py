"""Completing the models, once the classifier and the tagger are fitted."""

from uuid import uuid4

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.products import LABEL
from lookalike.config import Config
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder
from lookalike.models.classifier import Classifier
from lookalike.models.garments import kinds_by_class
from lookalike.models.member import aligned_member
from lookalike.models.model_set import ModelSet, learned_values
from lookalike.models.outliers import OutlierDetector
from lookalike.models.spaces import AlignedSpace
from lookalike.models.tagger import AttributeTagger
from lookalike.release.building import predict_products
from lookalike.training.garments import fit_garment_finder
from lookalike.training.outliers import (
    REFERRED,
    fit_nearest_neighbour,
    fit_second_stage,
    fit_zero_shot_detector,
)
from lookalike.training.search_space import fit_space

MAX_PROFILED = 30_000


def fit_model_set(
    catalog: Catalog,
    classifier: Classifier,
    tagger: AttributeTagger,
    config: Config,
    cache: FeatureCache,
    detector: Encoder | None = None,
) -> ModelSet:
    examples, aligned_space, garments = catalog.shuffled(config.seed), None, None
    outliers: OutlierDetector
    second_stage: OutlierDetector | None
    if member := aligned_member(classifier.members):
        image, cascade = member.encoder, classifier.cascade
        outliers = by_words = fit_zero_shot_detector(image, classifier.classes, examples, cache)
        aligned_space = AlignedSpace(image=image, text=image.text_tower(), examples=by_words.sold)
        garments = detector and fit_garment_finder(detector, image, tagger, examples, cache)
        second_stage = None
        # A cascade saves nothing where the attributes need that backbone for every photo.
        if cascade and image not in tagger.encoders:
            outliers, second_stage = (
                fit_nearest_neighbour(tagger.landmarks, examples, REFERRED),
                by_words,
            )
        cascade = (
            cascade.model_copy(update={"refers_outliers": True})
            if cascade and second_stage
            else None
        )
        classifier = classifier.model_copy(update={"cascade": cascade})
    else:
        outliers = fit_nearest_neighbour(tagger.landmarks, examples)
        second_stage = fit_second_stage(classifier, tagger.landmarks, examples, cache)
    members, values = classifier.select(config.search.members), learned_values(classifier, tagger)
    models = ModelSet(
        id=uuid4().hex,
        classifier=classifier,
        tagger=tagger,
        outliers=outliers,
        second_stage_outliers=second_stage,
        space=fit_space(catalog, members, values, config.search, cache),
        aligned_space=aligned_space,
        garments=garments,
    )
    return _with_class_profiles(models, catalog, cache) if classifier.classes else models


def _with_class_profiles(models: ModelSet, catalog: Catalog, cache: FeatureCache) -> ModelSet:
    """How each class looks in the aligned space. Fitted now, so that indexing is row by row."""
    if not models.aligned_space:
        return models
    sample = catalog.sample(MAX_PROFILED).products
    outputs = predict_products(sample[~sample.are_on("test")] or sample, models, cache)
    aligned, labels = outputs.aligned, outputs.values[LABEL]
    assert aligned is not None
    means = labels.T @ aligned / labels.sum(axis=0)[:, None].clip(1e-6)
    space, finder = models.aligned_space.model_copy(update={"class_means": means}), models.garments
    if finder:
        kinds = finder.product_kinds(aligned, None)
        table = kinds_by_class(kinds, labels.argmax(axis=1), finder.no_kind + 1, labels.shape[1])
        finder = finder.model_copy(update={"class_kinds": table})
    return models.model_copy(update={"aligned_space": space, "garments": finder})
