"""A backbone small enough to fine-tune in a test."""

import json

QUICK = {"epochs": 2, "size": 64, "batch_size": 8, "learning_rate": 0.002}


def write_tiny_backbone(folder, architecture="test_resnet", seed=0):
    import timm
    import torch
    from safetensors.torch import save_file

    folder.mkdir(parents=True, exist_ok=True)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        save_file(timm.create_model(architecture).state_dict(), folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"architecture": architecture}))
    return folder
