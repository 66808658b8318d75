from annotation.models.erasures import Erasure
from annotation.models.images import Category, Image, LabelledObject, Question
from annotation.models.people import Annotator, Enrolment, Sighting, Standing, StandingChange
from annotation.models.study import Study
from annotation.models.trials import Response, Trial, TrialKind

__all__ = [
    "Annotator",
    "Category",
    "Enrolment",
    "Erasure",
    "Image",
    "LabelledObject",
    "Question",
    "Response",
    "Sighting",
    "Standing",
    "StandingChange",
    "Study",
    "Trial",
    "TrialKind",
]
