"""Choosing a person's next questions: practice, then the qualifying gold, then the rest with gold hidden among it."""

import random
import uuid
from collections import Counter

from django.utils import timezone

from annotation.collecting.leases import Lease
from annotation.collecting.tally import Tally
from annotation.collecting.unseen import Choice, Unseen
from annotation.models import Enrolment, Trial, TrialKind
from howhard.statements import Pipeline, Statement

AHEAD = 3
PRACTICE_CHOICES = 60
HIDDEN_GOLD_AT_LEAST = 0.1
HIDDEN_GOLD_AT_MOST = 1 / 3
BALANCE_PULL = 0.05
"""How far each Yes too many lowers the chance of the next. Alternating would be balanced too, but easy to guess."""

_SIGHT = Statement("INSERT INTO annotation_sighting (annotator_id, content_hash) VALUES (:annotator, :content_hash)")
_LEASE = Statement("""
    INSERT INTO annotation_trial (token, enrolment_id, question_id, kind, state, void_reason, sitting, leased_at)
    VALUES (:token, :enrolment, :question, :kind, 'leased', '', :sitting, :at)
""")


class Leaser:
    """Works on a locked enrolment, inside its transaction. Void trials are as if they had never been asked."""

    def __init__(
        self, database: Pipeline, enrolment: Enrolment, tally: Tally, leases: list[Lease], rng: random.Random
    ) -> None:
        self.database, self.enrolment, self.study, self.tally = database, enrolment, enrolment.study, tally
        self.unseen, self.rng = Unseen(database, enrolment), rng
        self.leases: list[Lease] = []
        # Answered or leased.
        self.practice, self.questions, self.yes_over_no = tally.practice, tally.questions, tally.yes_over_no
        for lease in leases:
            self._hold(lease)
        self.stage = self._stage()

    def top_up(self, ahead: int = AHEAD) -> None:
        """Leases never run into the next stage: what a person gets there depends on how this one goes."""
        while len(self.leases) < ahead and (choice := self._choose()):
            self._hold(self._lease(*choice))

    def others_hold_the_rest(self) -> bool:
        """True where the last open questions are only locked for a moment by other people's requests."""
        return self._has_room() and self.unseen.has_open()

    def _stage(self) -> str:
        if not self.questions and self.tally.practice < self.study.practice_questions:
            return "practice"
        return "qualifying" if self.tally.questions < self.study.qualifying_questions else "main"

    def _choose(self) -> tuple[Choice, TrialKind] | None:
        yes = self.rng.random() < min(max(0.5 - BALANCE_PULL * self.yes_over_no, 0.1), 0.9)
        if self.stage == "practice":
            return self._practice(yes) if self.practice < self.study.practice_questions else None
        if not self._has_room() or (self.stage == "qualifying" and self.questions >= self.study.qualifying_questions):
            return None
        if self.stage == "qualifying" or self.rng.random() < self._gold_chance():
            return self._gold(yes) or self._main(yes)
        return self._main(yes) or self._gold(yes)

    def _has_room(self) -> bool:
        return self.questions < self.study.planned_questions

    def _gold_chance(self) -> float:
        """Spread so that whoever finishes has met all the gold, unless that would leave too little real work."""
        tally, planned, qualifying = self.tally, self.study.planned_questions, self.study.qualifying_questions
        if tally.gold_images is None:
            tally.gold_images, tally.gold_unseen = self.unseen.count_gold()
        if tally.gold_images - qualifying > HIDDEN_GOLD_AT_MOST * (planned - qualifying):
            return HIDDEN_GOLD_AT_MOST
        return max(tally.gold_unseen / (planned - self.questions), HIDDEN_GOLD_AT_LEAST)

    def _gold(self, yes: bool) -> tuple[Choice, TrialKind] | None:
        if not (choice := self.unseen.any_gold(yes, self.rng) or self.unseen.any_gold(not yes, self.rng)):
            return None
        self.tally.gold_unseen -= 1
        return choice, TrialKind.GOLD

    def _main(self, yes: bool) -> tuple[Choice, TrialKind] | None:
        """The questions with the fewest answers come first, so a study that stops early is evenly covered."""
        key = self.rng.random()  # a new one each round mixes who shares images with whom
        choice = self.unseen.take_neediest(yes, key) or self.unseen.take_neediest(not yes, key)
        return (choice, TrialKind.MAIN) if choice else None

    def _practice(self, yes: bool) -> tuple[Choice, TrialKind] | None:
        """Practice uses an image up for this person, so of a random few it takes the one that needs them least."""
        few = self.unseen.ordinary(f"{self.rng.getrandbits(32):08x}", PRACTICE_CHOICES)
        if len(few) < PRACTICE_CHOICES:
            few = list(dict.fromkeys([*few, *self.unseen.ordinary("", PRACTICE_CHOICES - len(few))]))
        need = Counter[int]()
        for choice in few:
            need[choice.question.image_id] += choice.open_slots
        self.rng.shuffle(few)
        chosen = min(
            few, key=lambda each: (each.question.true_answer != yes, need[each.question.image_id]), default=None
        )
        return (chosen, TrialKind.PRACTICE) if chosen else None

    def _lease(self, choice: Choice, kind: TrialKind) -> Lease:
        enrolment = self.enrolment
        lease = Lease(uuid.uuid4(), kind.value, Trial.State.LEASED, enrolment.sitting, timezone.now(), choice.question)
        self.database.later(_SIGHT, annotator=enrolment.annotator_id, content_hash=choice.copy_group)
        self.database.later(
            _LEASE,
            token=lease.token,
            enrolment=enrolment.pk,
            question=choice.question.pk,
            kind=lease.kind,
            sitting=lease.sitting,
            at=lease.leased_at,
        )
        return lease

    def _hold(self, lease: Lease) -> None:
        self.leases.append(lease)
        if lease.kind == TrialKind.PRACTICE:
            self.practice += 1
        else:
            self.questions += 1
            self.yes_over_no += 1 if lease.question.true_answer else -1
