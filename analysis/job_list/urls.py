from django.urls import path

from analysis.job_list import views

urlpatterns = [path("jobs/", views.jobs, name="jobs")]
