from django.urls import include, path

from analysis import api
from analysis.views import overview, predicting, scores, tables

of_a_study = [
    path("", overview.overview, name="study"),
    path("scores/", scores.scores, name="scores"),
    path("scores/<int:pk>/choose/", scores.choose, name="choose-scores"),
    path("export/<slug:kind>.csv", scores.export, name="export"),
    path("agreement/", tables.agreement, name="agreement"),
    path("properties/", tables.properties, name="properties"),
    path("classes/", tables.classes, name="classes"),
    path("predictor/", predicting.predictor, name="predictor"),
    path("predictor/<int:pk>/", predicting.predictor, name="predictor"),
    path("predictor/<int:pk>/file/", predicting.model_file, name="model-file"),
]

urlpatterns = [
    path("studies/<slug:slug>/", include(of_a_study)),
    path("predict/", predicting.predict, name="predict"),
    path("api/v1/predict", api.predict, name="api-predict"),
    path("api/v1/jobs/<uuid:pk>", api.job, name="api-job"),
    path("api/v1/studies/<slug:slug>/report", api.report, name="api-report"),
]
