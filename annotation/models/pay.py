from decimal import Decimal

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotation.models.people import Enrolment
from annotation.models.protocol import ProtocolVersion
from annotation.models.study import Study


class How(models.TextChoices):
    """The ways in which someone's part ends."""

    FINISHED = "finished", "Finished"
    SCREENED_OUT = "screened_out", "Screened out"
    LEFT_EARLY = "left_early", "Left early"
    STUDY_CLOSED = "study_closed", "Study closed"
    TECHNICAL_FAILURE = "technical_failure", "Technical failure"
    DISMISSED = "dismissed", "Dismissed"
    NO_CONSENT = "no_consent", "No consent"
    STUDY_FULL = "study_full", "Study full"


class Ending(models.Model):
    """It never changes. Someone who is let back in gets a further one."""

    enrolment = models.ForeignKey(Enrolment, on_delete=models.CASCADE, related_name="endings")
    round = models.PositiveSmallIntegerField()
    how = models.CharField(max_length=20, choices=How)
    at = models.DateTimeField(default=timezone.now)
    code = models.CharField(max_length=40, help_text="The one that they are shown.")
    answers = models.PositiveIntegerField(help_text="By then, after practice, in all rounds.")
    rewarded = models.BooleanField(help_text="They are due at least the reward.")
    approves = models.BooleanField(help_text="Prolific pays that reward, by approving their submission.")
    # A further round gives the enrolment others.
    protocol = models.ForeignKey(ProtocolVersion, null=True, on_delete=models.RESTRICT, related_name="endings")
    platform_ids = models.JSONField(default=dict)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.get_how_display()


class TurnedAway(models.Model):
    """How many visits ended in one way before any enrolment."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="turned_away")
    how = models.CharField(max_length=20, choices=How)
    visits = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "how"], name="one_count_an_ending")]

    def __str__(self) -> str:
        return f"{self.get_how_display()}: {self.visits}"


class Payout(models.Model):
    """A list of payments, fixed before it is paid, so that what is recorded is what was paid."""

    class Kind(models.TextChoices):
        APPROVE = "approve", "Approvals on Prolific"
        BONUSES = "bonuses", "Bonuses on Prolific"
        DIRECT = "direct", "Other payments"

    class State(models.TextChoices):
        PREPARED = "prepared"
        CONFIRMED = "confirmed"  # for a worker to send
        UNKNOWN = "unknown"  # it may have reached Prolific
        PAID = "paid"
        DISCARDED = "discarded"

    OPEN = (State.PREPARED, State.CONFIRMED, State.UNKNOWN)

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="payouts")
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.PREPARED)
    lines = models.JSONField(help_text="Each an enrolment's id, a round and an amount.")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)
    note = models.TextField(blank=True, help_text="Why it was discarded.")

    batch_id = models.CharField(max_length=100, blank=True, help_text="Prolific's, where its API pays.")
    price = models.DecimalField(max_digits=15, decimal_places=2, null=True, help_text="Prolific's, with fees and VAT.")
    sent_at = models.DateTimeField(null=True)
    bonuses_before = models.JSONField(default=list, help_text="For each line, what Prolific had paid by then.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} of {self.made_at:%Y-%m-%d %H:%M}"

    @property
    def total(self) -> Decimal:
        return sum((Decimal(amount) for *_, amount in self.lines), Decimal(0))


class LedgerEntry(models.Model):
    """Its amount never changes: a mistake is put right by a further entry."""

    class Kind(models.TextChoices):
        EARNED = "earned", "Earned"
        TOP_UP = "top_up", "Due above that, as the reward"  # written at an erasure, which deletes the endings
        REWARD = "reward", "Reward paid"
        BONUS = "bonus", "Bonus paid"
        PAID = "paid", "Paid"
        RETURNED = "returned", "Submission cannot be approved"  # a second one takes that back
        UNKNOWN = "unknown", "Earlier payments unknown"  # the amount is what a list may have paid for their time
        STATED = "stated", "Payments stated"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="ledger")
    enrolment = models.ForeignKey(Enrolment, null=True, on_delete=models.SET_NULL, related_name="ledger")
    erased_as = models.UUIDField(null=True, help_text="Random. It keeps an erased person's entries together.")
    round = models.PositiveSmallIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    at = models.DateTimeField(default=timezone.now)
    amount = models.DecimalField(max_digits=15, decimal_places=2)
    seconds = models.FloatField(default=0)
    answers = models.PositiveIntegerField(default=0, help_text="After practice, whether or not they count in scores.")
    payout = models.ForeignKey(Payout, null=True, on_delete=models.RESTRICT, related_name="entries")

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "ledger entries"

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.amount}"
