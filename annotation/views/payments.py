"""What everyone has earned, been paid and is owed, and paying it by hand."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import tasks
from annotation.collecting.absence import settle_closed
from annotation.models import Payout, Study
from annotation.pay import payouts, statements
from annotation.pay.forms import RewardForm
from annotation.pay.ledger import NOTHING, Balance, balances
from annotation.pay.prolific import bonuses
from annotation.pay.records import PAYMENT_COLUMNS, payment_rows, records
from annotation.studies.lookup import study_or_404
from howhard.errors import HowhardError
from howhard.files.csv_export import csv_lines
from howhard.jobs.queueing import jobs_of
from howhard.web.pages import download, reporting

PEOPLE_A_PAGE = 200


def payments(request: HttpRequest, slug: str) -> HttpResponse:
    study = _settled_study(request, slug)
    found = balances(study)
    known, unknown = [each for each in found if each.is_known], [each for each in found if not each.is_known]
    waiting = [each for each in known if each.person and each.owed and not each.on_lists]
    context = {
        "study": study,
        "totals": {"earned": _sum(found, "earned"), "due": _sum(known, "due"), "paid": _sum(known, "paid")},
        "owed": _sum([each for each in known if not each.may_be_paid], "owed"),
        "overpaid": sum((max(each.paid - each.due, NOTHING) for each in known), NOTHING),
        "lacks_reward": payouts.lacks_reward(found),
        "unknown": [each for each in unknown if each.person],
        "earlier_payments": [
            (what, label, sum((statements.paid_before_upgrade(each, what) for each in unknown if each.person), NOTHING))
            for what, label in statements.EARLIER_PAYMENTS.items()
        ],
        "inside": _group([each for each in waiting if not each.is_payable]),
        "held": _group([each for each in waiting if each.is_payable and payouts.is_held(each)]),
        "erased": _group([each for each in known if not each.person and each.owed]),
        "other_rewards": statements.other_rewards(study, found).items(),
        "lists": _lists(study, found),
        "past": study.payouts.exclude(state__in=Payout.OPEN),
        "page": Paginator(records(found), PEOPLE_A_PAGE).get_page(request.GET.get("page")),
        "turned_away": study.turned_away.order_by("how"),
        "job": jobs_of(tasks.pay_bonuses, study.job_subject).first(),
    }
    return render(request, "pay/payments.html", context)


def payment_list(request: HttpRequest, slug: str, kind: str) -> HttpResponseBase:
    """What is owed just now. Unlike a prepared list, it cannot be marked as paid."""
    study = _settled_study(request, slug)
    if kind == "everyone":
        return download(csv_lines(PAYMENT_COLUMNS, payment_rows(study)), f"{slug}-payments.csv")
    if kind not in Payout.Kind.values:
        raise Http404
    with reporting(request):
        return _download(study, kind, payouts.lines_owed(balances(study), kind))
    return redirect("payments", slug)


@require_POST
def prepare_list(request: HttpRequest, slug: str) -> HttpResponse:
    study, kind = _settled_study(request, slug), request.POST.get("kind", "")
    with reporting(request):
        if kind not in Payout.Kind.values:
            raise HowhardError("there is no such list")
        payouts.prepare(study, kind, request.user.pk)
    return redirect("payments", slug)


def payout(request: HttpRequest, slug: str, pk: int) -> HttpResponseBase:
    study = study_or_404(request, slug)
    found, action = get_object_or_404(study.payouts, pk=pk), request.POST.get("action")
    with reporting(request, "The ledger is up to date."):
        if request.method != "POST":
            if found.state != Payout.State.PREPARED or found.batch_id:
                raise HowhardError("this list does not wait to be paid by hand")
            return _download(study, found.kind, payouts.lines_of(found))
        if action == "paid" and not found.batch_id:
            said = {pk: request.POST.get(f"submission-{pk}") for pk, *_ in found.lines}
            payouts.mark_paid(found, returned={pk: word == "returned" for pk, word in said.items() if word})
        elif action == "discard":
            payouts.discard(found)
        elif action == "take-back":
            payouts.take_back(found)
        elif action == "give-up":
            bonuses.give_up(found)
        else:
            raise HowhardError("nothing was changed")
    return redirect("payments", slug)


@require_POST
def earlier_payments(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_or_404(request, slug)
    with reporting(request, "Their payments are recorded. A person's own page can correct them."):
        statements.state_earlier_payments(study, request.POST.get("paid", ""))
    return redirect("payments", slug)


@require_POST
def correct_reward(request: HttpRequest, slug: str) -> HttpResponse:
    study, form = study_or_404(request, slug), RewardForm(request.POST)
    with reporting(request, "Their reward is corrected."):
        if not form.is_valid():
            raise HowhardError("nothing was changed")
        statements.correct_reward(study, form.cleaned_data["mistaken"])
    return redirect("payments", slug)


def _settled_study(request: HttpRequest, slug: str) -> Study:
    study = study_or_404(request, slug)
    settle_closed()
    return study


def _lists(study: Study, found: list[Balance]) -> list[dict[str, Any]]:
    """For each kind that has anyone: its open payout, or else what is owed."""
    lists = []
    for kind in Payout.Kind:
        pending = study.payouts.filter(kind=kind, state__in=Payout.OPEN).first()
        if (
            kind == Payout.Kind.BONUSES
            and not pending
            and payouts.lacks_reward(each for each in found if each.is_known)
        ):
            continue
        lines = payouts.lines_of(pending) if pending else payouts.next_list(found, kind)
        if pending or lines:
            by_api = [line for line in lines if line.balance.submission and line.balance.is_followed]
            shown = {
                "kind": kind,
                "payout": pending,
                "lines": lines,
                "people": len(lines),
                "sum": _sum(lines, "amount"),
            }
            if kind == Payout.Kind.APPROVE:
                by_api = [line for line in by_api if line.balance.submission and line.balance.submission.awaits_review]
            shown |= {
                "by_api": by_api,
                "api_sum": _sum(by_api, "amount"),
                "text": "".join(payouts.as_text(kind, lines)),
            }
            lists.append(shown | {"may_give_up": pending and bonuses.may_give_up(pending)})
    return lists


def _group(found: list[Balance]) -> dict[str, Any] | None:
    return {"people": len(found), "owed": _sum(found, "owed")} if found else None


def _sum(items: list[Any], name: str) -> Any:
    return sum((getattr(item, name) for item in items), NOTHING)


def _download(study: Study, kind: str, lines: list[payouts.Line]) -> HttpResponseBase:
    name = f"{study.slug}-{kind}.csv"
    return download(payouts.as_text(kind, lines), name, for_spreadsheets=kind == Payout.Kind.DIRECT)
