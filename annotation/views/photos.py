from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import cache_control

from annotation.photos import DISPLAY_SIDE, THUMBNAIL_SIDE, sized_copy
from annotation.studies.lookup import study_or_404


@cache_control(private=True, max_age=600)
def photo(request: HttpRequest, slug: str, pk: int, thumbnail: bool = False) -> HttpResponse:
    image = get_object_or_404(study_or_404(request, slug, whole=False).images.with_file(), pk=pk)
    copy = sized_copy(image.content_hash, THUMBNAIL_SIDE if thumbnail else DISPLAY_SIDE)
    return HttpResponse(copy, content_type="image/jpeg")
