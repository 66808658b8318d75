from annotation.models.erasures import Erasure
from annotation.models.images import Category, Image, LabelledObject, Question, Source
from annotation.models.people import Annotator, Enrolment, Sighting, Standing, StandingChange
from annotation.models.study import Study
from annotation.models.trials import Response, ResponseImport, Trial, TrialKind

__all__ = [
    "Annotator",
    "Category",
    "Enrolment",
    "Erasure",
    "Image",
    "LabelledObject",
    "Question",
    "Response",
    "ResponseImport",
    "Sighting",
    "Source",
    "Standing",
    "StandingChange",
    "Study",
    "Trial",
    "TrialKind",
]
