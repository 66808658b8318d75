from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from rest_framework.authtoken.models import Token

from howhard.accounts.models import User


class FirstAdminForm(auth_forms.UserCreationForm):
    class Meta:
        model = User
        fields = ("username",)
        help_texts = {"username": ""}


class InvitationForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ("username", "is_superuser")
        field_classes = {"username": auth_forms.UsernameField}
        labels = {"is_superuser": "Make them an admin"}
        help_texts = {
            "username": "They sign in with it. Letters, digits and @ . + - _ only.",
            "is_superuser": "An admin can do everything, in every study.",
        }

    def clean_username(self) -> str:
        if taken := User.objects.filter(username__iexact=self.cleaned_data["username"]).first():
            raise forms.ValidationError(f"{taken} has an account already. For a new link, reset its password.")
        return self.cleaned_data["username"]

    def save(self, commit: bool = True) -> User:
        self.instance.is_staff = self.instance.is_superuser
        self.instance.set_unusable_password()
        return super().save(commit)


class ChoosePasswordForm(auth_forms.SetPasswordForm):
    """A new password signs out other browsers, but not a script, so the form offers that too."""

    revoke_token = forms.BooleanField(
        label="Also revoke my API token",
        required=False,
        help_text="Do so if someone else may have known your password. Your scripts then need a new token.",
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        self.tokens = Token.objects.filter(user=user)
        if not self.tokens.exists():
            del self.fields["revoke_token"]

    def save(self, commit: bool = True) -> User:
        if self.cleaned_data.get("revoke_token"):
            self.tokens.delete()
        return super().save(commit)

    def about_token(self) -> str:
        if self.cleaned_data.get("revoke_token"):
            return " Your API token is revoked."
        return " Your API token still works; you can revoke it on the Account page." if self.tokens.exists() else ""


class ChangePasswordForm(ChoosePasswordForm, auth_forms.PasswordChangeForm):
    pass
