from django.urls import path

from analysis.comparison import views

urlpatterns = [
    path("comparison/", views.comparison, name="comparison"),
    path("comparison/<int:pk>/", views.comparison, name="comparison"),
    path("comparison/<int:pk>/result.<slug:kind>", views.comparison_file, name="comparison-file"),
    path("gallery/<int:pk>/baselines/", views.baselines, name="baselines"),
]
