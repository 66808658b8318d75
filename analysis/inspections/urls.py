from django.urls import path

from analysis.inspections import views

urlpatterns = [
    path("inspect/", views.inspect, name="inspect"),
    path("inspect/report.html", views.download, {"is_report": True}, name="inspection-report"),
    path("inspect/levels.csv", views.download, {"is_report": False}, name="inspection-levels"),
]
