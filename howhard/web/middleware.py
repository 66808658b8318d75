"""What applies to every request."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

POLICIES = {
    # plotly writes its own style elements, hence the inline styles.
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; form-action 'self'; object-src 'none'; frame-ancestors 'none'"
    ),
    # With Django's opener policy this isolates the page, for which browsers give it their finest timers.
    "Cross-Origin-Embedder-Policy": "require-corp",
}


def page_policies(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        for header, policy in POLICIES.items():
            response.setdefault(header, policy)
        return response

    return respond
