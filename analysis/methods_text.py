"""A methods paragraph for a paper, filled in with a study's real counts and settings."""

from typing import Any

from django.db.models import Count

from analysis.models import ScoreSet
from annotation.models import Annotator, Response, Standing, Study
from howhard import __version__

PAPER = "Ionescu et al. (CVPR 2016)"
GATE_RULES = {
    "paper": "their accuracy after practice was above {:.0%}",
    "gold": "their accuracy on the gold questions was above {:.0%}",
    "sure": "a one-sided binomial test at 5% did not put their accuracy under {:.0%}",
}


def methods_paragraph(study: Study, score_set: ScoreSet | None, agreement: dict[str, Any] | None) -> str:
    sentences = []
    if study.simulated or (score_set and score_set.simulated):
        sentences.append("The annotators were simulated by a program; no person took part.")
    if score_set and score_set.method == ScoreSet.Method.IMPORTED:
        sentences.append(f"Scores for {score_set.counts['images']:,} images were imported from {score_set.source}.")
    else:
        sentences += _collection(study)
        sentences += _scoring(score_set) if score_set else []
        if agreement:
            sentences.append(
                "On the {images:,} images that {annotators:,} annotators all answered, Kendall's tau between one "
                "person's times and the mean was {mean:.3f} (SD {sd:.3f})".format(**agreement)
                + (
                    f", or {alone['mean']:.3f} with that person left out of it."
                    if (alone := agreement["leave_one_out"])
                    else "."
                )
            )
    return " ".join([*sentences, f"The analysis used howhard {__version__}."])


def _collection(study: Study) -> list[str]:
    sentences = []
    imported = study.enrolments.filter(annotator__source=Annotator.Source.IMPORTED)
    if people := imported.count():
        responses = Response.objects.filter(enrolment__in=imported).count()
        sentences.append(f"{responses:,} response times from {people:,} people were collected elsewhere and imported.")
        if gated := imported.filter(gated=True).count():
            rule = GATE_RULES[study.gate_rule].format(study.accuracy_threshold)
            sentences.append(f"{gated:,} of them were kept only if {rule}.")
    own = study.enrolments.exclude(pk__in=imported).filter(answers__gt=0)
    standings = dict(own.values_list("standing").annotate(Count("pk")))
    if standings:
        quota = f"{study.answers_per_question} trusted answers"
        if study.adaptive:
            quota = f"at least {quota}, with more for the images whose scores were least sure"
        sentences += [
            f"Visual search difficulty was measured on {study.showable_images:,} images, following {PAPER}.",
            "Each trial asked whether an object of a named class was in the next image, and the time from the image's "
            "onset to the annotator's decision was recorded in the browser. Nobody saw an image twice.",
            f"An image had a question whose true answer was Yes and one whose true answer was No, "
            f"each set to get {quota}.",
            f"After {study.practice_questions} practice trials, annotators met {study.qualifying_questions} gold "
            f"questions, and the rest of the {study.images.filter(gold=True).count()} gold images were hidden among "
            "the other trials.",
            f"A sequential test stopped those who guessed, and the others were trusted if "
            f"{GATE_RULES[study.gate_rule].format(study.accuracy_threshold)}: "
            f"{standings.get(Standing.TRUSTED, 0):,} of {sum(standings.values()):,} were.",
        ]
    if by_hand := study.enrolments.exclude(standing_by_hand="").count():
        sentences.append(f"The researchers set the standing of {by_hand:,} by hand.")
    return sentences


def _scoring(score_set: ScoreSet) -> list[str]:
    settings, counts = score_set.settings, score_set.counts
    removed = "; ".join(
        f"{rule['description'][0].lower()}{rule['description'][1:]} ({rule['responses']:,})"
        for rule in score_set.removed
        if rule["responses"]
    )
    sentences = [
        f"Responses were removed by these rules: {removed}." if removed else "No response was removed.",
        "That left {responses:,} responses from {annotators:,} annotators on {images:,} images.".format(**counts),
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
    if found := score_set.reliability:
        sentences.append(f"Split-half reliability, by the Spearman-Brown formula, was {found['reliability']:.2f}.")
    return sentences
