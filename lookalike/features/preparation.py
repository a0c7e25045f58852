"""From a member's settings to its encoder, with a graph in the cache."""

from dataclasses import astuple

from lookalike.backbones.blueprint import Blueprint
from lookalike.backbones.graph import Graph, requested_precision
from lookalike.backbones.presets import BACKBONES
from lookalike.backbones.weights import find_weights
from lookalike.config import MemberConfig
from lookalike.features.cache import FeatureCache
from lookalike.features.encoder import Encoder
from lookalike.fingerprints import content_digest, fingerprint
from lookalike.photos.decode import DECODER_VERSION
from lookalike.progress import say

# Part of every cache key: raise it when the same weights and pixels would give other features.
NETWORK_VERSION = 1


def draw_blueprint(member: MemberConfig) -> Blueprint:
    weights = find_weights(member)
    if member.weights:  # Made absolute, so that `explain` finds them from any folder.
        member = member.model_copy(update={"weights": str(weights.path)})
    scaling = BACKBONES[member.backbone].scaling
    return Blueprint(member=member, scaling=scaling, weights_digest=weights.digest)


def encoder_for(blueprint: Blueprint, weights_digest: str) -> Encoder:
    key = _key(blueprint, weights_digest, requested_precision())
    return Encoder(key=key, size=blueprint.member.size, blueprint=blueprint)


def is_f32(encoder: Encoder, graph: Graph) -> bool:
    """Whether its key stands for f32, and not for bf16."""
    assert encoder.blueprint
    digest = content_digest(graph.trained) if graph.trained else encoder.blueprint.weights_digest
    return encoder.key == _key(encoder.blueprint, digest, "f32")


def _key(blueprint: Blueprint, weights_digest: str, precision: str) -> str:
    member = blueprint.member
    preprocessing = (DECODER_VERSION, member.size, astuple(blueprint.scaling), member.mirror)
    options = [option for option in ("layout", "int8") if getattr(member, option)]
    return fingerprint(NETWORK_VERSION, weights_digest, preprocessing, precision, *options)


def prepare_encoder(member: MemberConfig, cache: FeatureCache) -> Encoder:
    """What gives the member its training input: a frozen backbone's features, or pixels."""
    if member.trains_on_pixels:
        return Encoder(key=f"pixels-{member.size}-{DECODER_VERSION}", size=member.size)
    blueprint = draw_blueprint(member)
    encoder = encoder_for(blueprint, blueprint.weights_digest)
    if not cache.has_graph(encoder):
        say(f"Compiling {member.backbone}")
        # Imported here so that a run which finds its graphs doesn't wait for TensorFlow.
        from lookalike.backbones.export import export_graph
        from lookalike.backbones.network import Network

        cache.add_graph(encoder, export_graph(Network.build(blueprint).encoder(), member.int8))
    return encoder
