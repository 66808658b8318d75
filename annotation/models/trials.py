import uuid

from django.db import models
from django.utils import timezone

from annotation.models.images import Image, Question
from annotation.models.people import Enrolment


class TrialKind(models.TextChoices):
    PRACTICE = "practice"
    GOLD = "gold"
    MAIN = "main"


class Trial(models.Model):
    """A question leased to a person. The browser knows it by `token`, which says nothing about the question."""

    class State(models.TextChoices):
        LEASED = "leased"
        ANSWERED = "answered"
        VOID = "void"
        RETURNED = "returned"  # taken back, because the person ended or went away

    class VoidReason(models.TextChoices):
        HIDDEN = "hidden", "The tab was hidden"
        BLURRED = "blurred", "The window lost focus"
        RELOADED = "reloaded", "The page was reloaded"
        LOAD_FAILED = "load_failed", "The image did not load"

    token = models.UUIDField(unique=True, default=uuid.uuid4, editable=False)
    enrolment = models.ForeignKey(Enrolment, on_delete=models.CASCADE, related_name="trials")
    question = models.ForeignKey(Question, on_delete=models.PROTECT, related_name="trials")
    kind = models.CharField(max_length=10, choices=TrialKind)
    state = models.CharField(max_length=10, choices=State, default=State.LEASED)
    void_reason = models.CharField(max_length=12, choices=VoidReason, blank=True)
    sitting = models.CharField(max_length=64)
    leased_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["enrolment"], condition=models.Q(state="void"), name="void_trials"),
            models.Index(fields=["enrolment", "state"], condition=models.Q(state="leased"), name="open_leases"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} trial {self.token}"


class Response(models.Model):
    """An answer that someone was paid for. One collected elsewhere has no trial, and may lack a question or a time."""

    class Onset(models.TextChoices):
        ELEMENT_TIMING = "element-timing"
        SECOND_FRAME = "second-frame"

    class Device(models.TextChoices):
        KEYBOARD = "keyboard"
        MOUSE = "mouse"
        TOUCH = "touch"
        PEN = "pen"

    enrolment = models.ForeignKey(Enrolment, on_delete=models.PROTECT, related_name="responses")
    image = models.ForeignKey(Image, on_delete=models.PROTECT, related_name="responses")
    question = models.ForeignKey(Question, null=True, on_delete=models.PROTECT, related_name="responses")
    trial = models.OneToOneField(Trial, null=True, on_delete=models.PROTECT, related_name="response")
    kind = models.CharField(max_length=10, choices=TrialKind)
    position = models.PositiveIntegerField(help_text="1 for the person's first answer.")
    sitting = models.CharField(max_length=64, blank=True)
    received_at = models.DateTimeField(default=timezone.now)

    true_answer = models.BooleanField(null=True)
    correct = models.BooleanField()
    rt_ms = models.FloatField(null=True)
    at_least_ms = models.FloatField(null=True, help_text="The deadline that a time-out reached. It has no rt_ms.")
    surplus = models.BooleanField(default=False, help_text="It came after its question was full.")
    too_quick = models.BooleanField(default=False)
    impossibly_long = models.BooleanField(default=False, help_text="Longer than the server saw pass.")

    onset_method = models.CharField(max_length=20, choices=Onset, blank=True)
    input_device = models.CharField(max_length=10, choices=Device, blank=True)
    frame_rate = models.FloatField(null=True)
    timer_resolution_ms = models.FloatField(null=True)
    displayed_width = models.FloatField(null=True)
    displayed_height = models.FloatField(null=True)
    pixel_ratio = models.FloatField(null=True)

    def __str__(self) -> str:
        return f"Answer {self.position} of {self.enrolment}"
