"""Reads settings from YAML, with errors that name the key and the line."""

import difflib
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.constructor import ConstructorError, RoundTripConstructor
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from qtrigger.core.errors import InputError
from qtrigger.core.settings import Settings

MAX_BYTES, MAX_DEPTH = 1 << 20, 50
Checked = TypeVar("Checked", bound=Settings)


class _BoundedConstructor(RoundTripConstructor):
    """Aliases of aliases let a few lines stand for billions of values, which whatever reads them would go through."""

    def construct_document(self, node: Node) -> Any:
        _expanded(node, {})
        return super().construct_document(node)


def _expanded(node: Node, known: dict[int, tuple[int, int]]) -> tuple[int, int]:
    """The least bytes and the depth that the node has once its aliases are written out."""
    if id(node) not in known:
        if isinstance(node, ScalarNode):
            return len(node.value) + 1, 0
        # A node that holds itself meets this figure.
        known[id(node)] = MAX_BYTES, 0
        inner = chain.from_iterable(node.value) if isinstance(node, MappingNode) else node.value
        sizes, depths = zip((1, 0), *(_expanded(each, known) for each in inner), strict=True)
        known[id(node)] = sum(sizes), max(depths) + 1
        if sum(sizes) > MAX_BYTES or max(depths) >= MAX_DEPTH:
            limit = f"{MAX_BYTES:,} bytes" if sum(sizes) > MAX_BYTES else f"{MAX_DEPTH} levels"
            problem = f"with any aliases written out, it has over {limit}. Use fewer"
            raise ConstructorError(problem=problem, problem_mark=node.start_mark)
    return known[id(node)]


def read_yaml(path: Path, what: str, text: str | None = None) -> dict[str, Any]:
    """The mapping in the file, or in `text` if that is given."""
    if text is None and path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a {what} has at most {MAX_BYTES:,} bytes.")
    reader = YAML()
    reader.Constructor = _BoundedConstructor
    try:
        document = reader.load(path.read_bytes() if text is None else text)
    except (YAMLError, RecursionError, ValueError, TypeError, KeyError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else str(path)
        cause = " ".join(str(getattr(error, "problem", error)).split())
        if text is None and "\N{NO-BREAK SPACE}".encode() in path.read_bytes():
            cause += "; it has a no-break space, as pasted text may, where a plain space may be needed"
        raise InputError(f"{where}: is not valid YAML: {cause}.") from None
    if not isinstance(document, dict):
        start = "`qtrigger init anomaly` writes one to start from" if what == "recipe" else "The manual has examples"
        raise InputError(f"{path}: a {what} is a mapping of keys. {start}.")
    return document


def checked(kind: type[Checked], document: dict[str, Any], origin: str) -> Checked:
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        problems: dict[str, str] = {}
        for details in error.errors():
            problems.setdefault(*_problem(document, details, origin))
        raise InputError("\n".join(f"{where}: {what}." for where, what in problems.items())) from None


def _problem(document: Any, details: ErrorDetails, origin: str) -> tuple[str, str]:
    """Where the error is, and what is wrong. Pydantic's path also names branches of unions, which are skipped."""
    kind, path = details["type"], list(details["loc"])
    if kind.startswith("union_tag"):
        path.append(details["ctx"]["discriminator"].strip("'"))
    elif kind == "value_error" and not path:
        path.append(details["msg"].removeprefix("Value error, ").split(":")[0])
    absent = kind in ("missing", "union_tag_not_found")

    keys, line, node = [], 1, document
    for key in path:
        if (isinstance(node, dict) and key in node) or (isinstance(node, list) and isinstance(key, int)):
            if isinstance(node, CommentedMap | CommentedSeq) and key in (node.lc.data or ()):
                line = node.lc.data[key][0] + 1
            keys.append(str(key))
            node = cast(Any, node)[key]
    name = ".".join([*keys, str(path[-1])] if absent else keys)

    what = details["msg"].removeprefix("Value error, ").removeprefix(f"{name}: ").replace("Input should", "should")
    if absent:
        what = "is missing"
    elif kind == "extra_forbidden":
        near = difflib.get_close_matches(str(path[-1]).lower(), _known_keys() - {path[-1]}, n=1)
        what = "is not a setting here" + (f" (is {near[0]} meant?)" if near else "")
    elif kind == "union_tag_invalid":
        what = f"should be one of {details['ctx']['expected_tags']}, not {node!r}"
    elif not isinstance(node, dict | list):
        what += f", not {node!r}"
    return (f"{origin}, line {line}: {name}" if origin else name), what


def _known_keys(section: type[Settings] = Settings) -> set[str]:
    keys = set(section.model_fields)
    return keys.union(*(_known_keys(child) for child in section.__subclasses__()))
