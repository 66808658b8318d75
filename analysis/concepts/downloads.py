"""A query's ranking as CSV, and its detector as a file."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from analysis.concepts import searching
from analysis.concepts.models import MAX_QUERY_LENGTH, ClickStream
from analysis.concepts.recording import stream_of
from annotation.studies.lookup import study_or_404
from howhard.errors import HowhardError
from howhard.files.csv_export import csv_lines
from howhard.web.pages import download, reporting
from predictor.concepts.exporting import SearchDetector
from predictor.concepts.relevance import words_of


def ranking_csv(request: HttpRequest, slug: str) -> HttpResponseBase:
    stream = stream_of(study_or_404(request, slug))
    with reporting(request):
        meaning, evidence = searching.look_up(stream, query := _query(request))
        names = dict(stream.study.images.with_file().values_list("pk", "name"))
        ranked = searching.ranking(stream, meaning, evidence, len(names))
        ranked_by, emulated = searching.ranked_by(meaning, evidence), stream.emulated > 0
        rows = (
            (rank, names[pk], ranked[pk], query, ranked_by, emulated)
            for rank, pk in enumerate(filter(names.get, ranked), 1)
        )
        lines = csv_lines(("rank", "image", "score", "query", "ranked_by", "emulated_clicks"), rows)
        return download(lines, f"{slug}-{slugify(query)}-ranking.csv")
    return redirect(reverse("search", args=[slug], query=request.GET))


def detector_file(request: HttpRequest, slug: str) -> HttpResponseBase:
    stream = stream_of(study_or_404(request, slug))
    with reporting(request):
        data = detector_for(stream, query := _query(request)).to_bytes()
        disposition = content_disposition_header(True, f"{slug}-{slugify(query)}.detector")
        return HttpResponse(data, "application/octet-stream", headers={"Content-Disposition": disposition})
    return redirect(reverse("search", args=[slug], query=request.GET))


def detector_for(stream: ClickStream, query: str) -> SearchDetector:
    _, evidence = searching.look_up(stream, query)
    if not evidence or not evidence.has_scores:
        raise HowhardError(f"there is no detector for {query!r} yet; click a photo that fits, or turn on text search")
    names, index = dict(stream.study.images.values_list("pk", "name")), evidence.index
    by_id = zip(index.image_ids.tolist(), evidence.by_id().tolist(), strict=True)
    return SearchDetector(
        query,
        stream.backbone,
        index.vectors.shape[1],
        "" if evidence.text_vectors is None else stream.text_model,
        {names[pk]: added for pk, added in by_id if added and pk in names},
        stream.emulated > 0,
        evidence.ranker,
    )


def _query(request: HttpRequest) -> str:
    query = " ".join(request.GET.get("q", "").split())
    if not words_of(query) or len(query) > MAX_QUERY_LENGTH:
        raise HowhardError(f"type a query first, of up to {MAX_QUERY_LENGTH} characters")
    return query
