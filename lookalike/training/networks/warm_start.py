"""Starting a member from one that an earlier run trained."""

from dataclasses import dataclass

import numpy as np

from lookalike.catalog.catalog import Catalog
from lookalike.config import MemberConfig
from lookalike.errors import LookalikeError
from lookalike.release.folder import read_graph, read_provenance, read_release
from lookalike.storage.stored import Array, Content
from lookalike.tracking.registry import Registry


@dataclass(frozen=True)
class WarmStart:
    """`unseen` flags the training examples that the `trained` weights, if any, owe nothing to."""

    member: MemberConfig
    trained: Content
    unseen: Array


def warm_start(config: MemberConfig, catalog: Catalog) -> WarmStart:
    examples = catalog.training()
    if (earlier := config.start_from) is None:
        return WarmStart(config, b"", np.ones(len(examples), bool))
    try:
        registry = Registry(earlier.model)
        version = registry.version(earlier.version) if earlier.version else registry.champion()
    except LookalikeError:
        wanted = f"version {earlier.version}" if earlier.version else "a champion"
        raise LookalikeError(
            f"`start_from` of {config.name} needs {wanted} of {earlier.model!r}. Train that first."
        ) from None
    folder = registry.folder(version)
    encoder = read_release(folder).models.classifier.member(earlier.member).encoder
    source = encoder.spec
    assert source
    if (source.backbone, source.size) != (config.backbone, config.size):
        raise LookalikeError(
            f"{config.name} starts from {earlier.member}, so it needs the same "
            f"`backbone: {source.backbone}` and `size: {source.size}`."
        )

    trained = read_graph(folder, encoder).trained
    products = read_provenance(folder).learned_from.products
    seen = {p.digest for p in products[products.are_on("train")].photos} if trained else set()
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
    inherited = source.model_dump(include={"weights", "cnn", "vit"}, exclude_none=True)
    return WarmStart(MemberConfig(**config.model_dump() | inherited), trained, unseen)
