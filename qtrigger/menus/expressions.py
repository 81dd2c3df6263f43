"""The language of cuts. Python's parser gives a tree, which is read here node by node and never run as code."""

import ast
import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.layout import FEATURE_COUNT, FIELDS
from qtrigger.menus.quantities import COLLECTIONS, PAIR_MEASURES, Condition, Objects, Pairs, Scope

MAX_CHARACTERS = 2000

_OBJECT_WORDS = {*COLLECTIONS, *(f"{name}s" for name in COLLECTIONS), "met", "met_phi"}
_FUNCTIONS = ("count", "sum", "leading", "abs", *FIELDS, *PAIR_MEASURES)
WORDS = {*_OBJECT_WORDS, *_FUNCTIONS, "threshold"}
_SPELLINGS = {"&&": " and ", "||": " or ", "≥": ">=", "≤": "<="}
_ARITHMETIC = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: lambda left, right: np.less(left, right) | np.greater(left, right),
}
_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_THRESHOLD = object()
_LOWER_BOUND = "threshold stands alone as a lower bound, as in 2 * pt(muon, 2) >= threshold"


@dataclass(frozen=True)
class _ObjectCount:
    """Of objects that are chosen by the threshold."""

    objects: Objects


@dataclass(frozen=True)
class Expression:
    tree: ast.expr

    @staticmethod
    def parse(text: str, where: str, number: bool = False) -> "Expression":
        """A condition, or a `number`. It is tried on an empty event, which finds every misuse."""
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"{where}: a cut has at most {MAX_CHARACTERS:,} characters.")
        spelled = re.sub(r"&&|\|\||≥|≤", lambda found: _SPELLINGS[found[0]], " ".join(text.split()))
        spelled = re.sub(
            r"\w+",
            lambda found: word if (word := found[0].lower()) in {*WORDS, "and", "or", "not"} else found[0],
            spelled,
        )
        try:
            if "#" in spelled:
                raise SyntaxError("it has a #")
            parsed = Expression(ast.parse(spelled.strip(), mode="eval").body)
            empty = Scope(np.zeros((1, FEATURE_COUNT)), dict.fromkeys(parsed.names, np.zeros(1)))
            (parsed.number if number else parsed.condition)(empty)
        except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError) as error:
            raise InputError(f"{where}: {text[:80]!r} cannot be read: {getattr(error, 'msg', error)}.") from None
        return parsed

    @cached_property
    def _words(self) -> set[str]:
        return _words(self.tree)

    @property
    def names(self) -> list[str]:
        """The stored columns and scores that it needs."""
        return sorted(self._words - WORDS)

    @property
    def bits(self) -> set[str]:
        """The names that stand alone as conditions."""
        places = [self.tree]
        for node in ast.walk(self.tree):
            match node:
                case ast.BoolOp(values=parts):
                    places += parts
                case ast.UnaryOp(op=ast.Not(), operand=part) | ast.Subscript(slice=part):
                    places.append(part)
        return {node.id for node in places if isinstance(node, ast.Name)}

    @property
    def needs_objects(self) -> bool:
        return bool(self._words & _OBJECT_WORDS)

    @property
    def has_threshold(self) -> bool:
        return "threshold" in self._words

    @property
    def comparisons(self) -> list[ast.Compare]:
        return [node for node in ast.walk(self.tree) if isinstance(node, ast.Compare)]

    @property
    def thresholds_a_name(self) -> bool:
        """Whether the threshold is on a score or a stored column, whose step is not that of a pT."""
        return any("threshold" in _words(node) and _words(node) - WORDS for node in self.comparisons)

    def condition(self, scope: Scope) -> Condition:
        with np.errstate(all="ignore"):
            return Condition(np.broadcast_to(_CutEvaluator(scope).condition(self.tree).holds, len(scope.values)))

    def number(self, scope: Scope) -> np.ndarray:
        """Of pairs, the highest."""
        with np.errstate(all="ignore"):
            found = _CutEvaluator(scope).number(self.tree)
        if isinstance(found, Pairs):
            return found.any(Condition(found.values), len(scope.values)).holds
        return np.broadcast_to(found, len(scope.values))


def _words(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _misuse(node: ast.AST, why: str) -> ValueError:
    return ValueError(f"in {ast.unparse(node)[:60]}, {why}")


@dataclass(frozen=True)
class _CutEvaluator:
    """Within the brackets of a collection, `inside` is that collection, and pt, eta and phi are each object's."""

    scope: Scope
    inside: Objects | None = None

    def read(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float() as value):
                return np.float64(value)
            case ast.Name(id=name):
                return self._named(node, name)
            case ast.Subscript(value=collection, slice=choice):
                objects = self.objects(collection, varying=True)
                return objects.where(_CutEvaluator(self.scope, objects).condition(choice))
            case ast.BoolOp(op=join, values=parts):
                return reduce(operator.and_ if isinstance(join, ast.And) else operator.or_, map(self.condition, parts))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                if (negated := self.condition(operand)).varies:
                    raise _misuse(node, "a higher threshold would pass more; it cannot stand under not")
                return Condition(~negated.holds)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                return self._applied(node, np.negative if isinstance(sign, ast.USub) else np.positive, operand)
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _ARITHMETIC:
                return self._applied(node, _ARITHMETIC[type(sign)], left, right)
            case ast.Compare(left=left, ops=signs, comparators=rest) if all(type(op) in _COMPARISONS for op in signs):
                sides, pairs = self._aligned(node, [self.number(side, compared=True) for side in (left, *rest)])
                links = (self._compared(node, type(sign), *sides[at : at + 2]) for at, sign in enumerate(signs))
                condition = reduce(operator.and_, links)
                return pairs.any(condition, len(self.scope.values)) if pairs else condition
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _FUNCTIONS:
                return self._called(node, name, arguments)
        raise _misuse(
            node, f"a cut has only comparisons, and, or, not, + - * / and the functions {', '.join(_FUNCTIONS)}"
        )

    def condition(self, node: ast.expr) -> Condition:
        found = self.read(node)
        if isinstance(node, ast.Name) and node.id in self.scope.named:
            return Condition(np.abs(found) > 0)
        if not isinstance(found, Condition):
            raise _misuse(node, "a condition is needed, such as count(jet[pt >= 30]) >= 2")
        return found

    def number(self, node: ast.expr, compared: bool = False) -> Any:
        found = self.read(node)
        if isinstance(found, Condition | Objects):
            raise _misuse(node, "a number is needed, such as pt(jet), count(jet) or sum(jet)")
        if (found is _THRESHOLD or isinstance(found, _ObjectCount)) and not compared:
            raise _misuse(node, _LOWER_BOUND)
        return found

    def objects(self, node: ast.expr, varying: bool = False) -> Objects:
        if not isinstance(found := self.read(node), Objects):
            raise _misuse(node, f"objects are needed: {', '.join(COLLECTIONS)}")
        if found.chosen.varies and not varying:
            raise _misuse(node, "objects that are chosen by the threshold can only be counted")
        return found

    def _named(self, node: ast.expr, name: str) -> Any:
        if name in ("met", "met_phi"):
            return self.scope.fields[0 if name == "met" else 2, 0]
        if name in _OBJECT_WORDS:
            return Objects.of(self.scope, name.removesuffix("s"))
        if name in FIELDS and self.inside:
            return self.inside.fields[FIELDS.index(name)]
        if name in _FUNCTIONS:
            raise _misuse(node, f"objects are missing, as in {name}(jet)")
        return _THRESHOLD if name == "threshold" else self.scope.named[name].astype(np.float64)

    def _called(self, node: ast.expr, name: str, arguments: list[ast.expr]) -> Any:
        match name, arguments:
            case "abs", [value]:
                return self._applied(node, np.abs, value)
            case "count", [collection]:
                objects = self.objects(collection, varying=True)
                return (
                    _ObjectCount(objects)
                    if objects.chosen.varies
                    else objects.chosen.holds.sum(axis=0, dtype=np.int8) * 1.0
                )
            case "sum", [collection]:
                return self.objects(collection).scalar_sum()
            case "pt" | "eta" | "phi", [collection]:
                return self.objects(collection).field(FIELDS.index(name), 1)
            case "pt" | "eta" | "phi" | "leading", [collection, ast.Constant(value=int() as rank)]:
                objects = self.objects(collection)
                if not 1 <= rank <= len(objects.slots):
                    raise _misuse(node, f"objects count from 1, and an event keeps {len(objects.slots)} of these")
                if name == "leading":
                    return objects.where(Condition(objects.ranks() <= rank))
                return objects.field(FIELDS.index(name), rank)
            case _, [_] | [_, _] if name in PAIR_MEASURES:
                collections = [self.objects(each) for each in arguments]
                return Pairs.of(PAIR_MEASURES[name], collections[0], collections[-1])
        raise _misuse(node, f"{name} does not take these arguments")

    def _aligned(self, node: ast.expr, numbers: list[Any]) -> tuple[list[Any], Pairs | None]:
        """If one of the numbers is of pairs, all of them for each pair."""
        pairs = [each for each in numbers if isinstance(each, Pairs)]
        if not pairs:
            return numbers, None
        if len(pairs) > 1 or self.inside or any(isinstance(each, _ObjectCount) for each in numbers):
            raise _misuse(node, "a quantity of pairs goes only with numbers of the whole event")
        spread = [each[pairs[0].events] if isinstance(each, np.ndarray) and each.ndim else each for each in numbers]
        return [each.values if isinstance(each, Pairs) else each for each in spread], pairs[0]

    def _applied(self, node: ast.expr, function: np.ufunc, *operands: ast.expr) -> Any:
        numbers, pairs = self._aligned(node, [self.number(each) for each in operands])
        return Pairs(function(*numbers), pairs.events) if pairs else function(*numbers)

    def _compared(self, node: ast.expr, sign: type, left: Any, right: Any) -> Condition:
        if left is _THRESHOLD or isinstance(right, _ObjectCount):
            left, right, sign = right, left, _MIRRORED.get(sign, sign)
        if right is not _THRESHOLD and not isinstance(left, _ObjectCount):
            return Condition(np.asarray(_COMPARISONS[sign](left, right)))
        if sign not in (ast.Gt, ast.GtE) or left is _THRESHOLD:
            raise _misuse(node, _LOWER_BOUND)
        if isinstance(left, _ObjectCount):
            if not isinstance(right, np.float64):
                raise _misuse(node, "such a count is compared with a plain number")
            return left.objects.at_least(math.floor(right) + 1 if sign is ast.Gt else math.ceil(right))
        return Condition(np.asarray(np.fmax(np.nextafter(left, -np.inf) if sign is ast.Gt else left, -np.inf)))
