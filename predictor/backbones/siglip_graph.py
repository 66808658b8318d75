"""SigLIP's text tower as an ONNX graph in 8 bits, since a search waits for it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from predictor.backbones.dinov2_graph import ORT, Graph


def build(weights: Mapping[str, np.ndarray], config: Mapping[str, Any]) -> bytes:
    """Takes one text's embedded `tokens`, and gives its last token after all the layers."""
    graph, tokens, layers = (
        _TextGraph(weights, {**config, "layer_norm_eps": 1e-6}, True),
        "tokens",
        config["num_hidden_layers"],
    )
    for number in range(layers):
        tokens = graph.layer(tokens, f"text_model.encoder.layers.{number}.", is_last=number == layers - 1)
    given, found = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("tokens", tokens))
    whole = helper.make_graph(graph.nodes, "siglip", given, found, graph.constants)
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid(ORT, 1)]
    return helper.make_model(whole, opset_imports=opsets, ir_version=9).SerializeToString()


class _TextGraph(Graph):
    def layer(self, tokens: str, name: str, is_last: bool) -> str:
        normed = self.norm(tokens, *self.pair(f"{name}layer_norm1"))
        asking, tokens = (self.last(normed), self.last(tokens)) if is_last else (normed, tokens)
        queries = self.dense(asking, f"{name}self_attn.q_proj")
        others = (self.dense(normed, f"{name}self_attn.{part}_proj") for part in "kv")
        heads = self.config["num_attention_heads"]
        attended = self.apply("MultiHeadAttention", queries, *others, num_heads=heads, domain=ORT)
        tokens = self.apply("Add", tokens, self.dense(attended, f"{name}self_attn.out_proj"))
        hidden = self.dense(self.norm(tokens, *self.pair(f"{name}layer_norm2")), f"{name}mlp.fc1")
        return self.apply("Add", tokens, self.dense(self.apply("FastGelu", hidden, domain=ORT), f"{name}mlp.fc2"))

    def dense(self, tokens: str, name: str) -> str:
        """Each token has a scale of its own. A few are so large that a shared one would blur the rest."""
        matrix, bias = self.pair(name)
        scale = self.apply("ReduceMax", self.apply("Abs", tokens), np.array([-1]))
        product = self.linear(self.apply("Div", tokens, scale), matrix, np.zeros_like(bias))
        return self.apply("Add", self.apply("Mul", product, scale), bias)

    def last(self, tokens: str) -> str:
        return self.apply("Gather", tokens, np.array([-1]), axis=1)
