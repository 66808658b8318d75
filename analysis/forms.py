from dataclasses import fields
from typing import Any

from django import forms

from analysis.models import ScoreSet
from analysis.stats.scoring import DEFAULT_METHOD, METHODS, SETTINGS
from predictor.recipe import SUGGESTED_BACKBONES

ALL_SETTINGS = {field.name: field for method in SETTINGS.values() for field in fields(method)}


def about(name: str) -> str:
    """A setting's meaning, with its default in each method that has it."""
    defaults = {method: f.default for method, kind in SETTINGS.items() for f in fields(kind) if f.name == name}
    if len(defaults) == len(SETTINGS) and len(set(defaults.values())) == 1:
        default = f"{defaults[DEFAULT_METHOD]:g}"
    else:
        default = ", ".join(f"{value:g} for the {method} method" for method, value in defaults.items())
    return f"{ALL_SETTINGS[name].metadata['help']} (default: {default})"


class ScoringForm(forms.Form):
    """A field for each scoring setting. One left empty keeps its default."""

    method = forms.ChoiceField(
        required=False, initial=DEFAULT_METHOD, choices=[(name, ScoreSet.Method(name).label) for name in METHODS]
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, setting in ALL_SETTINGS.items():
            kind = forms.IntegerField if isinstance(setting.default, int) else forms.FloatField
            text = about(name)
            self.fields[name] = kind(required=False, min_value=0, help_text=f"{text[0].upper()}{text[1:]}.")

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}


class BackboneForm(forms.Form):
    backbone = forms.ChoiceField(label="Features", choices=list(SUGGESTED_BACKBONES.items()))


class PrecisionFileForm(forms.Form):
    file = forms.FileField(label="A CSV file of class and AP", widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}))
