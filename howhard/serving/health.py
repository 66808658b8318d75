from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from howhard.jobs.models import Job


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        Job.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "down", "database": "down"}, status=503)
    return JsonResponse({"status": "ok", "database": "ok"})
