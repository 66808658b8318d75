from dataclasses import fields
from typing import Any

from django import forms

from analysis.stats.paper_method import PaperSettings
from predictor.recipe import SUGGESTED_BACKBONES


class ScoringForm(forms.Form):
    """A field for each scoring setting. One left empty keeps its default."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for setting in fields(PaperSettings):
            kind = forms.IntegerField if isinstance(setting.default, int) else forms.FloatField
            about = f"{setting.metadata['help'].capitalize()}."
            self.fields[setting.name] = kind(required=False, min_value=0, initial=setting.default, help_text=about)

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value is not None}


class TrainingForm(forms.Form):
    backbone = forms.ChoiceField(label="Features", choices=list(SUGGESTED_BACKBONES.items()))
