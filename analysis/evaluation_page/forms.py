"""Each option's help ends with its name in `howhard evaluate`, which the messages use."""

from typing import Any

from django import forms

from analysis.evaluation.levels import DEFAULT_LEVELS
from analysis.evaluation.outputs.records import LAYOUTS, NUMBERINGS
from analysis.predictors.active_model import Researcher
from annotation.datasets.archive import MAX_UPLOAD_BYTES
from annotation.datasets.reading import READERS
from annotation.models import Study
from howhard.errors import HowhardError
from howhard.files.text import check_encoding, size_in_words

TOO_LARGE = f"The upload is over the limit of {size_in_words(MAX_UPLOAD_BYTES)}. Use the command howhard evaluate."
FILES = ("predictions", "second", "labels", "scores")
_TOLD = ("", "Told from the files")


def _file(label: str, help_text: str, required: bool = False) -> forms.FileField:
    widget = forms.FileInput({"data-max-bytes": MAX_UPLOAD_BYTES, "data-too-large": TOO_LARGE})
    return forms.FileField(label=label, help_text=help_text, required=required, widget=widget)


class UploadForm(forms.Form):
    predictions = _file("Predictions", "COCO's results, a table, or a zip of a folder such as YOLO's labels.", True)
    second = _file("A second model's (optional)", "To compare the two.")
    study = forms.ModelChoiceField(
        Study.objects.none(),
        label="A study's labels",
        help_text="With its photos and its active scores.",
        required=False,
        empty_label="None: I upload labels",
    )
    labels = _file("Or upload labels", "A zip of labels and photos. With scores, one label file is enough.")
    scores = _file("Scores (optional)", "A table of image and score. With none, the predictor scores the photos.")

    def __init__(self, user: Researcher, *args: Any) -> None:
        super().__init__(*args)
        self.fields["study"].queryset = Study.objects.editable_by(user)  # type: ignore[attr-defined]

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["study"]) == bool(self.cleaned_data["labels"]):
            raise forms.ValidationError("Choose a study or upload labels, but not both. Then choose the files again.")
        if (study := self.cleaned_data.get("study")) and not study.images.exclude(labels_hash="").exists():
            self.add_error("study", "This study has no labels. Add them on its Images page, or upload labels here.")


class OptionsForm(forms.Form):
    levels = forms.IntegerField(
        label="Levels of difficulty",
        help_text="Groups of equal size.",
        min_value=1,
        max_value=20,
        initial=DEFAULT_LEVELS,
    )
    classes = forms.CharField(
        label="What the model's class numbers mean",
        help_text=f"{', '.join(NUMBERINGS)}, or its classes in order, as cat,dog. Messages call this --classes.",
        required=False,
        max_length=50_000,
    )
    boxes = forms.ChoiceField(
        label="What a box's four numbers are",
        help_text="Messages call this --boxes.",
        required=False,
        choices=[_TOLD, *((name, f"{name}: {meaning}") for name, meaning in LAYOUTS.items())],
    )
    format = forms.ChoiceField(
        label="Format of the uploaded labels",
        help_text="Messages call this --format.",
        required=False,
        choices=[_TOLD, *((name, name) for name in READERS)],
    )
    encoding = forms.CharField(
        label="Encoding of the text files",
        help_text="Such as cp1250, where names come out garbled. Messages call this --encoding.",
        required=False,
        max_length=50,
    )

    def clean_encoding(self) -> str:
        try:
            return self.cleaned_data["encoding"] and check_encoding(self.cleaned_data["encoding"])
        except HowhardError as error:
            raise forms.ValidationError(str(error)) from error
