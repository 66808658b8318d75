from dataclasses import fields
from typing import Any

from django import forms

from analysis.predictors.choices import DEVICE_CHOICES, RECIPE_CHOICES
from howhard.errors import HowhardError
from howhard.web.filters import sentence
from predictor.backbone_spec import SUGGESTED_BACKBONES
from predictor.finetuning.settings import Settings
from predictor.recipes import DEFAULT_RECIPE


class TrainingForm(forms.Form):
    recipe = forms.ChoiceField(choices=RECIPE_CHOICES)
    backbone = forms.ChoiceField(
        required=False, choices=[("", "The recipe\N{RIGHT SINGLE QUOTATION MARK}s own"), *SUGGESTED_BACKBONES.items()]
    )
    device = forms.ChoiceField(choices=DEVICE_CHOICES)
    from_scratch = forms.BooleanField(required=False, label="From scratch: do not start from the bundled model")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for setting in fields(Settings):
            kind = forms.IntegerField if isinstance(setting.default, int) else forms.FloatField
            self.fields[setting.name] = kind(required=False, help_text=setting.metadata["help"])
            self.fields[setting.name].widget.attrs["placeholder"] = f"{setting.default:g}"

    def of_fine_tuning(self) -> list[forms.BoundField]:
        return [self[setting.name] for setting in fields(Settings)]

    def clean(self) -> None:
        """Says now what the worker would say after the wait."""
        if self.errors or self.cleaned_data["recipe"] != "finetuned":
            return
        if (backbone := self.cleaned_data["backbone"]) and not backbone.startswith("timm/"):
            self.add_error("backbone", "Fine-tuning needs a CNN, such as a ResNet.")
        try:
            Settings.from_options(self._options())
        except HowhardError as error:
            self.add_error(None, sentence(str(error)))

    def choices(self) -> dict[str, Any]:
        """The arguments of the job `train`."""
        data = self.cleaned_data
        backbones = [data["backbone"]] if data["backbone"] else []
        return {"preset": data["recipe"], "backbones": backbones, "options": self._options(), "device": data["device"]}

    def _options(self) -> dict[str, Any]:
        """Only those of the chosen recipe: the page hides the others."""
        data = self.cleaned_data
        if data["recipe"] == "finetuned":
            return {field.name: data[field.name] for field in fields(Settings) if data[field.name] is not None}
        return {"from_scratch": True} if data["recipe"] == DEFAULT_RECIPE and data["from_scratch"] else {}
