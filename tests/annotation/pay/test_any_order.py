"""Any order of events pays each person their due, once. The sums are kept apart here, as a platform would keep them."""

import random
from collections import Counter
from contextlib import suppress
from decimal import ROUND_UP, Decimal

import pytest

from annotation.collecting.erasure import erase
from annotation.collecting.gold_editing import set_retired
from annotation.collecting.judging import finish_judging
from annotation.collecting.lifecycle import NotAdmitted, change_state, check_admits
from annotation.collecting.standing import overrule
from annotation.models import Ending
from annotation.pay import payouts
from annotation.pay.records import payment_rows
from annotation.studies.named_options import set_options
from howhard.errors import HowhardError
from tests.support.pay import payments
from tests.support.studies import audit


class World:
    def __init__(self, study, arrive, clock):
        self.study, self.arrive, self.clock = study, arrive, clock
        self.people, self.erased, self.lists, self.endings = [], [], {}, {}
        self.received, self.approved = Counter(), set()
        self.approving_codes = {study.completion_code, study.screened_out_code}
        self.rate, self.reward = Decimal(36), Decimal("0.50")

    def join(self):
        self.study.refresh_from_db()
        with suppress(NotAdmitted):
            check_admits(self.study)
            person = self.arrive(f"p{len(self.people) + len(self.erased)}")
            person.rate, person.reward, person.skill = self.rate, self.reward, random.choice([1, 1, 0.8, 0.2])
            person.last, person.seconds, person.offline = self.clock.now, 0, []
            self.people.append(person)

    def send(self, person, *reports, **fields):
        if reports:
            allowed = 11 * len(reports) + 180 * (not person.seconds)
            person.seconds += min((self.clock.now - person.last).total_seconds(), allowed)
            person.last = self.clock.now
        person.send(*reports, **fields)
        if person.ending and person.code in self.approving_codes and random.random() < 0.5:
            self.approve(person)  # the code's own action

    def approve(self, person):
        if person.name not in self.approved:
            self.approved.add(person.name)
            self.received[person.name] += person.reward

    def answer(self, person):
        for _ in range(random.randint(1, 8)):
            if person.trials and not person.offline:
                self.send(person, person.report(person.trials[0], random.random() < person.skill))

    def go_offline(self, person):
        person.offline = person.offline or [person.report(trial) for trial in person.trials[:2]]

    def come_back(self, person):
        self.send(person, *person.offline)
        person.offline = []

    def walk_away(self, person):
        self.clock.move(700)
        person.walk_away()

    def stop(self, person):
        self.come_back(person)
        self.send(person, stop=True)

    def overrule(self, person):
        overrule(person.enrolment, random.choice(["trusted", "excluded", "", ""]), "a reason", None)

    def retire(self, person):
        for response in person.enrolment.responses.order_by("pk")[:2]:
            set_retired(response.question, random.random() < 0.7)

    def erase(self, person):
        owed = Decimal(payments()[person.name]["owed"])
        with suppress(HowhardError):  # they are on an open list
            erase(person.enrolment)
            self.people.remove(person)
            self.erased.append(owed)

    def change_options(self):
        rate, reward, code = (
            random.choice([18, 36, 50]),
            random.choice(["0.30", "0.50", "2"]),
            f"C{random.randrange(999)}",
        )
        changes = {"hourly_rate": rate, "reward": reward, "completion_code": code}
        self.study.refresh_from_db()
        with suppress(HowhardError):  # too much gold is retired
            set_options(
                self.study,
                {k: str(v) for k, v in changes.items()} | {"accuracy_threshold": random.choice(["0", "0.9"])},
            )
            self.rate, self.reward = Decimal(rate), Decimal(reward)
            self.approving_codes.add(code)

    def change_state(self):
        with suppress(HowhardError):
            change_state(self.study, random.choice(["open", "open", "paused", "closed"]))

    def pay_a_list(self, kind=None):
        """It is marked as paid only at its next turn."""
        kind = kind or random.choice(["approve", "bonuses"])
        if kind in self.lists:
            return payouts.mark_paid(self.lists.pop(kind), returned={each.enrolment.pk: False for each in self.people})
        with suppress(HowhardError):  # nothing is owed
            self.lists[kind] = payouts.prepare(self.study, kind, None)
            for line in payouts.as_text(kind, payouts.lines_of(self.lists[kind])):
                name, _, amount = line.strip().partition(",")
                if amount:
                    self.received[name] += Decimal(amount)
                else:
                    self.approve(next(person for person in self.people if person.name == name))
        return None

    def due(self, person):
        earned = (round(Decimal(person.seconds), 3) * person.rate / 3600).quantize(Decimal("0.01"), ROUND_UP)
        hows = set(person.enrolment.endings.values_list("how", flat=True))
        return max(earned, person.reward) if hows & {"finished", "screened_out"} else earned

    def check(self):
        for pk, *fact in Ending.objects.values_list("pk", "how", "at", "code"):
            assert self.endings.setdefault(pk, fact) == fact, "an ending changed"
        for person in self.people:
            assert self.received[person.name] <= self.due(person), "someone was paid twice"


@pytest.mark.parametrize("seed", range(6))
def test_nobody_is_paid_twice_short_or_for_nothing(study, arrive, clock, seed):
    world = World(study, arrive, clock)
    alone = [world.join] * 4 + [world.change_options, *[world.change_state] * 3, *[world.pay_a_list] * 4]
    with_one = [world.answer] * 8 + [world.come_back] * 5
    with_one += [world.go_offline, world.walk_away, world.stop, world.overrule, world.overrule, world.retire]
    for step in range(90):
        if (event := random.choice(alone + with_one)) in alone:
            event()
        elif world.people:
            (world.erase if step % 40 == 39 else event)(random.choice(world.people[-5:]))
        if step % 3 == 0:
            world.check()

    change_state(study, "closed")
    for person in world.people:
        world.come_back(person)
    for kind in ("approve", "bonuses") * 4:
        world.pay_a_list(kind)
    world.check()
    rows = payments()
    for person in world.people:
        assert world.received[person.name] == world.due(person) == Decimal(rows[person.name]["paid"])
        assert rows[person.name]["owed"] == "0.00"
        assert person.enrolment.responses.exists() or not world.received[person.name]
    assert sorted(filter(None, world.erased)) == sorted(
        row[11] for row in payment_rows(study) if row[4] == "erased" and row[11]
    )
    assert sum(world.received.values()) > 0
    study.refresh_from_db()
    finish_judging(study)
    audit(study)
