"""The expressions of a CMS menu, such as `MU5[MU-QLTY_SNGL] AND mass_inv{JET30, JET30}[MASS_MIN_620]`."""

import re
from dataclasses import dataclass

_NAME = r"[\w.+-]+"
_GATES = ("OR", "XOR", "AND")
_MAX_NESTING = 40


@dataclass(frozen=True)
class Requirement:
    """An object or a signal, such as MU5, EG20-1 or EXT_BPTX, and the names of its cuts."""

    name: str
    cuts: tuple[str, ...]


@dataclass(frozen=True)
class Correlation:
    """A function of several objects, such as comb or dist, and the names of its cuts."""

    function: str
    objects: tuple[Requirement, ...]
    cuts: tuple[str, ...]


@dataclass(frozen=True)
class LogicGate:
    kind: str
    parts: tuple["Logic", ...]


Logic = Requirement | Correlation | LogicGate


def parse_logic(expression: str) -> Logic:
    """Raises ValueError, with the cause."""
    tokens = re.findall(rf"{_NAME}|\S", expression)[::-1]

    def taken(token: str) -> bool:
        return bool(tokens) and tokens[-1] == token and bool(tokens.pop())

    def unexpected(wanted: str) -> ValueError:
        return ValueError(f"it has {tokens[-1][:40] if tokens else 'its end'} where {wanted} should be")

    def close(token: str) -> None:
        if not taken(token):
            raise unexpected(token)

    def name() -> str:
        if not tokens or tokens[-1] in (*_GATES, "NOT") or not re.fullmatch(_NAME, tokens[-1]):
            raise unexpected("a name")
        return tokens.pop()

    def cuts() -> tuple[str, ...]:
        found = [name()] if taken("[") else []
        while found and taken(","):
            found.append(name())
        if found:
            close("]")
        return tuple(found)

    def operand(depth: int) -> Logic:
        if depth > _MAX_NESTING:
            raise ValueError(f"it is nested more than {_MAX_NESTING} deep")
        if taken("NOT"):
            return LogicGate("NOT", (operand(depth + 1),))
        if taken("("):
            inner = gate(0, depth + 1)
            close(")")
            return inner
        first = name()
        if not taken("{"):
            return Requirement(first, cuts())
        objects = [Requirement(name(), cuts())]
        while taken(","):
            objects.append(Requirement(name(), cuts()))
        close("}")
        return Correlation(first, tuple(objects), cuts())

    def gate(level: int, depth: int) -> Logic:
        if level == len(_GATES):
            return operand(depth)
        parts = [gate(level + 1, depth)]
        while taken(_GATES[level]):
            parts.append(gate(level + 1, depth))
        return parts[0] if len(parts) == 1 else LogicGate(_GATES[level], tuple(parts))

    found = gate(0, 0)
    if tokens:
        raise unexpected("AND, OR or XOR")
    return found
