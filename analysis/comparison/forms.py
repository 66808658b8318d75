from typing import Any

from django import forms

from howhard.web.forms import SettingsForm
from predictor.paper_recipe.backbones import DEFAULT_BACKBONES, VGG16
from predictor.requirements import check_comparison

QUICK, DEEP = DEFAULT_BACKBONES
BACKBONES = {QUICK: "ResNet-18", DEEP: "ResNet-50", VGG16: "VGG-16"}
CROPS: dict[str, tuple[str, dict[str, Any]]] = {
    "small": ("28 small crops", {"crop_size": 160, "shrink_crops": True}),
    "paper": ("28 crops, as in the paper (9 times the work)", {}),
    "whole": ("The whole photo only (quickest)", {"pyramid": False, "flip": False}),
}


class ComparisonForm(SettingsForm):
    """A comparison's settings. It offers only named backbones: a page must not point a worker at a folder."""

    first = forms.ChoiceField(label="Backbone", choices=list(BACKBONES.items()))
    second = forms.ChoiceField(label="Second backbone", required=False, choices=[("", "None"), *BACKBONES.items()])
    crops = forms.ChoiceField(choices=[(key, label) for key, (label, _) in CROPS.items()])
    seed = forms.IntegerField(label="Seed of the split", initial=0, min_value=0, max_value=2**31 - 1)
    default = forms.BooleanField(label="Add the default model", required=False, initial=True)
    finetune = forms.BooleanField(label="Add a fine-tuned CNN", required=False, help_text="Slow without a GPU.")

    def clean_second(self) -> str:
        if (second := self.cleaned_data["second"]) == self.cleaned_data.get("first"):
            raise forms.ValidationError("Choose a different backbone, or none.")
        return second

    def check(self) -> None:
        check_comparison()

    def job_arguments(self) -> dict[str, Any]:
        chosen = self.cleaned_data
        return {
            "backbones": [name for name in (chosen["first"], chosen["second"]) if name],
            "crops": CROPS[chosen["crops"]][1],
            **{name: chosen[name] for name in ("seed", "default", "finetune")},
        }
