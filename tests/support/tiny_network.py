"""Backbones small enough for any test, with random weights, in a folder."""

import json

import numpy as np
import safetensors.numpy

QUICK = {"epochs": 2, "size": 64, "batch_size": 8, "learning_rate": 0.002, "teacher": "builtin/edges"}


def write_backbone(folder, architecture="test_resnet", seed=0):
    import timm
    import torch
    from safetensors.torch import save_file

    folder.mkdir(parents=True, exist_ok=True)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        save_file(timm.create_model(architecture).state_dict(), folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"architecture": architecture}))
    return str(folder)


def write_dinov2(folder):
    """No weight keeps its neutral starting value, so one that is dropped or misplaced shows."""
    import torch
    from transformers import Dinov2Config, Dinov2Model

    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = Dinov2Model(Dinov2Config(hidden_size=32, num_hidden_layers=4, num_attention_heads=2, image_size=518))
        for weight in model.parameters():
            weight += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder)
    return str(folder)


def write_dinov2_without_torch(folder, width=32):
    """One layer deep, for a test that need not compare it with the original, nor spend seconds on importing that."""
    block = "encoder.layer.0."
    squares = [*(f"attention.attention.{part}" for part in ("query", "key", "value")), "attention.output.dense"]
    layers = {block + name: (width, width) for name in (*squares, "mlp.fc1", "mlp.fc2")}
    layers |= dict.fromkeys([block + "norm1", block + "norm2", "layernorm"], (width,))
    layers["embeddings.patch_embeddings.projection"] = (width, 3, 14, 14)
    shapes = {f"{name}.weight": shape for name, shape in layers.items()} | {f"{name}.bias": width for name in layers}
    shapes |= {f"{block}layer_scale{number}.lambda1": width for number in (1, 2)}
    shapes |= {"embeddings.cls_token": (1, 1, width), "embeddings.position_embeddings": (1, 17, width)}
    rng = np.random.default_rng(0)
    weights = {name: 0.2 * rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    sizes = {"hidden_size": width, "num_hidden_layers": 1, "num_attention_heads": 2, "patch_size": 14}
    (folder / "config.json").write_text(json.dumps({"model_type": "dinov2", "layer_norm_eps": 1e-6, **sizes}))
    return str(folder)
