import secrets


def new_token() -> str:
    """For a link that stands in for a password."""
    return secrets.token_urlsafe(24)
