from django import forms

MAX_LEVELS = 100


class SplitForm(forms.Form):
    levels = forms.IntegerField(label="Number of levels", initial=3, min_value=1, max_value=MAX_LEVELS)
    balance = forms.ChoiceField(
        required=False,
        choices=[("class", "An equal share of each class"), ("none", "By score alone")],
        help_text="By score alone, the levels may mostly sort the photos by their class.",
    )
