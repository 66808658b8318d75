"""SigLIP (Zhai et al., 2023), which puts photos and texts into one space.

It needs no torch. Photos go through numpy, on weights that are mapped from their file, and texts through ONNX Runtime.
"""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tokenizers import Tokenizer

from predictor.weights import read_config

_DEFAULTS = {"num_hidden_layers": 12, "num_attention_heads": 12, "image_size": 224, "patch_size": 16}
"""What a `config.json` leaves out."""


class Siglip:
    """Its vectors are not at unit length."""

    def __init__(self, folder: Path) -> None:
        config = read_config(folder)
        self.config = {tower: _DEFAULTS | config[f"{tower}_config"] for tower in ("text", "vision")}
        self.weights = _mapped(folder / "model.safetensors")
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        length = len(self.weights["text_model.embeddings.position_embedding.weight"])
        self.tokenizer.enable_truncation(length)
        self.tokenizer.enable_padding(length=length, pad_id=self.tokenizer.token_to_id("</s>"))  # as it was trained

    def of_text(self, text: str) -> np.ndarray:
        tokens = self.weights["text_model.embeddings.token_embedding.weight"][self.tokenizer.encode(text).ids]
        tokens += self.weights["text_model.embeddings.position_embedding.weight"]
        last = self._text_layers.run(None, {"tokens": tokens[None]})[0].ravel()
        return self._linear(self._norm(last, "text_model.final_layer_norm"), "text_model.head")

    def of_photo(self, photo: Image.Image) -> np.ndarray:
        size, patch, heads = (
            self.config["vision"][name] for name in ("image_size", "patch_size", "num_attention_heads")
        )
        pixels = np.asarray(photo.resize((size, size), Image.Resampling.BICUBIC), np.float32) / 127.5 - 1
        side = size // patch
        patches = pixels.reshape(side, patch, side, patch, 3).transpose(0, 2, 4, 1, 3).reshape(side * side, -1)
        tokens = self._encode(self._linear(patches, "vision_model.embeddings.patch_embedding"))
        tokens, head = self._norm(tokens, "vision_model.post_layernorm"), "vision_model.head"
        matrices, biases = (
            np.split(self.weights[f"{head}.attention.in_proj_{part}"], 3) for part in ("weight", "bias")
        )
        inputs = (self.weights[f"{head}.probe"][0], tokens, tokens)
        projected = (each @ matrix.T + bias for each, matrix, bias in zip(inputs, matrices, biases, strict=True))
        pooled = self._linear(_attend(heads, *projected), f"{head}.attention.out_proj")
        return (pooled + self._mlp(self._norm(pooled, f"{head}.layernorm"), f"{head}.mlp"))[0]

    @cached_property
    def _text_layers(self) -> Any:
        import onnxruntime

        from predictor.backbones.siglip_graph import build

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 2
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the ranking needs the cores next
        graph = build(self.weights, self.config["text"])
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def _encode(self, tokens: np.ndarray) -> np.ndarray:
        config = self.config["vision"]
        tokens = tokens + self.weights["vision_model.embeddings.position_embedding.weight"]
        for number in range(config["num_hidden_layers"]):
            layer = f"vision_model.encoder.layers.{number}"
            normed = self._norm(tokens, f"{layer}.layer_norm1")
            projected = (self._linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv")
            tokens += self._linear(_attend(config["num_attention_heads"], *projected), f"{layer}.self_attn.out_proj")
            tokens += self._mlp(self._norm(tokens, f"{layer}.layer_norm2"), f"{layer}.mlp")
        return tokens

    def _mlp(self, tokens: np.ndarray, name: str) -> np.ndarray:
        hidden = self._linear(tokens, f"{name}.fc1")
        gate = np.tanh(hidden * (0.7978845608 + 0.0356774081 * hidden * hidden))  # GELU, in its tanh form
        return self._linear(hidden * (0.5 + 0.5 * gate), f"{name}.fc2")

    def _linear(self, tokens: np.ndarray, name: str) -> np.ndarray:
        matrix = self.weights[f"{name}.weight"]
        return tokens @ matrix.reshape(len(matrix), -1).T + self.weights[f"{name}.bias"]

    def _norm(self, tokens: np.ndarray, name: str) -> np.ndarray:
        standard = (tokens - tokens.mean(-1, keepdims=True)) / np.sqrt(tokens.var(-1, keepdims=True) + 1e-6)
        return standard * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]


def _attend(heads: int, *projected: np.ndarray) -> np.ndarray:
    queries, keys, values = (each.reshape(len(each), heads, -1).swapaxes(0, 1) for each in projected)
    logits = queries @ keys.swapaxes(1, 2) * keys.shape[-1] ** -0.5
    shares = np.exp(logits - logits.max(-1, keepdims=True))
    mixed = shares @ values / shares.sum(-1, keepdims=True)
    return mixed.swapaxes(0, 1).reshape(queries.shape[1], -1)


def _mapped(file: Path) -> dict[str, np.ndarray]:
    """A safetensors file of 32-bit tensors. That library would copy them into this process."""
    data = np.asarray(np.memmap(file, np.uint8, "r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header = json.loads(data[8:start].tobytes())
    return {
        name: data[start:][slice(*tensor["data_offsets"])].view(np.float32).reshape(tensor["shape"])
        for name, tensor in header.items()
        if name != "__metadata__"
    }
