from django import forms

from analysis.keeping.filling import check_free
from annotation.forms import NewStudyForm
from howhard.errors import HowhardError
from howhard.web.filters import sentence


class CopyForm(NewStudyForm):
    with_photos = forms.BooleanField(
        label="With its photos",
        required=False,
        initial=True,
        help_text="And their labels, questions and gold. They take no more space.",
    )


class ImportForm(forms.Form):
    file = forms.FileField(label="The exported study (zip)", widget=forms.FileInput({"accept": ".zip"}))
    slug = forms.CharField(
        label="Short name", required=False, help_text="Leave it empty to keep the study's own, if that is free here."
    )

    def clean_slug(self) -> str:
        try:
            if slug := self.cleaned_data["slug"]:
                check_free(slug)
        except HowhardError as error:
            raise forms.ValidationError(sentence(str(error))) from error
        return slug
