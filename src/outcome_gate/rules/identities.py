"""A file's identity is text that differs whenever its content does. These are its forms."""

_LINK = "link "


def of_link(target: str) -> str:
    return _LINK + target


def of_large_file(signature: str) -> str:
    return f"stat {signature}"


def of_repository(digest: str) -> str:
    return f"repository {digest}"


def is_blob(identity: str) -> bool:
    """An ordinary file's identity is its object id in git."""
    return identity.isalnum()


def link_target(identity: str) -> str | None:
    return identity.removeprefix(_LINK) if identity.startswith(_LINK) else None
