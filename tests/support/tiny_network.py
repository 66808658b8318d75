"""Backbones small enough for any test, with random weights, in a folder."""

import json

QUICK = {"epochs": 2, "size": 64, "batch_size": 8, "learning_rate": 0.002}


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
