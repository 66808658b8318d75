from django.urls import path

from analysis.collection import api, views

urlpatterns = [
    path("studies/<slug:slug>/scores/predict/", views.predict_scores, name="predict-scores"),
    path("studies/<slug:slug>/budget/", views.budget, name="budget"),
    path("api/v1/studies/<slug:slug>/scores/predict", api.predict_scores, name="api-predict-scores"),
]
