from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotation.wording import spoken_name
from predictor.backbone_spec import DEFAULT_BACKBONE
from predictor.concepts import choices
from predictor.concepts.relevance import Relevance

MAX_QUERY_LENGTH = 200
MAX_COUNT = 1_000_000


class Kind(models.TextChoices):
    """What a row of a stream says about its photo and its query."""

    CLICK = "click"
    IMPRESSION = "impression"  # shown and passed over
    MISFIT = "misfit"  # somebody said that it does not fit


class Origin(models.TextChoices):
    PAGE = "page"
    API = "api"
    IMPORT = "import"


class ClickStream(models.Model):
    """A study's clicks. Writers lock this row, so positions become visible in order and no reader skips one."""

    study = models.OneToOneField("annotation.Study", on_delete=models.CASCADE, related_name="click_stream")
    length = models.PositiveBigIntegerField(default=0, help_text="The last position.")
    total = models.PositiveBigIntegerField(default=0, help_text="Clicks; a row of an aggregated log has several.")
    emulated = models.PositiveBigIntegerField(default=0, help_text="How many of them a program made.")
    unfinished_from = models.PositiveBigIntegerField(null=True, help_text="Its length when an unfinished import began.")

    backbone = models.CharField(max_length=500, default=DEFAULT_BACKBONE)
    next_backbone = models.CharField(max_length=500, blank=True, help_text="Once its index is made.")
    index_file_name = models.CharField(max_length=200, blank=True, help_text="The photos' vectors.")
    index_version = models.CharField(max_length=50, blank=True, help_text="Of the study's images when it was made.")
    text_model = models.CharField(max_length=500, blank=True, help_text="Empty unless text search is turned on.")
    text_file_name = models.CharField(max_length=200, blank=True, help_text="The photos' vectors by the text model.")
    text_version = models.CharField(max_length=50, blank=True)

    def __str__(self) -> str:
        return f"The clicks of {self.study}"

    @property
    def settled_length(self) -> int:
        """Up to here, no row is of an unfinished import."""
        return self.length if self.unfinished_from is None else self.unfinished_from

    def settled(self, clicks: models.QuerySet["Click"]) -> models.QuerySet["Click"]:
        """Without those of an import that is unfinished, or that began after this row was read."""
        return clicks.exclude(imported=True, position__gt=self.settled_length)


class LogImport(models.Model):
    """One import of a click log. Withdrawing its rows undoes it."""

    stream = models.ForeignKey(ClickStream, on_delete=models.CASCADE, related_name="imports")
    file_name = models.CharField(max_length=255)
    at = models.DateTimeField(default=timezone.now)
    clicks = models.PositiveBigIntegerField(null=True, help_text="Those that it added. Null until it has finished.")
    impressions = models.PositiveBigIntegerField(default=0)
    raises_counts = models.BooleanField(default=False, help_text="Some of its rows are rises of earlier totals.")

    def __str__(self) -> str:
        return f"import {self.pk} ({self.file_name})"


class LogSeries(models.Model):
    """The rows so far of a log that has no times or ids, by which a later copy of it is known. See `logs/growth.py`."""

    stream = models.ForeignKey(ClickStream, on_delete=models.CASCADE, related_name="series")
    name = models.CharField(max_length=64, help_text="Part of its rows' keys.")
    file_name = models.CharField(max_length=255, help_text="Of its latest copy.")
    width = models.PositiveIntegerField()
    length = models.PositiveBigIntegerField()
    marks = models.BinaryField(help_text="Four 64-bit numbers a row.")

    def __str__(self) -> str:
        return self.file_name


class WaitingClick(models.Model):
    """Sent for a photo that the study does not have. It joins the stream when the photo arrives."""

    stream = models.ForeignKey(ClickStream, on_delete=models.CASCADE, related_name="waiting", db_index=False)
    key = models.CharField(max_length=32, help_text="A hash of the sender's id, the image, the query and the kind.")
    sent_id = models.CharField(max_length=200)
    image = models.TextField(help_text="As it was sent.")
    query = models.CharField(max_length=MAX_QUERY_LENGTH)
    time = models.DateTimeField()
    count = models.PositiveIntegerField()
    emulated = models.BooleanField()
    kind = models.CharField(max_length=10, choices=Kind)
    sought_in = models.CharField(max_length=50, blank=True, help_text="The last version of the images that lacked it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stream", "key"], name="a_click_waits_once")]

    def __str__(self) -> str:
        return f"{self.query}: {self.image}"


class Click(models.Model):
    """A row of a stream. Only those of the kind `CLICK` are in the totals of clicks."""

    stream = models.ForeignKey(ClickStream, on_delete=models.CASCADE, related_name="clicks", db_index=False)
    position = models.PositiveBigIntegerField()
    key = models.CharField(max_length=32, help_text="A hash of the sender's id, the image and the query.")
    image = models.ForeignKey("annotation.Image", on_delete=models.CASCADE, related_name="clicks")
    query = models.CharField(max_length=MAX_QUERY_LENGTH)
    count = models.PositiveIntegerField(default=1)
    time = models.DateTimeField()
    emulated = models.BooleanField(default=False)
    imported = models.BooleanField(default=False, help_text="It goes if its import does not finish.")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.CLICK)
    origin = models.CharField(max_length=6, choices=Origin, default=Origin.API)
    log_import = models.ForeignKey(LogImport, null=True, on_delete=models.RESTRICT, related_name="rows")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["stream", "position"], name="one_click_a_position"),
            models.UniqueConstraint(fields=["stream", "key"], name="a_click_is_stored_once"),
        ]

    def __str__(self) -> str:
        return f"{self.query}: {self.image}"


class HiddenPhoto(models.Model):
    """A photo that is out of search. It keeps its clicks, and its place in the rest of the study."""

    stream = models.ForeignKey(ClickStream, on_delete=models.CASCADE, related_name="hidden")
    image = models.OneToOneField("annotation.Image", on_delete=models.CASCADE, related_name="hidden_from_search")

    def __str__(self) -> str:
        return f"{self.image}, out of search"


class QueryCount(models.Model):
    """A query's total of clicks, for proposing concepts without reading every click."""

    stream = models.ForeignKey(ClickStream, on_delete=models.CASCADE, related_name="queries", db_index=False)
    words = models.CharField(max_length=MAX_QUERY_LENGTH)
    text = models.CharField(max_length=MAX_QUERY_LENGTH, help_text="As it was first typed.")
    clicks = models.PositiveBigIntegerField(default=0)
    dismissed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stream", "words"], name="one_count_a_query")]
        indexes = [models.Index(fields=["stream", "-clicks"], name="frequent_queries")]

    def __str__(self) -> str:
        return self.text


class Concept(models.Model):
    stream = models.ForeignKey(ClickStream, on_delete=models.CASCADE, related_name="concepts")
    name = models.CharField(max_length=MAX_QUERY_LENGTH)
    synonyms = models.JSONField(default=list, blank=True)
    exceptions = models.JSONField(default=list, blank=True)
    criterion = models.CharField(max_length=10, default=choices.CRITERION)
    kernel = models.CharField(max_length=10, default=choices.KERNEL)
    since = models.PositiveBigIntegerField(default=0, help_text="It was started afresh after this position.")

    # These, the detector and its readings change together, in one transaction.
    generation = models.PositiveIntegerField(default=0, help_text="Rises when it must learn again from the start.")
    offset = models.PositiveBigIntegerField(default=0, help_text="The position of the last click that it has seen.")
    clicks = models.PositiveBigIntegerField(default=0, help_text="The relevant ones among them.")
    support_vectors = models.PositiveIntegerField(default=0)
    pool = models.JSONField(default=list, help_text="The images of recent other clicks.")
    examples = models.JSONField(default=list, help_text="Its latest photos; see `examples.py`.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("concept", args=[self.stream.study.slug, self.pk])

    @cached_property
    def relevance(self) -> Relevance:
        return Relevance([self.name, spoken_name(self.name), *self.synonyms], self.exceptions)

    def is_named(self, query: str) -> bool:
        """A synonym is no name: "animal" may list "dog", which can still be a concept of its own."""
        return Relevance([self.name, spoken_name(self.name)]).is_named(query)

    def stored_detector(self) -> "StoredDetector | None":
        """One that was left from before the concept began again does not count."""
        return StoredDetector.objects.filter(concept=self, concept__clicks__gt=0).first()


class StoredDetector(models.Model):
    """A concept's detector. It has its own row, since the concept's changes with every click of the study."""

    concept = models.OneToOneField(Concept, on_delete=models.CASCADE, primary_key=True, related_name="detector")
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"The detector of {self.concept}"


class Reading(models.Model):
    """How a detector stood after some number of relevant clicks."""

    concept = models.ForeignKey(Concept, on_delete=models.CASCADE, related_name="readings")
    clicks = models.PositiveBigIntegerField()
    time = models.DateTimeField(help_text="Of the click.")
    support_vectors = models.PositiveIntegerField()
    ndcg = models.FloatField(null=True, help_text="At depth 100, where the labels have this class.")

    class Meta:
        ordering = ["clicks"]

    def __str__(self) -> str:
        return f"{self.concept} after {self.clicks} clicks"
