"""The language of cuts. Python's parser gives a tree, which is read here into terms and never run as code."""

import ast
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

from qtrigger.core.errors import InputError
from qtrigger.menus.terms import (
    COUNTS,
    LOWER_BOUNDS,
    MEASURES,
    OBJECTS,
    SUMS,
    THRESHOLD,
    CutTerm,
    constant,
    least_passing,
    thresholded,
)

MAX_CHARACTERS = 10_000
MAX_RANK, MAX_DISTINCT, MAX_MEMBERS = 1000, 6, 3

_KINEMATICS = ("pt", "eta", "phi")
_PLURALS = {f"{name}s": name for name in ("electron", "muon", "jet", "lepton")}
_RESERVED_FUNCTIONS = ("count", "sum", "leading", "abs", *_KINEMATICS, "mass", "delta_eta", "delta_phi", "delta_r")
# No column or trigger can take one of these names. Every other word of the language gives way to them.
WORDS = {*_PLURALS, *_PLURALS.values(), "met", "met_phi", *_RESERVED_FUNCTIONS, "threshold"}

_NEAREST = ("min_delta_r", "min_delta_eta", "min_delta_phi")
_CHARGES = ("same_charge", "opposite_charge")
_FUNCTIONS = (*_RESERVED_FUNCTIONS, "transverse_mass", "any", "distinct", *_NEAREST, *_CHARGES)
CMS_SPELLINGS = {
    "eg": "electron",
    "etm": "met",
    "htt": "ht",
    "ett": "sum_et",
    "htm": "mht",
    "etmhf": "met_hf",
    "htmhf": "mht_hf",
}
_COLLECTIONS = {name: name for name in (*_PLURALS.values(), "tau", *SUMS, *COUNTS)}
_COLLECTIONS |= _PLURALS | CMS_SPELLINGS | {"taus": "tau"}

_SPELLINGS = {"&&": " and ", "||": " or ", "≥": ">=", "≤": "<="}
_ARITHMETIC = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"}
_COMPARISONS = {
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
    ast.Eq: "equal",
    ast.NotEq: "differs",
}
_MIRRORED = {"less": "greater", "less_equal": "greater_equal", "greater": "less", "greater_equal": "less_equal"}
_CONDITIONS = (*_COMPARISONS.values(), "nonzero", "and", "or", "not", "at_least", "any", "distinct", "charges")
_LOWER_BOUND = "threshold stands alone as a lower bound, as in 2 * pt(muon, 2) >= threshold"


@dataclass(frozen=True)
class Vocabulary:
    """What settles the meaning of a name: the menu's triggers, and a file's columns and fields once one is open."""

    triggers: Collection[str] = ()
    is_column: Callable[[str], bool] = lambda name: False
    is_field: Callable[[str, str], bool] = lambda collection, name: False
    is_list: Callable[[str], bool] = lambda name: False
    is_scalar: Callable[[str], bool] = lambda name: False


@dataclass(frozen=True)
class Expression:
    text: str
    term: CutTerm

    @staticmethod
    def parse(text: str, where: str, number: bool = False, vocabulary: Vocabulary | None = None) -> "Expression":
        """A condition, or a `number`."""
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"{where}: a cut has at most {MAX_CHARACTERS:,} characters.")
        spelled = re.sub(r"&&|\|\||≥|≤", lambda found: _SPELLINGS[found[0]], " ".join(text.split()))
        spelled = re.sub(
            r"\w+",
            lambda found: word if (word := found[0].lower()) in WORDS or word in ("and", "or", "not") else found[0],
            spelled,
        )
        try:
            if "#" in spelled:
                raise SyntaxError("it has a #")
            tree, reader = ast.parse(spelled.strip(), mode="eval").body, _CutReader(vocabulary or Vocabulary())
            return Expression(text, reader.quantity(tree) if number else reader.condition(tree))
        except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError) as error:
            raise InputError(f"{where}: {text[:80]!r} cannot be read: {getattr(error, 'msg', error)}.") from None

    @cached_property
    def columns(self) -> list[str]:
        return sorted(self.term.details("column"))

    @cached_property
    def scores(self) -> list[str]:
        return sorted(self.term.details("score"))

    @property
    def has_threshold(self) -> bool:
        return self.term.varies

    @property
    def has_free_step(self) -> bool:
        """Whether the threshold is on a score, a stored column or a field whose step is not that of a pT."""
        return any(
            each.details("column")
            or each.details("score")
            or {detail[-1] for detail in each.details("field")} - set(_KINEMATICS)
            for each in thresholded(self.term)
        )


def _misuse(node: ast.AST, why: str) -> ValueError:
    return ValueError(f"in {ast.unparse(node)[:60]}, {why}")


def _joined(operation: str, parts: list[CutTerm]) -> CutTerm:
    flat = tuple(each for part in parts for each in (part.parts if part.operation == operation else (part,)))
    return flat[0] if len(flat) == 1 else CutTerm(operation, flat)


def _over_tuples(operation: str, body: CutTerm, members: list[CutTerm]) -> CutTerm:
    """Like members need each of their sets only once, unless the body tells them apart."""
    told_apart, waiting = False, [body]
    while waiting:
        term = waiting.pop()
        told_apart |= term.operation == "field"
        told_apart |= term.operation in ("measure", "charges") and len(term.detail[1]) < len(members)
        waiting += (part for part in term.parts if part.of_rows)
    return CutTerm(operation, (body, *members), len(set(members)) == 1 and not told_apart)


@dataclass(frozen=True)
class _CutReader:
    """`inside` is the collection of the brackets that it reads in, and `members` the named objects of an `any`.

    Elsewhere, `paired` collects the objects of a measure such as mass(muon), which stands for any of their pairs.
    """

    vocabulary: Vocabulary
    inside: str | None = None
    members: dict[str, CutTerm] = field(default_factory=dict)
    paired: list[CutTerm] | None = None

    def condition(self, node: ast.expr) -> CutTerm:
        found = self._read(node)
        if isinstance(node, ast.Name) and found.operation == "score":
            raise _misuse(node, f"{node.id} is a score, so compare it, as in {node.id} >= threshold")
        is_flag = found.operation in ("field", "entry") and found.detail[-1] not in _KINEMATICS
        if is_flag or found.operation == "column":
            return CutTerm("nonzero", (found,))
        if found.operation not in _CONDITIONS:
            raise _misuse(node, "a condition is needed, such as count(jet[pt >= 30]) >= 2")
        return found

    def quantity(self, node: ast.expr) -> CutTerm:
        """A number of the whole event. Of pairs, the highest."""
        paired: list[CutTerm] = []
        found = replace(self, paired=paired)._number(node)
        if any(each.varies for each in paired):
            raise _misuse(node, _LOWER_BOUND)
        return _over_tuples("highest", found, paired) if paired else found

    def _number(self, node: ast.expr, compared: bool = False) -> CutTerm:
        found = self._read(node)
        if found.operation in (*_CONDITIONS, *OBJECTS):
            raise _misuse(node, "a number is needed, such as pt(jet), count(jet) or sum(jet)")
        if found.varies and not compared:
            raise _misuse(node, _LOWER_BOUND)
        return found

    def _objects(self, node: ast.expr, varying: bool = False) -> CutTerm:
        if isinstance(node, ast.Name) and node.id in self.members:
            raise _misuse(node, f"{node.id} is one object: write {node.id}.pt, or pair it with another that is named")
        if isinstance(node, ast.Name) and (node.id not in WORDS or node.id in _COLLECTIONS):
            found = CutTerm("collection", (), _COLLECTIONS.get(node.id.lower(), node.id))
        else:
            found = self._read(node)
        if found.operation not in OBJECTS or found.collection in COUNTS:
            raise _misuse(node, "objects are needed, such as electron, muon, tau or jet")
        if found.varies and not varying:
            raise _misuse(node, "objects that are chosen by the threshold can only be counted or combined")
        return found

    def _read(self, node: ast.expr) -> CutTerm:
        match node:
            case ast.Constant(value=int() | float() as value):
                return constant(value)
            case ast.Name(id=name):
                return self._named(node, name)
            case ast.Attribute(value=ast.Name(id=name), attr=wanted) if name in self.members:
                return CutTerm("field", (), (list(self.members).index(name), self.members[name].collection, wanted))
            case ast.Subscript(value=collection, slice=choice):
                objects = self._objects(collection, varying=True)
                steps = _CutReader(self.vocabulary, objects.collection).condition(choice)
                for step in steps.parts if steps.operation == "and" else (steps,):
                    objects = CutTerm("where", (objects, step))
                return objects
            case ast.BoolOp(op=join, values=parts):
                return _joined("and" if isinstance(join, ast.And) else "or", [*map(self.condition, parts)])
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                if (negated := self.condition(operand)).varies:
                    raise _misuse(node, "a higher threshold would pass more; it cannot stand under not")
                return CutTerm("not", (negated,))
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self._number(operand)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                number = self._number(operand)
                return constant(-number.detail) if number.operation == "constant" else CutTerm("negative", (number,))
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _ARITHMETIC:
                return CutTerm(_ARITHMETIC[type(sign)], (self._number(left), self._number(right)))
            case ast.Compare():
                return self._comparison(node)
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name.lower() in _FUNCTIONS:
                return self._called(node, name.lower(), arguments)
        raise self._unknown(node)

    @staticmethod
    def _unknown(node: ast.expr) -> ValueError:
        return _misuse(
            node, f"a cut has only comparisons, and, or, not, + - * / and the functions {', '.join(_FUNCTIONS)}"
        )

    def _named(self, node: ast.expr, name: str) -> CutTerm:
        known, collection = self.vocabulary, _COLLECTIONS.get(name.lower())
        if name == "threshold":
            return THRESHOLD
        if name in self.members:
            raise _misuse(node, f"{name} is an object; write a field of it, as in {name}.pt")
        if name in known.triggers:
            return CutTerm("score", (), name)
        if name == "met_phi":
            return CutTerm("entry", (), ("met", "phi"))
        if self.inside and not collection and (known.is_field(self.inside, name) or name in _KINEMATICS):
            return CutTerm("field", (), (0, self.inside, name))
        if name not in WORDS and known.is_column(name):
            if (self.inside or self.members) and known.is_list(name):
                whose = f"is not a field of {self.inside}" if self.inside else "needs its object, as in a.pt"
                raise _misuse(node, f"{name} is a list in each event, and {whose}")
            return CutTerm("column", (), name)
        if collection in (*SUMS, *COUNTS):
            return CutTerm("entry", (), (collection, "pt" if collection in SUMS else "value"))
        if name.lower().endswith("_phi") and _COLLECTIONS.get(name.lower()[:-4]) in SUMS:
            return CutTerm("entry", (), (_COLLECTIONS[name.lower()[:-4]], "phi"))
        if name in WORDS and collection:
            return CutTerm("collection", (), collection)
        if name not in WORDS and known.is_scalar(name):
            return CutTerm("entry", (), (name, "value"))
        if self.inside and (name not in WORDS or name == "mass"):
            return CutTerm("field", (), (0, self.inside, name))
        if name in WORDS:
            raise _misuse(node, f"objects are missing, as in {name}(jet)")
        return CutTerm("column", (), name)

    def _comparison(self, node: ast.Compare) -> CutTerm:
        paired: list[CutTerm] = []
        reader = replace(self, paired=paired)
        match node.ops, node.comparators:
            case [ast.In() | ast.NotIn() as sign], [ast.Tuple(elts=listed) | ast.List(elts=listed)] if listed:
                left, among = reader._number(node.left), isinstance(sign, ast.In)
                links = [CutTerm("equal" if among else "differs", (left, reader._number(each))) for each in listed]
                found = _joined("or" if among else "and", links)
            case signs, rest if all(type(each) in _COMPARISONS for each in signs):
                sides = [reader._number(side, compared=True) for side in (node.left, *rest)]
                links = [
                    _compared(node, _COMPARISONS[type(each)], *sides[at : at + 2]) for at, each in enumerate(signs)
                ]
                found = _joined("and", links)
            case _:
                raise self._unknown(node)
        return _over_tuples("any", found, paired) if paired else found

    def _called(self, node: ast.expr, name: str, arguments: list[ast.expr]) -> CutTerm:
        names = [each.id for each in arguments if isinstance(each, ast.Name)]
        named = [at for at, member in enumerate(self.members) if member in names]
        sizes = (2, 3) if name in ("mass", *_CHARGES) else (2,)
        if name in (*MEASURES, *_CHARGES) and len(named) == len(arguments) and len(named) in sizes:
            members = tuple(named)
            if name in _CHARGES:
                return CutTerm("charges", (), (name == "same_charge", members))
            return CutTerm("measure", (), (name, members))
        match name, arguments:
            case "abs", [value]:
                return CutTerm("absolute", (self._number(value),))
            case "count" | "sum", [collection]:
                return CutTerm(name, (self._objects(collection, varying=name == "count"),))
            case "pt" | "eta" | "phi", [collection]:
                return CutTerm("ranked", (self._objects(collection),), (name, 1))
            case "pt" | "eta" | "phi" | "leading", [collection, ast.Constant(value=int() as rank)]:
                if not 1 <= rank <= MAX_RANK:
                    raise _misuse(node, f"objects count from 1 to {MAX_RANK:,}")
                objects = (self._objects(collection),)
                return (
                    CutTerm("leading", objects, rank) if name == "leading" else CutTerm("ranked", objects, (name, rank))
                )
            case "distinct", _ if 2 <= len(arguments) <= MAX_DISTINCT:
                return CutTerm(name, tuple(self._objects(each, varying=True) for each in arguments))
            case "any", [ast.GeneratorExp() as generator]:
                return self._any(generator)
            case _, [collection] if name in _NEAREST:
                if not self.inside:
                    raise _misuse(node, f"{name} stands in brackets, as in jet[{name}(tau) > 0.5]")
                return CutTerm("nearest", (self._objects(collection),), name.removeprefix("min_"))
            case _, _ if name in MEASURES and len(arguments) in (1, *sizes):
                objects_of_each = [self._objects(each, varying=True) for each in arguments]
                if self.paired is None:
                    raise _misuse(node, "a condition is needed, such as mass(muon) > 80")
                if self.paired or self.inside or self.members:
                    raise _misuse(
                        node,
                        "a quantity of pairs goes only with numbers of the whole event. For several on one pair, "
                        "write any(mass(a, b) > 600 and delta_eta(a, b) < 1.5 for a in jet for b in jet)",
                    )
                self.paired.extend(objects_of_each if len(objects_of_each) > 1 else objects_of_each * 2)
                return CutTerm("measure", (), (name, tuple(range(len(self.paired)))))
            case _, _ if name in _CHARGES:
                raise _misuse(node, f"{name} takes named objects, as in any({name}(a, b) for a in muon for b in muon)")
        raise _misuse(node, f"{name} does not take these arguments")

    def _any(self, node: ast.GeneratorExp) -> CutTerm:
        names = {ast.unparse(loop.target) for loop in node.generators}
        for brackets in (each for each in ast.walk(node) if isinstance(each, ast.Subscript)):
            if any(isinstance(each, ast.Name) and each.id in names for each in ast.walk(brackets.slice)):
                raise _misuse(brackets, "brackets cannot use the objects that any names; put that condition before for")
        members: dict[str, CutTerm] = {}
        for loop in node.generators:
            if not isinstance(loop.target, ast.Name) or loop.target.id in (*members, *WORDS) or loop.is_async:
                raise _misuse(node, "each object needs a name of its own, as in for a in jet for b in jet")
            members[loop.target.id] = _CutReader(self.vocabulary, None, members)._objects(loop.iter, varying=True)
        if len(members) > MAX_MEMBERS:
            raise _misuse(node, f"any takes at most {MAX_MEMBERS} objects")
        reader = _CutReader(self.vocabulary, None, members)
        conditions = [node.elt, *(each for loop in node.generators for each in loop.ifs)]
        return _over_tuples("any", _joined("and", [*map(reader.condition, conditions)]), list(members.values()))


def _compared(node: ast.expr, sign: str, left: CutTerm, right: CutTerm) -> CutTerm:
    """The threshold, or else a constant, goes on the right."""
    if left == THRESHOLD or (right != THRESHOLD and (right.varies or left.operation == "constant")):
        left, right, sign = right, left, _MIRRORED.get(sign, sign)
    if (left.varies or right.varies) and (sign not in LOWER_BOUNDS or left == THRESHOLD):
        raise _misuse(node, _LOWER_BOUND)
    if not left.varies:
        return CutTerm(sign, (left, right))
    if right.operation != "constant":
        raise _misuse(node, "such a count is compared with a plain number")
    return CutTerm("at_least", left.parts, least_passing(sign, right.detail))
