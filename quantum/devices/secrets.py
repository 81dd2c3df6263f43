"""A provider's error text, made fit to show and to store."""

import re
from collections.abc import Iterable
from urllib.parse import quote

SECRET_NAME = re.compile("token|key|secret|password|credential", re.IGNORECASE)
# Authorization headers, signed web tokens, and the user and password of a URL.
_SHAPES = re.compile(r"\b(bearer|apikey)[ =:]+[\w.~+/%=-]{8,}|\beyJ[\w.-]+|(?<=://)[^/\s@]+(?=@)", re.IGNORECASE)
_LEAST_SECRET, _MOST_TEXT = 6, 400


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted((each for each in secrets if len(each) >= _LEAST_SECRET), key=len, reverse=True):
        text = text.replace(secret, "[hidden]").replace(quote(secret, safe=""), "[hidden]")
    return " ".join(_SHAPES.sub("[hidden]", text).split())[:_MOST_TEXT]
