from dataclasses import fields
from typing import Any

from django import forms

from howhard.errors import HowhardError
from howhard.web.filters import sentence
from predictor.backbone_spec import SUGGESTED_BACKBONES
from predictor.experiments.settings import EXPERIMENTS


class ExperimentForm(forms.Form):
    """A field for each setting. One left empty keeps its default. A page must not point a worker at a folder."""

    def __init__(self, kind: str, data: Any = None) -> None:
        super().__init__(data, auto_id=f"{kind}-%s")
        self.kind = kind
        for each in fields(EXPERIMENTS[kind]):
            rules, name = each.metadata, each.name
            shared: dict[str, Any] = {"required": False, "help_text": f"{rules['help'][0].upper()}{rules['help'][1:]}."}
            if name == "backbone":
                self.fields[name] = forms.ChoiceField(choices=list(SUGGESTED_BACKBONES.items()), **shared)
            elif "choices" in rules:
                self.fields[name] = forms.ChoiceField(choices=[(one, one) for one in rules["choices"]], **shared)
            else:
                number = forms.IntegerField if isinstance(each.default, int) else forms.FloatField
                self.fields[name] = number(min_value=rules["least"], max_value=rules["most"], **shared)
                self.fields[name].widget.attrs["placeholder"] = each.default

    def clean(self) -> dict[str, Any]:
        chosen = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        try:
            EXPERIMENTS[self.kind](**chosen)
        except HowhardError as error:
            raise forms.ValidationError(sentence(str(error))) from error
        return chosen

    def job_arguments(self) -> dict[str, Any]:
        return {"kind": self.kind, "chosen": self.cleaned_data, "quick": "quick" in self.data}
