"""A provider's errors, with the credentials removed so that they can be shown and stored."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import quote

from qtrigger.core.errors import ToolError

SECRET_NAME = re.compile("token|key|secret|password|credential", re.IGNORECASE)
# Authorization headers, signed web tokens, and the user and password of a URL.
_SECRET_PATTERNS = re.compile(
    r"\b(bearer|apikey)[ =:]+[\w.~+/%=-]{8,}|\beyJ[\w.-]+|(?<=://)[^/\s@]+(?=@)", re.IGNORECASE
)
_MIN_SECRET_LENGTH, _MAX_TEXT_LENGTH = 6, 400


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted((each for each in secrets if len(each) >= _MIN_SECRET_LENGTH), key=len, reverse=True):
        text = text.replace(secret, "[hidden]").replace(quote(secret, safe=""), "[hidden]")
    return " ".join(_SECRET_PATTERNS.sub("[hidden]", text).split())[:_MAX_TEXT_LENGTH]


@contextmanager
def provider_errors(device: str, secrets: Iterable[str]) -> Iterator[None]:
    """A provider's client may raise anything, and quote credentials."""
    try:
        yield
    except Exception as error:
        raise ToolError(f"{device}: {without_secrets(str(error), secrets)}") from None
