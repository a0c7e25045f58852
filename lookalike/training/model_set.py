"""Completing the models, once the classifier and the tagger are fitted."""

from uuid import uuid4

from lookalike.catalog.products import Catalog
from lookalike.config import Config
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder
from lookalike.models.classifier import Classifier
from lookalike.models.member import aligned_member
from lookalike.models.model_set import ModelSet, learned_values
from lookalike.models.outliers import OutlierDetector
from lookalike.models.spaces import AlignedSpace
from lookalike.models.tagger import AttributeTagger
from lookalike.training.garments import fit_garment_finder
from lookalike.training.outliers import (
    REFERRED,
    fit_nearest_neighbour,
    fit_second_stage,
    fit_zero_shot_detector,
)
from lookalike.training.search_space import fit_space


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
    return ModelSet(
        id=uuid4().hex,
        classifier=classifier,
        tagger=tagger,
        outliers=outliers,
        second_stage_outliers=second_stage,
        space=fit_space(catalog, members, values, config.search, cache),
        aligned_space=aligned_space,
        garments=garments,
    )
