"""What a response says about itself: its encoding and its canonical address."""

from __future__ import annotations

import re
from html.parser import HTMLParser
from urllib.parse import urljoin

import httpx2
from w3lib import encoding

from outcome_gate.kinds.url.http import Response, without_login

_CANONICAL_LINK = r"""<([^<>]*)>[^,<]*rel=["']?canonical"""


def declared_text(response: Response) -> str | None:
    """The body as a browser decodes it, if its header or its markup names an encoding."""
    content_type = response.headers.get("Content-Type")
    declared = encoding.http_content_type_encoding(content_type)
    may_be_markup = not content_type or response.media_type.endswith(("html", "xml"))
    if not declared and may_be_markup:
        declared = encoding.html_body_declared_encoding(response.body)
    if not declared:
        return None
    _, text = encoding.html_to_unicode(content_type, response.body)
    return text


def canonical(response: Response, text: str) -> str:
    """The address that the page gives as its own, else the one that the redirects ended at."""
    declared: list[str] = re.findall(_CANONICAL_LINK, response.headers.get("Link", ""))
    if "html" in response.media_type:
        links = _CanonicalLinks()
        head, _, _ = text.partition("</head>")
        links.feed(head)
        declared += links.found
    return urljoin(response.url, declared[0].strip()) if declared else response.url


def is_same_address(one: str, other: str) -> bool:
    try:
        return _normal_form(one) == _normal_form(other)
    except httpx2.InvalidURL:
        return False


def _normal_form(url: str) -> str:
    return str(without_login(httpx2.URL(url))).rstrip("/")


class _CanonicalLinks(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        relations = (attributes.get("rel") or "").lower().split()
        if tag == "link" and "canonical" in relations:
            self.found.append(attributes.get("href") or "")
