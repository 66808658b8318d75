"""What an import of responses did, what it passed over, and what follows for the scores."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db.models import Count, Q

from annotation.collecting.recording import TOO_QUICK_MS
from annotation.datasets.results.records import ResponseTable
from annotation.importing.accounting import account_of, listed
from annotation.importing.response_people import Person
from annotation.importing.summary import ImportSummary, printable
from annotation.models import Enrolment, Response, ResponseImport, Standing
from howhard.files.cells import Row


@dataclass
class Changes:
    erased_people: int
    erased_rows: int
    unknown: list[Row] = field(default_factory=list)
    """Rows whose image is not in the study."""
    copies: int = 0
    completed: int = 0
    made_simulated: bool = False
    source: ResponseImport | None = None
    """None where nothing changed."""
    enrolments: list[Enrolment] = field(default_factory=list)
    """The file's imported people, as they now stand."""


@dataclass(frozen=True)
class ResponseSummary(ImportSummary):
    source: ResponseImport | None


def summarise(table: ResponseTable, people: list[Person], changes: Changes) -> ResponseSummary:
    lines = [*table.notes, *_stored(people, changes)]
    if changes.enrolments:
        lines += [*_standing(changes.enrolments), *_for_scores(changes.enrolments)]
    lines += _account(table, changes)
    warnings = table.warnings + [
        f"{row.path}: passed over {_some(len(changes.unknown), 'row', 'rows')} whose image is not in the study, "
        f"first on line {row.line} ({row.cells['image']})"
        for row in changes.unknown[:1]
    ]
    return ResponseSummary(list(map(printable, lines)), list(map(printable, warnings)), changes.source)


def _account(table: ResponseTable, changes: Changes) -> Iterator[str]:
    erased = _some(changes.erased_people, "person who was", "people who were")
    later = {
        f"that {'repeats' if changes.copies == 1 else 'repeat'} the file's earlier rows": changes.copies,
        "whose image is not in the study": len(changes.unknown),
        f"of {erased} erased. Other people with the same ids need --lab NAME": changes.erased_rows,
    }
    yield from account_of(len(table.records) - sum(later.values()), {**table.passed_over, **later})
    if table.further_columns:
        yield f"Columns not used, and kept with each response: {listed(table.further_columns)}."
    if table.personal_columns:
        yield f"Columns not used, and not kept since they may identify people: {listed(table.personal_columns)}."
    if not (table.further_columns or table.personal_columns):
        yield "No column with a value for these rows was left unused."


def _stored(people: list[Person], changes: Changes) -> Iterator[str]:
    new = [given.image for person in people for given in person.rows.new]
    adding = [person for person in people if person.rows.new]
    same = sum(len(person.rows.same) for person in people)
    yield (
        f"Stored {_some(len(new), 'response', 'responses')} from {_some(len(adding), 'annotator', 'annotators')} "
        f"on {_some(len(set(new)), 'image', 'images')}"
        + (f"; {_some(same, 'was', 'were')} there already." if same else ".")
    )
    if changes.made_simulated:
        yield "These answers are simulated, so the study is marked as simulated, and closed to people."
    if known := sum(person.enrolment is not None for person in adding):
        yield _some(
            known,
            "of these annotators was in the study before, and counts as the same person.",
            "of these annotators were in the study before, and count as the same people.",
        )
    if replaced := sum(len(person.rows.changed) for person in people):
        yield f"Replaced {_some(replaced, 'stored response', 'stored responses')} with the file's."
    if lacking := sum(person.rows.lacking for person in people if not person.took_part_here):
        yield (
            f"The file lacks {_some(lacking, 'stored response', 'stored responses')} of its people, in its sittings. "
            f"{'It still counts' if lacking == 1 else 'They still count'}: an import deletes nothing."
        )
    if changes.completed:
        yield f"Added a deadline or a true answer to {_some(changes.completed, 'stored response', 'stored responses')}."


def _standing(enrolments: list[Enrolment]) -> Iterator[str]:
    if gated := [each for each in enrolments if each.gated and not each.standing_by_hand]:
        trusted = sum(each.standing == Standing.TRUSTED for each in gated)
        yield f"The gate trusts {trusted:,} of {_some(len(gated), 'person', 'people')}; --no-gate lifts it."
    if free := sum(not each.gated and not each.standing_by_hand for each in enrolments):
        yield f"The accuracy gate is not applied to {_some(free, 'person', 'people')}; --gate applies it."
    for standing in (Standing.EXCLUDED, Standing.TRUSTED):
        if by_hand := sum(each.standing_by_hand == standing for each in enrolments):
            yield _some(
                by_hand,
                f"person was {standing} by hand, and stays so.",
                f"people were {standing} by hand, and stay so.",
            )


def _for_scores(enrolments: list[Enrolment]) -> Iterator[str]:
    """Of all that these people have in the study, since an earlier import may have said what this file does not."""
    kinds = {
        "bounded": Q(at_least_ms__isnull=False),
        "empty": Q(rt_ms=None, at_least_ms=None),
        "quick": Q(too_quick=True),
        "answered": Q(rt_ms__isnull=False),
        "yes_no": Q(rt_ms__isnull=False, stated_true_answer__isnull=False),
    }
    responses = Response.objects.filter(enrolment__in=[each.pk for each in enrolments])
    counts = responses.aggregate(**{name: Count("pk", filter=kind) for name, kind in kinds.items()})
    if counts["bounded"]:
        yield (
            f"{_some(counts['bounded'], 'response is a time-out', 'responses are time-outs')}, "
            'which the default scoring counts as "at least this long".'
        )
    if counts["empty"]:
        yield (
            f"{_some(counts['empty'], 'response has', 'responses have')} no time: kept, and left out of scores. "
            "For time-outs, import the file again with --deadline-ms."
        )
    if counts["quick"]:
        yield (
            f"{_some(counts['quick'], 'time is', 'times are')} under {TOO_QUICK_MS} ms, "
            "which the default scoring leaves out."
        )
    if counts["yes_no"]:
        yield (
            f"{counts['yes_no']:,} of {_some(counts['answered'], 'answer', 'answers')} "
            f"{'is to a Yes/No question' if counts['yes_no'] == 1 else 'are to Yes/No questions'}: "
            "the default scoring leaves out people who answer those at chance."
        )
    else:
        yield (
            "The task is not known to be Yes/No, so nobody is left out for answering at chance; "
            "--true-answer-column says that it is."
        )


def _some(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"
