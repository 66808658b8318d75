from django.urls import path

from analysis.batches import views

urlpatterns = [
    path("", views.predict, name="predict"),
    path("photos/", views.add, name="batch-add"),
    path("photos/<int:pk>.jpg", views.thumbnail, name="batch-thumbnail"),
    path("photos/<int:pk>/remove/", views.remove, name="batch-remove"),
    path("change/", views.change, name="batch-change"),
    path("study/", views.make_study, name="batch-study"),
    path("scores.csv", views.scores, name="batch-scores"),
    path("levels.csv", views.levels, name="batch-levels"),
    path("report/", views.report, name="batch-report"),
]
