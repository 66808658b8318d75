from typing import Any

from django import forms

from analysis.predictors.choices import DEVICE_CHOICES, RECIPE_CHOICES
from howhard.web.forms import SettingsForm
from predictor.backbone_spec import SUGGESTED_BACKBONES
from predictor.finetuning.settings import NUMBERS, Settings
from predictor.requirements import check_training


class TrainingForm(SettingsForm):
    recipe = forms.ChoiceField(choices=RECIPE_CHOICES)
    backbone = forms.ChoiceField(
        required=False, choices=[("", "The recipe\N{RIGHT SINGLE QUOTATION MARK}s own"), *SUGGESTED_BACKBONES.items()]
    )
    device = forms.ChoiceField(choices=DEVICE_CHOICES)
    from_scratch = forms.BooleanField(required=False, label="From scratch: do not start from the bundled model")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for setting in NUMBERS:
            self.add_setting(setting)

    def of_fine_tuning(self) -> list[forms.BoundField]:
        return [self[setting.name] for setting in NUMBERS]

    def clean(self) -> None:
        if self.cleaned_data.get("recipe") != "finetuned":  # the page hides these fields, and so their errors
            for setting in NUMBERS:
                self.errors.pop(setting.name, None)
        super().clean()

    def check(self) -> None:
        check_training(self.cleaned_data["recipe"], [self.cleaned_data["backbone"]], self.cleaned_data["device"])
        recipe, backbone = self.cleaned_data["recipe"], self.cleaned_data["backbone"]
        if recipe in ("paper", "finetuned") and backbone and not backbone.startswith("timm/"):
            self.add_error(
                "backbone",
                "This recipe needs a CNN. Choose a ResNet, or its own backbone.",
            )
        if recipe == "finetuned":
            Settings.from_options(self._options())

    def choices(self) -> dict[str, Any]:
        """The arguments of the job `train`."""
        data = self.cleaned_data
        backbones = [data["backbone"]] if data["backbone"] else []
        return {"preset": data["recipe"], "backbones": backbones, "options": self._options(), "device": data["device"]}

    def _options(self) -> dict[str, Any]:
        """The options of the chosen recipe alone: the page hides the others."""
        data = self.cleaned_data
        options = {"from_scratch": True} if data["from_scratch"] and data["recipe"] != "paper" else {}
        if data["recipe"] == "finetuned":
            return options | {field.name: data[field.name] for field in NUMBERS if data[field.name] is not None}
        return options
