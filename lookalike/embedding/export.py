"""From a Keras model to a frozen forward pass."""

from pathlib import Path
from tempfile import TemporaryDirectory

import keras
import openvino
import tensorflow as tf

from lookalike.embedding.graph import FEATURE_TYPE, CompiledGraph, Forward, Graph
from lookalike.embedding.quantisation import quantise


def sees_gpu() -> bool:
    return bool(tf.config.list_physical_devices("GPU"))


def fastest_forward(network: keras.Model) -> Forward:
    """Keras itself on a GPU, and OpenVINO on a CPU."""
    if sees_gpu():
        return lambda pixels: network.predict_on_batch(pixels.astype("f4")).astype(FEATURE_TYPE)
    return CompiledGraph(export_graph(network), "THROUGHPUT")


def export_graph(network: keras.Model, int8: bool = False) -> Graph:
    # One photo a request is the fastest on a CPU, and gives a photo the same features in any batch.
    pixels = tf.TensorSpec((1, *network.input_shape[1:]), tf.uint8)
    forward = tf.function(
        lambda photo: network(tf.cast(photo, tf.float32), training=False), autograph=False
    )
    converted = openvino.convert_model(forward.get_concrete_function(pixels))
    # The converter also lists the tensors that the function captured, which aren't outputs.
    for extra in converted.get_results()[1:]:
        converted.remove_result(extra)
    if int8:
        quantise(converted)
    return serialise(converted)


def serialise(model: openvino.Model) -> Graph:
    with TemporaryDirectory() as folder:
        file = Path(folder, "graph.xml")
        openvino.save_model(model, file, compress_to_fp16=False)
        return Graph(file.read_bytes(), file.with_suffix(".bin").read_bytes())
