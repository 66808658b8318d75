from django.urls import include, path

from analysis.predictors import api, views

of_a_study = [
    path("predictor/", views.predictor, name="predictor"),
    path("predictor/<int:pk>/", views.predictor, name="predictor"),
    path("predictor/<int:pk>/activate/", views.activate_model, name="activate-model"),
    path("predictor/bundled/activate/", views.activate_model, name="activate-model"),
    path("predictor/<int:pk>/test/", views.head_to_head, name="head-to-head"),
    path("predictor/<int:pk>/file/", views.model_file, name="model-file"),
]

urlpatterns = [
    path("studies/<slug:slug>/", include(of_a_study)),
    path("api/v1/predict", api.predict, name="api-predict"),
]
