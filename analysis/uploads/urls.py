from django.urls import include, path

from analysis.uploads import views

of_a_study = [
    path("", views.imports, name="imports"),
    path("settle/", views.settle, name="settle-upload"),
    path("responses/<int:pk>/undo/", views.undo_responses, name="undo-responses"),
    path("scores/<int:pk>/undo/", views.undo_score_set, name="undo-scores"),
    path("clicks/<int:pk>/undo/", views.undo_click_log, name="undo-clicks"),
]

urlpatterns = [path("studies/<slug:slug>/imports/", include(of_a_study))]
