"""From a member's settings to its encoder, with a graph in the cache."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace

from lookalike.config import MemberConfig
from lookalike.config.backbones import BACKBONES
from lookalike.embedding.backbones.weights import TOKENIZER, find_detector_weights, find_weights
from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder
from lookalike.embedding.graph import Graph, requested_precision
from lookalike.embedding.graph_store import machine_graphs
from lookalike.embedding.spec import DenseSpec, NetworkSpec
from lookalike.embedding.vocabulary import detector_prompts
from lookalike.photos.decode import DECODER_VERSION
from lookalike.progress import say
from lookalike.storage.fingerprints import content_digest, fingerprint

# Part of every cache key: raise it when the same weights and pixels would give other features.
NETWORK_VERSION = 3
DETECTOR_VERSION, DETECTOR_SIZE = 1, 768


def network_spec(member: MemberConfig) -> NetworkSpec:
    weights = find_weights(member.name, member.backbone, member.weights)
    same = {"name", "backbone", "size", "mirror", "layout", "int8", member.backbone}
    return NetworkSpec(
        **member.model_dump(include=same),
        **asdict(BACKBONES[member.backbone].scaling),
        # Made absolute, so that `explain` finds them from any folder.
        weights=member.weights and str(weights.path),
        weights_digest=weights.digest,
        hidden=DenseSpec(**dict(member.dense)) if member.trains_on_pixels else None,
    )


def encoder_for(spec: NetworkSpec, trained: bytes = b"") -> Encoder:
    network, precision = spec.model_dump(exclude={"name", "weights"}), requested_precision()
    key = fingerprint(NETWORK_VERSION, DECODER_VERSION, network, content_digest(trained), precision)
    return Encoder(key=key, size=spec.size, spec=spec, f32=precision == "f32")


def prepare_encoder(member: MemberConfig, cache: FeatureCache) -> Encoder:
    """What gives the member its training input: a frozen backbone's features, or pixels."""
    if member.trains_on_pixels:
        return Encoder(key=f"pixels-{member.size}-{DECODER_VERSION}", size=member.size)
    spec = network_spec(member)

    def export() -> Graph:
        # Imported here so that a run which finds its graphs doesn't wait for TensorFlow.
        from lookalike.embedding.backbones.network import Network
        from lookalike.embedding.export import export_graph

        return export_graph(Network.build(spec).encoder(), member.int8)

    return _with_graph(encoder_for(spec), member.backbone, export, cache)


def prepare_text_tower(encoder: Encoder, cache: FeatureCache) -> Encoder:
    spec = encoder.spec
    assert spec

    def export() -> Graph:
        from lookalike.embedding.backbones.siglip_text import text_graph
        from lookalike.embedding.export import serialise

        folder = find_weights(spec.name, spec.backbone, spec.weights).path
        assert folder
        return replace(serialise(text_graph(folder)), tokenizer=(folder / TOKENIZER).read_bytes())

    return _with_graph(encoder.text_tower(), f"the text tower of {spec.backbone}", export, cache)


def prepare_detector(path: str | None, cache: FeatureCache) -> Encoder:
    """`path` is a folder of its weights, if the user gave one."""
    weights, prompts = find_detector_weights(path), detector_prompts()

    def export() -> Graph:
        from lookalike.embedding.backbones.owlvit import detector, text_vectors
        from lookalike.embedding.export import export_graph

        assert weights.path
        queries = text_vectors(weights.path, prompts)
        return export_graph(detector(weights.path, DETECTOR_SIZE, queries), int8=True)

    key = f"detector-{fingerprint(DETECTOR_VERSION, DETECTOR_SIZE, weights.digest, prompts)}"
    return _with_graph(Encoder(key=key, size=DETECTOR_SIZE), "the garment detector", export, cache)


def _with_graph(
    encoder: Encoder, name: str, export: Callable[[], Graph], cache: FeatureCache
) -> Encoder:
    if cache.has_graph(encoder):
        return encoder
    if (machine := machine_graphs()).has(encoder):
        graph = machine.read(encoder)
    else:
        say(f"Compiling {name}, once for this machine")
        graph = export()
        with suppress(OSError):  # An image's weights may be read-only.
            machine.add(encoder, graph)
    if not cache.has_graph(encoder):
        cache.add_graph(encoder, graph)
    return encoder
