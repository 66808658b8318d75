"""The same backbone in OpenVINO, at its quickest: compiled for each shape, with 8-bit products of fixed ranges.

The ranges are not calibrated, so only its speed means anything.
"""

from functools import cache

import numpy as np
import onnxruntime
import openvino

from predictor.backbones import dinov2_graph
from predictor.features import cores


class Graph(dinov2_graph.Graph):
    """In ONNX's standard operators, whose patterns OpenVINO fuses."""

    def linear(self, tokens, matrix, bias):
        steps = np.array(0.1, np.float32), np.array(128, np.uint8)
        rounded = self.apply("DequantizeLinear", self.apply("QuantizeLinear", tokens, *steps), *steps)
        step = np.abs(matrix).max(axis=1) / 63 + np.float32(1e-12)
        whole = np.round(matrix.T / step).astype(np.int8)
        weights = self.apply("DequantizeLinear", whole, step, np.zeros(len(step), np.int8), axis=1)
        return self.apply("Add", self.apply("MatMul", rounded, weights), bias)

    def apply(self, operator, *inputs, **attributes):
        if operator != "MultiHeadAttention":
            return super().apply(operator, *inputs, **attributes)
        width = self.config["hidden_size"] // (heads := attributes["num_heads"])
        query, key, value = (
            self.apply("Transpose", self.apply("Reshape", part, np.array([1, -1, heads, width])), perm=order)
            for part, order in zip(inputs, ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]), strict=True)
        )
        logits = self.apply("Mul", self.apply("MatMul", query, key), np.array(width**-0.5, np.float32))
        attended = self.apply("MatMul", self.apply("Softmax", logits, axis=-1), value)
        joined = self.apply("Transpose", attended, perm=[0, 2, 1, 3])
        return self.apply("Reshape", joined, np.array([1, -1, heads * width]))


class Session:
    def __init__(self, graph, *_, **__):
        self.core = openvino.Core()
        self.model, self.compiled = self.core.read_model(graph), cache(self._compiled)

    def run(self, _, inputs):
        request = self.compiled(inputs["patches"].shape, inputs["positions"].shape).create_infer_request()
        return request.infer(inputs).to_tuple()

    def _compiled(self, patches, positions):
        (model := self.model.clone()).reshape({"patches": list(patches), "positions": list(positions)})
        options = {"NUM_STREAMS": cores(), "INFERENCE_NUM_THREADS": cores(), "ENABLE_CPU_PINNING": False}
        return self.core.compile_model(model, "CPU", options)


def take_over() -> None:
    dinov2_graph.Graph, onnxruntime.InferenceSession = Graph, Session
