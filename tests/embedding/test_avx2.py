import numpy as np
import openvino
import pytest
from openvino import opset13 as ops

from lookalike.embedding import quantisation
from lookalike.embedding.avx2 import use_convolutions


@pytest.mark.parametrize("least", [-1, 0], ids=["signed", "after an activation"])
def test_a_convolution_gives_what_the_dense_layer_does(least, monkeypatch):
    monkeypatch.setattr(quantisation, "LAYERS_LEFT_EXACT", 0)
    random, tokens = np.random.default_rng(0), ops.parameter([1, 7, 32], np.float32)
    weights = ops.constant(random.standard_normal((32, 48), np.float32))
    model = openvino.Model([ops.matmul(tokens, weights, False, False)], [tokens])
    samples = random.uniform(least, 1, (9, 7, 32)).astype(np.float32)
    quantisation.quantise(model, samples)

    def run():
        compiled = openvino.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        return compiled(samples[:1])[0]

    dense = run()
    use_convolutions(model)
    assert "MatMul" not in {node.get_type_name() for node in model.get_ops()}
    assert run() == pytest.approx(dense, abs=1e-3)
