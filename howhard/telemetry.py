"""Keeps howhard's libraries from reporting to their makers. Importing `howhard` or `predictor` does it."""

import os
import sys


def turn_off_telemetry() -> None:
    """Each library reads its variable once, as it loads. Child processes inherit them."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it stores a device id, and sends events to Microsoft
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # or a download also describes this machine, and reports on itself
    # A program may have loaded them before howhard.
    if onnxruntime := sys.modules.get("onnxruntime"):
        onnxruntime.disable_telemetry_events()
    if hub_settings := sys.modules.get("huggingface_hub.constants"):
        vars(hub_settings)["HF_HUB_DISABLE_TELEMETRY"] = True
