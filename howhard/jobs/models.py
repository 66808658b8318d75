import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone


class Queue(models.TextChoices):
    """The workers' queues. They are separate so that nothing short waits for anything long."""

    QUICK = "quick"
    CLICKS = "clicks"
    PREDICT = "predict"
    LONG = "long"
    MODEL = "model"


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    task = models.CharField(max_length=200)
    queue = models.CharField(max_length=20, choices=Queue)
    arguments = models.JSONField(default=dict)
    subject = models.CharField(max_length=100, blank=True, db_index=True, help_text="What it works on, as study:12.")
    started_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL)
    part_of = models.UUIDField(null=True, blank=True, help_text="The job that it helps, and is cancelled with.")

    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    worker = models.CharField(max_length=50, blank=True, help_text="The process that took it, until that lets go.")
    mishaps = models.PositiveIntegerField(default=0, help_text="Attempts that a dead worker or database cut short.")
    step = models.CharField(max_length=200, blank=True)
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    result = models.JSONField(null=True, blank=True)
    error = models.TextField(blank=True)

    created_at = models.DateTimeField(default=timezone.now)
    heartbeat_at = models.DateTimeField(default=timezone.now, help_text="While queued: when it was last sent.")
    ended_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"{self.task} ({self.state})"

    @property
    def is_over(self) -> bool:
        return self.state not in (self.State.QUEUED, self.State.RUNNING)


class Worker(models.Model):
    """A worker process, which says every few seconds that it is there."""

    name = models.CharField(max_length=300, primary_key=True, help_text="Its machine and its process id.")
    queues = models.JSONField()
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
