"""Backbones small enough for any test: timm's own test networks, with random weights, in a folder."""

import json


def write_backbone(folder, architecture="test_resnet", seed=0):
    import timm
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(seed)
    folder.mkdir(parents=True, exist_ok=True)
    save_file(timm.create_model(architecture, num_classes=3).state_dict(), folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"architecture": architecture, "num_classes": 3}))
    return str(folder)
