import secrets


def new_token() -> str:
    """A random token, for a link that stands in for a password."""
    return secrets.token_urlsafe(24)
