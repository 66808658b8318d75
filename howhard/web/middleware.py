"""What applies to every request."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth import middleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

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
        if request.method == "GET" and response.get("Content-Type", "").startswith("text/html"):
            response.setdefault("Cache-Control", "no-store")  # or Back would show the page as it was then
        return response

    return respond


class LoginRequiredMiddleware(middleware.LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> HttpResponseRedirect:
        """A form that came too late leads back to its page: its own address may take nothing but a POST."""
        if request.method != "POST" or request.path.startswith("/admin/"):
            return super().handle_no_permission(request, view_func)
        page = request.headers.get("Referer", "/")  # the login follows it only within this site
        response = redirect_to_login(page.removeprefix(f"{request.scheme}://{request.get_host()}"))
        response["Location"] += "&unsent"
        return response
