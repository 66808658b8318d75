from typing import Any

from django import forms

from analysis.concepts.models import MAX_QUERY_LENGTH
from analysis.concepts.serializers import MAX_PHRASES
from predictor.backbone_spec import SUGGESTED_BACKBONES
from predictor.concepts import choices
from predictor.concepts.relevance import words_of


class PhrasesField(forms.CharField):
    """A list, typed with commas."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        phrases = [" ".join(part.split()) for part in super().clean(value).split(",") if words_of(part)]
        if len(phrases) > MAX_PHRASES or any(len(phrase) > MAX_QUERY_LENGTH for phrase in phrases):
            raise forms.ValidationError(f"Give at most {MAX_PHRASES}, of up to {MAX_QUERY_LENGTH} characters each.")
        return phrases


class NewConceptForm(forms.Form):
    name = forms.CharField(max_length=MAX_QUERY_LENGTH, help_text="Queries with this word or its plural teach it.")
    synonyms = PhrasesField(required=False, help_text="Separated by commas, such as: puppy, hound.")
    exceptions = PhrasesField(required=False, help_text="Phrases that mean something else, such as: hot dog.")

    def clean_name(self) -> str:
        if not words_of(name := " ".join(self.cleaned_data["name"].split())):
            raise forms.ValidationError("It has no letter or digit.")
        return name


class ConceptForm(NewConceptForm):
    name = None  # type: ignore[assignment]
    criterion = forms.ChoiceField(
        label="Negatives",
        choices=[(one, one.capitalize()) for one in choices.CRITERIA],
        help_text="Gradient takes the other click that looks most like the concept; active, the least certain.",
    )
    kernel = forms.ChoiceField(choices=[("linear", "Linear"), ("rbf", "RBF")], help_text="Linear ranks fastest.")


class BackboneForm(forms.Form):
    backbone = forms.ChoiceField(
        choices=list(SUGGESTED_BACKBONES.items()),
        help_text="The present one serves until the new one has described every photo. Then the detectors learn again.",
    )
