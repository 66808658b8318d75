"""Apart from the forms, which load pandas: every process imports the admin, and the admin needs these."""

from predictor.presets import PRESETS
from predictor.recipe import DEVICES

RECIPE_CHOICES = [(name, preset.label) for name, preset in PRESETS.items()]
DEVICE_CHOICES = [
    (name, {"auto": "A GPU if there is one", "cuda": "GPU (CUDA)"}.get(name, name.upper())) for name in DEVICES
]
