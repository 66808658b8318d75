"""Form fields that several pages share."""

from django import forms

from howhard.errors import HowhardError
from howhard.files.text import check_encoding


class EncodingField(forms.CharField):
    def __init__(self) -> None:
        widget = forms.TextInput({"placeholder": "Automatic, or such as cp1250"})
        super().__init__(label="Encoding", required=False, max_length=40, widget=widget)

    def validate(self, value: str) -> None:
        try:
            if value:
                check_encoding(value)
        except HowhardError as error:
            raise forms.ValidationError(str(error)) from error
