from django.urls import path

from analysis.experiments import views

urlpatterns = [
    path("experiments/", views.experiments, name="experiments"),
    path("experiments/<int:pk>/", views.run, name="experiment-run"),
    path("experiments/<int:pk>/<slug:kind>.json", views.run_file, name="experiment-file"),
]
