import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "howhard.settings")

app = Celery("howhard")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["annotation", "analysis"])
