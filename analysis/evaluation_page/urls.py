from django.urls import path

from analysis.evaluation_page import views

urlpatterns = [
    path("evaluate/", views.start, name="evaluate"),
    path("evaluate/<uuid:pk>/", views.evaluation, name="evaluation"),
]
