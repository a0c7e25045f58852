"""From a member's settings to its encoder, with a graph in the cache."""

from lookalike.backbones.presets import BACKBONES
from lookalike.backbones.weights import find_weights
from lookalike.config import MemberConfig
from lookalike.features.cache import FeatureCache
from lookalike.features.encoder import Encoder
from lookalike.fingerprints import fingerprint
from lookalike.photos.decode import DECODER_VERSION
from lookalike.progress import say

# Part of every cache key: raise it when the same weights and pixels would give other features.
NETWORK_VERSION = 1


def prepare_encoder(member: MemberConfig, cache: FeatureCache) -> Encoder:
    preset, weights = BACKBONES[member.backbone], find_weights(member)
    preprocessing = (DECODER_VERSION, member.size, preset.scaling.mean, preset.scaling.spread)
    key = fingerprint(NETWORK_VERSION, weights.digest, preset.output, preprocessing)
    encoder = Encoder(key=key, size=member.size, scaling=preset.scaling)
    if not cache.has_graph(encoder):
        say(f"Compiling {member.backbone}")
        # Imported here so that a run which finds its graphs never waits for TensorFlow.
        from lookalike.backbones.export import export_graph
        from lookalike.backbones.pretrained import pretrained_network

        cache.add_graph(encoder, export_graph(pretrained_network(member, weights)))
    return encoder
