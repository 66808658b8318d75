from typing import Any, cast

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache
from rest_framework.authtoken.models import Token

from howhard.accounts import first_admin, researchers
from howhard.accounts.forms import ChangePasswordForm, ChoosePasswordForm, FirstAdminForm, InvitationForm
from howhard.accounts.models import User
from howhard.web.pages import reporting, site_address


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not first_admin.is_usable(token):
        return render(request, "accounts/setup.html", status=404)
    form = FirstAdminForm(request.POST or None)
    if form.is_valid() and first_admin.make_first_admin(token, user := form.save(commit=False)):
        login(request, user)
        return redirect("studies")
    return render(request, "accounts/setup.html", {"form": form})


class LoginView(auth_views.LoginView):
    template_name = "accounts/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs, needs_first_admin=first_admin.needs_first_admin())


class ChangePasswordView(auth_views.PasswordChangeView):
    template_name, form_class, success_url = "accounts/password.html", ChangePasswordForm, reverse_lazy("account")

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        messages.success(
            self.request, f"Your password is changed, and other browsers are signed out.{form.about_token()}"
        )
        return response


class ChoosePasswordView(auth_views.PasswordResetConfirmView):
    """Where an invitation or a reset leads."""

    template_name, form_class = "accounts/choose_password.html", ChoosePasswordForm
    success_url, post_reset_login = reverse_lazy("studies"), True
    extra_context = {"days": researchers.LINK_DAYS}

    def get_user(self, uidb64: str) -> Any:
        user = super().get_user(uidb64)
        return user if user and user.is_active else None

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        messages.success(
            self.request, f"Your password is set, and you are signed in as {form.user}.{form.about_token()}"
        )
        return response


@never_cache
def manage_researchers(request: HttpRequest) -> HttpResponse:
    """Shows a one-time link once, in answer to the POST that made it."""
    if not (admin := cast(User, request.user)).is_superuser:
        raise PermissionDenied("Only an admin invites researchers and resets passwords.")
    form, user, link = InvitationForm(request.POST if "username" in request.POST else None), None, None
    if form.is_valid():
        link, form = researchers.new_link(user := form.save(), site_address(request)), InvitationForm()
    elif "do" in request.POST:
        user = get_object_or_404(User, username=request.POST.get("user"))
        with reporting(request):
            if not (link := researchers.change(admin, user, request.POST["do"], site_address(request))):
                messages.success(request, f"The account of {user} is changed.")
        if not link:
            return redirect("researchers")
    context = {"form": form, "link": link, "linked": user, "days": researchers.LINK_DAYS}
    return render(request, "accounts/researchers.html", context | {"researchers": User.objects.order_by("username")})


def account(request: HttpRequest) -> HttpResponse:
    """Shows a new API token once, in answer to the POST that made it."""
    user = cast(User, request.user)
    tokens = Token.objects.filter(user=user)
    new_token = None
    if request.method == "POST":
        tokens.delete()
        if "revoke" in request.POST:
            messages.success(request, "Your API token is revoked.")
            return redirect("account")
        new_token = Token.objects.create(user=user).key
    return render(request, "accounts/account.html", {"new_token": new_token, "token": tokens.first()})
