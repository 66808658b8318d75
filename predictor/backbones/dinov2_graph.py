"""DINOv2 as an ONNX graph, built straight from its weights, so that a prediction on a CPU never loads torch.

With `int8` the large matrix products take 8-bit inputs, scaled afresh for each photo, and 7-bit weights: with 8, the
sums of AVX2's instruction overflow. Colour normalisation, norms' gains and layers' scales are folded into the weights.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from predictor.backbones import IMAGENET_MEAN, IMAGENET_SD

ORT = "com.microsoft"
_LARGEST_WEIGHT = 63


def build(weights: Mapping[str, np.ndarray], config: Mapping[str, Any], layers: Sequence[int], int8: bool) -> bytes:
    """Takes one photo's `patches` as bytes and their `positions`. Gives the normed tokens after each of `layers`."""
    graph = Graph(weights, config, int8)
    tokens, outputs = graph.embed(), []
    for layer in range(max(layers)):
        tokens = graph.block(tokens, f"encoder.layer.{layer}.")
        if layer + 1 in layers:
            outputs.append(graph.norm(tokens, weights["layernorm.weight"], weights["layernorm.bias"]))
    inputs = [
        helper.make_tensor_value_info("patches", TensorProto.UINT8, [1, "patches", 3 * config["patch_size"] ** 2]),
        helper.make_tensor_value_info("positions", TensorProto.FLOAT, [1, "tokens", config["hidden_size"]]),
    ]
    described = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
    whole = helper.make_graph(graph.nodes, "dinov2", inputs, described, graph.constants)
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid(ORT, 1)]
    return helper.make_model(whole, opset_imports=opsets, ir_version=9).SerializeToString()


class Graph:
    def __init__(self, weights: Mapping[str, np.ndarray], config: Mapping[str, Any], int8: bool) -> None:
        self.weights, self.config, self.int8 = weights, config, int8
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def embed(self) -> str:
        kernel, bias = self.pair("embeddings.patch_embeddings.projection")
        kernel = kernel.transpose(0, 2, 3, 1) / np.array(IMAGENET_SD, np.float32)
        bias = bias - (kernel * np.array(IMAGENET_MEAN, np.float32)).sum(axis=(1, 2, 3))
        pixels = self.apply("Cast", "patches", to=TensorProto.FLOAT)
        patches = self.exact_linear(pixels, kernel.reshape(len(kernel), -1) / 255, bias)
        tokens = self.apply("Concat", self.weights["embeddings.cls_token"], patches, axis=1)
        return self.apply("Add", tokens, "positions")

    def block(self, tokens: str, name: str) -> str:
        parts = [self.pair(f"{name}attention.attention.{part}") for part in ("query", "key", "value")]
        joined = self.normed_linear(tokens, f"{name}norm1", *map(np.concatenate, zip(*parts, strict=True)))
        thirds = [f"{joined}.{part}" for part in range(3)]
        self.nodes.append(helper.make_node("Split", [joined], thirds, axis=2, num_outputs=3))
        attended = self.apply("MultiHeadAttention", *thirds, num_heads=self.config["num_attention_heads"], domain=ORT)
        tokens = self.add_scaled(tokens, attended, f"{name}attention.output.dense", f"{name}layer_scale1")
        hidden = self.normed_linear(tokens, f"{name}norm2", *self.pair(f"{name}mlp.fc1"))
        return self.add_scaled(tokens, self.apply("Gelu", hidden, domain=ORT), f"{name}mlp.fc2", f"{name}layer_scale2")

    def normed_linear(self, tokens: str, norm: str, matrix: np.ndarray, bias: np.ndarray) -> str:
        gain, shift = self.pair(norm)
        normed = self.norm(tokens, np.ones_like(gain), np.zeros_like(shift))
        return self.linear(normed, matrix * gain, bias + matrix @ shift)

    def add_scaled(self, tokens: str, branch: str, dense: str, layer_scale: str) -> str:
        (matrix, bias), scale = self.pair(dense), self.weights[f"{layer_scale}.lambda1"]
        return self.apply("Add", tokens, self.linear(branch, matrix * scale[:, None], bias * scale))

    def linear(self, tokens: str, matrix: np.ndarray, bias: np.ndarray) -> str:
        if not self.int8:
            return self.exact_linear(tokens, matrix, bias)
        step = np.abs(matrix).max(axis=1) / _LARGEST_WEIGHT + np.float32(1e-12)
        whole = np.round(matrix.T / step).astype(np.int8)
        return self.apply("DynamicQuantizeMatMul", tokens, whole, step, "", bias, domain=ORT)

    def exact_linear(self, tokens: str, matrix: np.ndarray, bias: np.ndarray) -> str:
        return self.apply("Add", self.apply("MatMul", tokens, matrix.T), bias)

    def norm(self, tokens: str, gain: np.ndarray, shift: np.ndarray) -> str:
        return self.apply("LayerNormalization", tokens, gain, shift, epsilon=self.config["layer_norm_eps"])

    def pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def apply(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        self.nodes.append(helper.make_node(operator, names, [output := f"value{len(self.nodes)}"], **attributes))
        return output

    def constant(self, array: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(array, name := f"constant{len(self.constants)}"))
        return name
