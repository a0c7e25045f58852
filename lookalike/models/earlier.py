"""Starting a member from one that an earlier run trained."""

from dataclasses import dataclass

import numpy as np

from lookalike.backbones.blueprint import Blueprint
from lookalike.catalog.products import Catalog
from lookalike.config import MemberConfig
from lookalike.errors import LookalikeError
from lookalike.features.preparation import draw_blueprint
from lookalike.release.folder import read_graph, read_origin, read_release
from lookalike.stored import Array
from lookalike.tracking.registry import Registry


@dataclass(frozen=True)
class Start:
    """`unseen` flags the training examples that the `trained` weights, if any, owe nothing to."""

    blueprint: Blueprint
    trained: bytes
    unseen: Array


def starting_point(config: MemberConfig, catalog: Catalog) -> Start:
    examples = catalog.training()
    if (earlier := config.start_from) is None:
        return Start(draw_blueprint(config), b"", np.ones(len(examples), bool))
    try:
        registry = Registry(earlier.model)
        version = registry.version(earlier.version) if earlier.version else registry.champion()
    except LookalikeError:
        wanted = f"version {earlier.version}" if earlier.version else "a champion"
        raise LookalikeError(
            f"`start_from` of {config.name} needs {wanted} of {earlier.model!r}. Train that first."
        ) from None
    folder = registry.folder(version)
    encoder = read_release(folder).models.ensemble.member(earlier.member).encoder
    assert encoder.blueprint
    source = encoder.blueprint.member
    if (source.backbone, source.size) != (config.backbone, config.size):
        raise LookalikeError(
            f"{config.name} starts from {earlier.member}, so it needs the same "
            f"`backbone: {source.backbone}` and `size: {source.size}`."
        )

    trained = read_graph(folder, encoder).trained
    learned = read_origin(folder).learned_from.on("train") if trained else []
    seen = {photo.digest for product in learned for photo in product.photos}
    unseen = np.array([photo.digest not in seen for photo in examples.photos])
    # Copies across this catalog's own split are a leak that ingest reports, and no fault of this.
    leaked = seen - {photo.digest for photo in examples.photos}
    if (
        any(p.digest in leaked for p in catalog.test().photos)
        or not unseen[examples.validation].any()
    ):
        raise LookalikeError(
            f"{config.name} can't be judged fairly: {earlier.model} was trained on test photos of "
            "this catalog, or on all of its validation photos. Use a split that keeps them apart."
        )
    inherited = {key: getattr(source, key) for key in ("weights", "cnn", "vit")}
    member = config.model_copy(update=inherited)
    return Start(encoder.blueprint.model_copy(update={"member": member}), trained, unseen)
