"""Starting a member from one that an earlier run trained."""

from lookalike.backbones.blueprint import Blueprint
from lookalike.config import MemberConfig
from lookalike.errors import LookalikeError
from lookalike.features.preparation import draw_blueprint
from lookalike.release.folder import read_graph, read_release
from lookalike.tracking.registry import Registry


def starting_point(config: MemberConfig) -> tuple[Blueprint, bytes]:
    """The blueprint, and any trained weights to start from. Their layout comes with them."""
    if (earlier := config.start_from) is None:
        return draw_blueprint(config), b""
    registry = Registry(earlier.model)
    version = registry.version(earlier.version) if earlier.version else registry.champion()
    folder = registry.folder(version)
    encoder = read_release(folder).ensemble.member(earlier.member).encoder
    assert encoder.blueprint
    source = encoder.blueprint.member
    if (source.backbone, source.size) != (config.backbone, config.size):
        raise LookalikeError(
            f"{config.name} starts from {earlier.member}, so it needs the same "
            f"`backbone: {source.backbone}` and `size: {source.size}`."
        )
    inherited = {key: getattr(source, key) for key in ("weights", "cnn", "vit")}
    blueprint = encoder.blueprint.model_copy(update={"member": config.model_copy(update=inherited)})
    return blueprint, read_graph(folder, encoder).trained
