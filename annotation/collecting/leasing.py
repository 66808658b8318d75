"""Choosing a person's next questions: practice, then the qualifying gold, then the rest with gold hidden among it."""

import random
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Exists, F, OuterRef, QuerySet

from annotation.models import Enrolment, Question, Sighting, Trial, TrialKind

AHEAD = 3
PRACTICE_CHOICES = 60
HIDDEN_GOLD_AT_LEAST = 0.1
HIDDEN_GOLD_AT_MOST = 1 / 3
BALANCE_PULL = 0.05
"""How far each Yes too many lowers the chance of the next. Alternating would be balanced too, but easy to guess."""


@dataclass
class History:
    """A person's trials so far, leased or answered. Void ones are as if they had never been asked."""

    practice: int = 0
    questions: int = 0
    yes_over_no: int = 0
    leased: int = 0
    answered_practice: int = 0
    answered_questions: int = 0

    @classmethod
    def of(cls, enrolment: Enrolment) -> "History":
        history = cls()
        trials = enrolment.trials.filter(state__in=[Trial.State.LEASED, Trial.State.ANSWERED])
        for kind, state, true_answer in trials.values_list("kind", "state", "question__true_answer"):
            history.add(kind, true_answer, answered=state == Trial.State.ANSWERED)
        return history

    def add(self, kind: str, true_answer: bool, answered: bool = False) -> None:
        self.leased += not answered
        if kind == TrialKind.PRACTICE:
            self.practice += 1
            self.answered_practice += answered
        else:
            self.questions += 1
            self.answered_questions += answered
            self.yes_over_no += 1 if true_answer else -1


class Leaser:
    """Works on a locked enrolment, inside its transaction."""

    def __init__(self, enrolment: Enrolment, rng: random.Random) -> None:
        self.enrolment, self.study, self.rng = enrolment, enrolment.study, rng
        self.history = History.of(enrolment)
        self.stage = self._stage()

    def top_up(self, ahead: int = AHEAD) -> None:
        """Leases never run into the next stage: what a person gets there depends on how this one goes."""
        trials = []
        while self.history.leased < ahead and (choice := self._choose()):
            trials.append(self._lease(*choice))
        Trial.objects.bulk_create(trials)

    def others_hold_the_rest(self) -> bool:
        """True where the last open questions are only locked for a moment by other people's requests."""
        return self._has_room() and self._unseen.filter(open_slots__gt=0).exists()

    def _stage(self) -> str:
        history, study = self.history, self.study
        if not history.questions and history.answered_practice < study.practice_questions:
            return "practice"
        return "qualifying" if history.answered_questions < study.qualifying_questions else "main"

    def _choose(self) -> tuple[Question, TrialKind] | None:
        history = self.history
        yes = self.rng.random() < min(max(0.5 - BALANCE_PULL * history.yes_over_no, 0.1), 0.9)
        if self.stage == "practice":
            return self._practice(yes) if history.practice < self.study.practice_questions else None
        if not self._has_room() or (
            self.stage == "qualifying" and history.questions >= self.study.qualifying_questions
        ):
            return None
        if self.stage == "qualifying" or self.rng.random() < self._gold_chance():
            return self._gold(yes) or self._main(yes)
        return self._main(yes) or self._gold(yes)

    def _has_room(self) -> bool:
        return self.history.questions < self.study.planned_questions

    def _gold_chance(self) -> float:
        """Spread so that whoever finishes has met all the gold, unless that would leave too little real work."""
        gold_left = len({question.image_id for question in self._unseen_gold})
        questions_left = self.study.planned_questions - self.history.questions
        hidden_gold = self._gold_images - self.study.qualifying_questions
        if hidden_gold > HIDDEN_GOLD_AT_MOST * (self.study.planned_questions - self.study.qualifying_questions):
            return HIDDEN_GOLD_AT_MOST
        return max(gold_left / questions_left, HIDDEN_GOLD_AT_LEAST)

    @cached_property
    def _gold_images(self) -> int:
        return self.study.images.filter(gold=True).count()

    @cached_property
    def _unseen(self) -> QuerySet[Question]:
        """Never evaluated itself, so each query that is made from it sees the latest sightings."""
        seen = Sighting.objects.filter(
            annotator=self.enrolment.annotator_id, content_hash=OuterRef("image__content_hash")
        )
        return Question.objects.filter(~Exists(seen), study=self.study, retired=False).select_related("image")

    @cached_property
    def _unseen_gold(self) -> list[Question]:
        return list(self._unseen.filter(image__study=self.study, image__gold=True).order_by("pk"))

    def _gold(self, yes: bool) -> tuple[Question, TrialKind] | None:
        matching = [question for question in self._unseen_gold if question.true_answer == yes] or self._unseen_gold
        return (self.rng.choice(matching), TrialKind.GOLD) if matching else None

    def _main(self, yes: bool) -> tuple[Question, TrialKind] | None:
        """The questions with the fewest answers come first, so a study that stops early is evenly covered."""
        neediest = self._unseen.filter(open_slots__gt=0).order_by("-open_slots", "shuffle_key")
        for answer in (yes, not yes):
            # `__in`, because SQLite uses no index for the bare column that Django writes for `= True`.
            free = neediest.filter(true_answer__in=[answer]).select_for_update(
                skip_locked=True, no_key=True, of=["self"]
            )
            if question := free.first():
                # A new key each round mixes who shares images with whom.
                slots = Question.objects.filter(pk=question.pk)
                slots.update(open_slots=F("open_slots") - 1, shuffle_key=self.rng.random())
                return question, TrialKind.MAIN
        return None

    def _practice(self, yes: bool) -> tuple[Question, TrialKind] | None:
        """Practice uses an image up for this person, so of a random few it takes the one that needs them least."""
        ordinary = self._unseen.filter(image__study=self.study, quota__gt=0).order_by("image__content_hash", "pk")
        few = list(ordinary.filter(image__content_hash__gte=f"{self.rng.getrandbits(32):08x}")[:PRACTICE_CHOICES])
        few = list(dict.fromkeys([*few, *ordinary[: PRACTICE_CHOICES - len(few)]]))
        need = Counter[int]()
        for question in few:
            need[question.image_id] += question.open_slots
        self.rng.shuffle(few)
        chosen = min(few, key=lambda question: (question.true_answer != yes, need[question.image_id]), default=None)
        return (chosen, TrialKind.PRACTICE) if chosen else None

    def _lease(self, question: Question, kind: TrialKind) -> Trial:
        """The sighting is written at once, for the next choice to see. The caller saves the trial."""
        content_hash = question.image.content_hash
        Sighting.objects.create(annotator_id=self.enrolment.annotator_id, content_hash=content_hash)
        self.history.add(kind, question.true_answer)
        self._unseen_gold[:] = [gold for gold in self._unseen_gold if gold.image.content_hash != content_hash]
        return Trial(enrolment=self.enrolment, question=question, kind=kind, sitting=self.enrolment.sitting)
