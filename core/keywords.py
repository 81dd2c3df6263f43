"""Turns a misspelt keyword of a public function into an error that names it and the nearest real one."""

import difflib
import functools
import re
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from inspect import signature
from typing import ParamSpec, TypeVar

from qtrigger.core.errors import InputError

Given = ParamSpec("Given")
Returned = TypeVar("Returned")


class UnknownKeyword(InputError):
    def __init__(self, keyword: str, known: Iterable[str]) -> None:
        self.keyword, self.known = keyword, sorted(set(known) - {keyword})
        super().__init__(self.keyword, self.known)

    def __str__(self) -> str:
        near = difflib.get_close_matches(self.keyword.lower(), self.known, n=1)
        way_out = f"Is {near[0]} meant?" if near else f"It takes {', '.join(self.known)}."
        return f"{self.keyword}: is not a keyword of this call. {way_out}"


@contextmanager
def also_taking(keywords: Iterable[str]) -> Iterator[None]:
    """For a function that has these keywords of its own, and passes on the others."""
    try:
        yield
    except UnknownKeyword as error:
        raise UnknownKeyword(error.keyword, [*error.known, *keywords]) from None


def checking_keywords(function: Callable[Given, Returned]) -> Callable[Given, Returned]:
    own = _keywords(function)

    @functools.wraps(function)
    def checked(*arguments: Given.args, **keywords: Given.kwargs) -> Returned:
        try:
            with also_taking(own):
                return function(*arguments, **keywords)
        except TypeError as error:
            refused = re.match(r"(\S+)\(\) got an unexpected keyword argument '(.*?)'", str(error))
            if not refused or refused[2] in own or refused[2] not in keywords:
                raise
            # The function that refused it may be one that was passed the keywords. Its caller knows it by name.
            *_, (caller, _) = traceback.walk_tb(error.__traceback__)
            inner = caller.f_globals.get(refused[1], function)
            raise UnknownKeyword(refused[2], [*own, *_keywords(inner)]) from None

    return checked


def _keywords(function: Callable[..., object]) -> list[str]:
    parameters = signature(function).parameters.values()
    return [each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
