"""The people in a study: how they are doing, overruling the gate, paying them and erasing them."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.collecting.erasure import erase
from annotation.collecting.recruiting import personal_link
from annotation.collecting.standing import overrule
from annotation.forms import BonusForm, OverruleForm
from annotation.models import Annotator, Enrolment
from annotation.pay import payments
from annotation.studies.lookup import study_or_404
from annotation.studies.monitoring import annotators_of
from howhard.errors import HowhardError
from howhard.web.pages import download, reporting, site_address

PEOPLE_A_PAGE = 200
SHOWN_ANSWERS = 100


def annotators(request: HttpRequest, slug: str) -> HttpResponse:
    study, query = study_or_404(request, slug), request.GET.get("q", "").strip()
    people = [person for person in annotators_of(study) if _matches(person, query.lower())]
    page = Paginator(people, PEOPLE_A_PAGE).get_page(request.GET.get("page"))
    context = {"study": study, "page": page, "query": query, "bonus_form": BonusForm()}
    return render(request, "studies/annotators.html", context)


def annotator(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    person = _enrolment_or_404(request, slug, pk)
    form = OverruleForm(request.POST or None)
    if form.is_valid():
        with reporting(request, "The change is made and recorded."):
            overrule(person, form.cleaned_data["standing"], form.cleaned_data["reason"], request.user.pk)
        return redirect("annotator", slug, pk)
    came_by_link = person.annotator.source not in (Annotator.Source.IMPORTED, Annotator.Source.SIMULATED)
    context = {
        "study": person.study,
        "person": person,
        "form": form,
        "earned": payments.earned(person),
        "personal_link": personal_link(person, site_address(request)) if came_by_link else None,
        "minutes": person.active_seconds / 60,
        "changes": person.changes.select_related("by"),
        "responses": person.responses.graded().select_related("image").order_by("-position")[:SHOWN_ANSWERS],
    }
    return render(request, "studies/annotator.html", context)


@require_POST
def erase_annotator(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    person = _enrolment_or_404(request, slug, pk)
    with reporting(request, f"{person.annotator} and all their answers are erased."):
        if request.POST.get("confirm", "").strip() != person.annotator.pseudonym:
            raise HowhardError("nothing was erased: type the person's pseudonym to confirm")
        erase(person)
    return redirect("annotators", slug)


def payment_list(request: HttpRequest, slug: str, kind: str) -> HttpResponseBase:
    study = study_or_404(request, slug)
    if kind == "everyone":
        return download(payments.payment_lines(study), f"{slug}-payments.csv")
    if kind == "approve":
        return download(payments.approval_lines(study), f"{slug}-approve.csv", for_spreadsheets=False)
    if kind != "bonuses":
        raise Http404
    with reporting(request):
        if not (form := BonusForm(request.GET)).is_valid():
            raise HowhardError("give the reward as an amount, such as 2.50")
        lines = payments.bonus_lines(study, form.cleaned_data["reward"])
        return download(lines, f"{slug}-bonuses.csv", for_spreadsheets=False)
    return redirect("annotators", slug)


def _enrolment_or_404(request: HttpRequest, slug: str, pk: int) -> Enrolment:
    return get_object_or_404(study_or_404(request, slug).enrolments.select_related("annotator"), pk=pk)


def _matches(person: Enrolment, query: str) -> bool:
    return query in f"{person.annotator.pseudonym} {person.annotator.platform_id} {person.code}".lower()
