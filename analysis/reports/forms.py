from django import forms

from howhard.web.fields import EncodingField
from predictor.backbone_spec import SUGGESTED_BACKBONES


class BackboneForm(forms.Form):
    backbone = forms.ChoiceField(label="Features", choices=list(SUGGESTED_BACKBONES.items()))


class PrecisionFileForm(forms.Form):
    file = forms.FileField(label="A CSV file of class and AP", widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}))
    encoding = EncodingField()
