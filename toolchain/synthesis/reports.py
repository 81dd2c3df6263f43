"""What the readers of AMD's reports share. A figure that is not there is an error, never a zero."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

from qtrigger.core.errors import InputError
from qtrigger.toolchain.hardware import Hardware
from qtrigger.toolchain.parts import Part, Resources

UNNAMED_PROGRAM = "that the run was of this very Program, since its report names none"


@dataclass(frozen=True)
class SynthesisedDesign:
    """What a report must be of. `built` has the build's own figures."""

    top: str
    part: str
    program_hash: str
    built: Hardware

    def require_same(self, path: Path, text: str, top: str, part: str, clock_ns: float | None) -> list[str]:
        """Refuses the report of another design. Gives what the report does not say of its design."""
        ours, theirs = (re.sub(r"^xc|[-_]", "", name.lower()) for name in (self.part, part))
        stamp = re.search(r"^Program ([0-9a-f]{64})$", text, re.MULTILINE)
        differences = []
        if top != self.top:
            differences.append(f"its top is {top}, not {self.top}")
        # Reports leave off the end of a part's name, and so may a recipe.
        if not ours.startswith(theirs) and not theirs.startswith(ours):
            differences.append(f"its part is {part}, not {self.part}")
        # They give a period to 0.01 ns, or as a latency of four digits.
        if clock_ns is not None and abs(clock_ns - self.built.clock_ns) > max(0.0056, 6e-4 * clock_ns):
            differences.append(f"its clock is {clock_ns:g} ns, not {self.built.clock_ns:.3f}")
        if stamp and stamp[1] != self.program_hash:
            differences.append(f"its Program is {stamp[1][:12]}, not {self.program_hash[:12]}")
        if differences:
            raise other_design(path, "; ".join(differences))
        return [] if stamp else [UNNAMED_PROGRAM]

    def part_with(self, available: Resources) -> Part:
        """No larger than the tool says that it is."""
        part = self.built.part or Part(self.part, available)
        return replace(part, resources=Resources(*map(min, astuple(part.resources), astuple(available))))


def other_design(path: Path, why: str) -> InputError:
    return InputError(
        f"{path}: is the report of another design: {why}.\n"
        "Run the tool on this trigger's firmware as it was built, or build it for that part and clock."
    )


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[str]:
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    try:
        yield path.read_text(errors="replace")
    except (LookupError, ValueError, ElementTree.ParseError) as error:
        cause = f"it gives no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: is not a whole {kind} report ({cause}).") from None


def find(pattern: str, text: str, what: str) -> str:
    found = re.search(pattern, text, re.MULTILINE | re.DOTALL)
    if not found:
        raise ValueError(f"it gives no {what}")
    return found[1]


def number(cell: str) -> float:
    """Of a cell such as `4.049 ns`."""
    return float(find(r"\A *(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)(?: ns)? *\Z", cell, f"number in {cell!r}"))
