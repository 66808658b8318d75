from typing import Any, cast

from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from rest_framework.authtoken.models import Token

from howhard.accounts import first_admin
from howhard.accounts.models import User


class FirstAdminForm(UserCreationForm):
    class Meta:
        model = User
        fields = ("username",)
        help_texts = {"username": ""}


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


def account(request: HttpRequest) -> HttpResponse:
    """Shows a new API token once, in answer to the POST that made it."""
    user = cast(User, request.user)
    tokens = Token.objects.filter(user=user)
    new_token = None
    if request.method == "POST":
        tokens.delete()
        new_token = Token.objects.create(user=user).key
    return render(request, "accounts/account.html", {"new_token": new_token, "token": tokens.first()})
