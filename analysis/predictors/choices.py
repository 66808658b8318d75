"""Apart from the forms, which load pandas: every process imports the admin, and the admin needs these."""

from predictor.backbone_spec import DEVICES
from predictor.recipes import RECIPES

RECIPE_CHOICES = [(name, recipe.label) for name, recipe in RECIPES.items()]
DEVICE_CHOICES = [
    (name, {"auto": "A GPU if there is one", "cuda": "GPU (CUDA)"}.get(name, name.upper())) for name in DEVICES
]
