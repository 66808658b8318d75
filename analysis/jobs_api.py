import uuid

from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Study
from howhard.jobs.models import Job
from howhard.jobs.queueing import cancel


class JobSerializer(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = ("id", "state", "step", "done", "total", "result", "error")


@extend_schema(responses={200: JobSerializer}, tags=["researchers"])
@api_view(["GET", "DELETE"])
def job(request: Request, pk: uuid.UUID) -> Response:
    """A job's progress, and then its result or its error. DELETE cancels it, unless it is over."""
    found = get_object_or_404(Job, pk=pk)
    subjects = (study.job_subject for study in Study.objects.visible_to(request.user).only("pk"))
    if found.started_by_id != request.user.pk and found.subject not in subjects:
        raise Http404
    if request.method == "DELETE":
        cancel(found)
    return Response(JobSerializer(found).data)
