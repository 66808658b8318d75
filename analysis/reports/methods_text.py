"""A methods paragraph for a paper, filled in with a study's real counts and settings."""

from typing import Any

from django.db.models import Count

from analysis.reports.wording import count_of, who_was_counted
from analysis.scores.models import ScoreSet
from analysis.stats.following import LIKELY
from annotation.collecting.standing import gate_of
from annotation.models import Annotator, Response, Source, Standing, Study, TrialKind
from howhard import __version__

PAPER = "Ionescu et al. (CVPR 2016)"
_ON_ALL_ANSWERS = "their accuracy after practice was above {gate.threshold:.0%}"
GATE_RULES = {
    "evidence": "their answers after practice were likelier for someone right {gate.honest_accuracy:.0%} of the time "
    "than for someone right {gate.careless_accuracy:.0%} of the time",
    "replicate": _ON_ALL_ANSWERS,
    "paper": _ON_ALL_ANSWERS,
    "gold": "their accuracy on the gold questions (on all, with fewer than {gate.qualifying} of those) was above "
    "{gate.threshold:.0%}",
    "sure": "a one-sided binomial test at 5% did not put their accuracy under {gate.threshold:.0%}",
}


def methods_paragraph(study: Study, score_set: ScoreSet | None, agreement: dict[str, Any] | None) -> str:
    sentences = []
    if study.simulated or (score_set and score_set.simulated):
        sentences.append("The annotators were simulated by a program; no person took part.")
    if score_set and score_set.method == ScoreSet.Method.IMPORTED:
        sentences.append(
            f"Scores for {count_of(score_set.counts['images'], 'image')} were imported from {score_set.source}."
        )
    else:
        sentences += _collection(study)
        sentences += _scoring(score_set) if score_set else []
        sentences += _agreement(agreement) if agreement else []
    if score_set and score_set.is_out_of_date:
        sentences.append("The trusted answers have changed since these scores were made.")
    return " ".join([*sentences, f"The analysis used howhard {__version__}."])


def _agreement(found: dict[str, Any]) -> list[str]:
    if not (others := found["leave_one_out"]):
        return []
    interval = "95% bootstrap interval {:.3f} to {:.3f}; ".format(*others["interval"]) if others["interval"] else ""
    who = f"{others['annotators']:,} {'of the imported people' if found['imported'] else 'annotators'}"
    return [
        f"On the {found['images']:,} images that {who} all answered, Kendall's tau between one person's times and the "
        f"mean of the others' was {others['mean']:.3f} on average ({interval}SD {others['sd']:.3f}).",
        f"By the measure of {PAPER}, which counts each person in the mean that they are compared with, it was "
        f"{found['mean']:.3f} (SD {found['sd']:.3f}).",
        who_was_counted(found),
    ]


def _collection(study: Study) -> list[str]:
    sentences = []
    imported = study.enrolments.filter(annotator__source=Annotator.Source.IMPORTED)
    if people := imported.count():
        responses = Response.objects.filter(enrolment__in=imported)
        sentences.append(
            f"{count_of(total := responses.count(), 'response')} from {count_of(people, 'person', 'people')} "
            f"{_were(total)} collected elsewhere and imported."
        )
        if timeouts := responses.filter(at_least_ms__isnull=False).count():
            sentences.append(f"{timeouts:,} of those responses timed out, at a known deadline.")
        if gated := imported.filter(gated=True).count():
            sentences.append(f"{gated:,} of these people {_were(gated)} kept only if {_gate(study)}.")
    own = study.enrolments.exclude(pk__in=imported).filter(answers__gt=0)
    standings = dict(own.values_list("standing").annotate(Count("pk")))
    if standings:
        quota = count_of(study.answers_per_question, "trusted answer")
        if study.adaptive:
            quota = f"at least {quota}, with more for the images whose scores were least sure"
        answers = Response.objects.filter(enrolment__in=own).exclude(kind=TrialKind.PRACTICE)
        images = answers.values("image").distinct().count()
        trusted = standings.get(Standing.TRUSTED, 0)
        sentences += [
            f"Visual search difficulty was measured on {count_of(images, 'image')}, following {PAPER}.",
            "Each trial asked whether an object of a named class was in the next image, and the time from the image's "
            "onset to the annotator's decision was recorded in the browser. Nobody saw an image twice.",
            f"An image had a question whose true answer was Yes and one whose true answer was No{_but(study)}, "
            f"each set to get {quota}.",
            f"After {study.practice_questions} practice trials, annotators met {study.qualifying_questions} gold "
            f"questions, and the rest of the {study.gold_images().count()} gold images were hidden among "
            "the other trials.",
            f"Annotators were trusted if {_gate(study)}: {trusted:,} of {sum(standings.values()):,} {_were(trusted)}.",
        ]
    sources = dict(
        study.questions.filter(retired=False, responses__isnull=False)
        .values_list("source")
        .annotate(Count("pk", distinct=True))
    )
    if unlabelled := sum(sources.values()) - sources.get(Source.GIVEN, 0):
        sentences.append(
            f"The labels did not say what was absent for {count_of(unlabelled, 'No question')}. A majority of "
            f"trusted annotators decided {sources.get(Source.CROWD, 0):,} of those and the researchers "
            f"{sources.get(Source.CONFIRMED, 0):,}; no answer to the others counted as wrong."
        )
    if by_hand := study.enrolments.exclude(standing_by_hand="").count():
        sentences.append(f"The researchers set the standing of {by_hand:,} by hand.")
    if erased := study.erasures.count():
        sentences.append(f"The answers of {erased:,} more were erased.")
    return sentences


def _were(number: int) -> str:
    return "was" if number == 1 else "were"


def _gate(study: Study) -> str:
    gate = gate_of(study)
    not_stopped = "" if study.replicates_paper else ", a sequential test did not stop them as guessers,"
    return f"they gave at least {gate.qualifying} answers{not_stopped} and {GATE_RULES[gate.rule].format(gate=gate)}"


def _but(study: Study) -> str:
    """An image may lack a class to ask about, or have had a question retired."""
    questions = study.questions.filter(retired=False).exclude(image__content_hash="")
    one_sided = (
        questions.values("image").annotate(kinds=Count("expected_answer", distinct=True)).filter(kinds=1).count()
    )
    return f" (but {one_sided:,} had only one of the two)" if one_sided else ""


def _scoring(score_set: ScoreSet) -> list[str]:
    settings, counts = score_set.settings, score_set.counts
    removed = "; ".join(
        f"{rule['description'][0].lower()}{rule['description'][1:]} ({rule['responses']:,})"
        for rule in score_set.removed
        if rule["responses"]
    )
    sentences = [
        f"Responses were removed by these rules: {removed}." if removed else "No response was removed.",
        f"That left {count_of(counts['responses'], 'response')} from {count_of(counts['annotators'], 'annotator')} "
        f"on {count_of(counts['images'], 'image')}.",
    ]
    if score_set.method == ScoreSet.Method.PAPER:
        sentences.append(
            f"As in {PAPER}, times were z-normalised for each annotator; an image's score is the geometric mean of "
            f"its z-scores shifted by {settings['shift']:g}, plus {settings['penalty']:g} times its "
            "share of wrong answers."
        )
    else:
        sentences.append(
            "Scores come from a crossed model of log response time and of errors, with effects for the image and for "
            "each annotator's speed and spread and, where recorded, for Yes against No questions and for practice; a "
            f"wrong answer counts as {settings['penalty']:g} within-person SD of log time."
        )
        if any(rule["rule"] == "not_following" for rule in score_set.removed):  # a set from 0.1.0 has no such rule
            sentences.append(
                "Each annotator's log times were regressed on the other annotators' for the same images, and their "
                "answers were weighted by the probability, under a mixture model, that this slope was not zero, or "
                f"removed where it was under {1 - LIKELY:.1f}."
            )
        if censored := counts.get("censored"):
            sentences.append(
                f"Time-outs and times over {settings['max_seconds']:g} s ({censored:,}) were treated as "
                "right-censored, each weighted by the probability that it was not a lapse of attention."
            )
    if found := score_set.reliability:
        sentences.append(f"Split-half reliability, by the Spearman-Brown formula, was {found['reliability']:.2f}.")
    return sentences
