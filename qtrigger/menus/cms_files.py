"""Reads a CMS menu: its XML, or JSON with the text of each condition. Either may be gzipped."""

import gzip
import json
import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from qtrigger.calibration.decisions import MAX_SEEDS
from qtrigger.core.errors import InputError, reading, require_file
from qtrigger.events.columns import listed
from qtrigger.menus.cms_scales import COLLECTION_OF, SCALED_FIELDS, MenuScales
from qtrigger.menus.measures import ANGLE_DECIMALS
from qtrigger.menus.settings import MAX_BIT

MAX_MENU_BYTES = 64_000_000
# The decimals of the limits on M^2 / 2.
MASS_DECIMALS = 1

_DISTANCES = ("DETA", "DPHI", "DR", "ORMDETA", "ORMDPHI", "ORMDR")
_JSON_KINDS = {
    "Delta-Eta": "DETA",
    "Delta-Phi": "DPHI",
    "Delta-R": "DR",
    "ORM-Delta-Eta": "ORMDETA",
    "ORM-Delta-Phi": "ORMDPHI",
    "ORM-Delta-R": "ORMDR",
    "Mass": "MASS",
    "Eta": "ETA",
    "Phi": "PHI",
    "Unconstrained Pt": "UPT",
    "Quality": "QLTY",
    "Isolation": "ISO",
    "Impact Parameter": "IP",
}
# The JSON gives only the first index of a window. These are the track finders' ranges.
_LAST_INDEX = {0: 17, 18: 35, 36: 71, 72: 89, 90: 107}
_PAIR = r"\[([^,\]]+), *([^,\]]+)\]"


@dataclass(frozen=True)
class CmsCut:
    """A window of codes from `low` to `high`, the `values` that pass, or a `word`.

    Limits on a pair are the firmware's: on delta eta and phi, on the square of delta R, and on M^2 / 2.
    """

    kind: str
    low: float = 0
    high: float = 0
    values: tuple[int, ...] = ()
    word: str = ""


@dataclass(frozen=True)
class Algorithm:
    """CMS's word for a seed. `cuts` has those that its expression names."""

    name: str
    bit: int
    expression: str
    cuts: dict[str, CmsCut]


@dataclass(frozen=True)
class CmsMenu:
    name: str
    algorithms: list[Algorithm]
    scales: MenuScales


def read_cms_menu(path: Path) -> CmsMenu:
    require_file(path)
    with reading(path, "a CMS menu", ElementTree.ParseError, LookupError, TypeError, OverflowError):
        with path.open("rb") as file:
            zipped = file.read(2) == b"\x1f\x8b"
        with gzip.open(path) if zipped else path.open("rb") as file:
            content = file.read(MAX_MENU_BYTES + 1)
        if len(content) > MAX_MENU_BYTES:
            raise InputError(f"{path}: a CMS menu has at most {MAX_MENU_BYTES:,} bytes.")
        start = re.search(rb"[<\[{]", content[:100])
        if not start:
            raise InputError(f"{path}: is neither the XML of a CMS menu nor its JSON.")
        menu = _from_xml(path, content) if start[0] == b"<" else _from_json(path, content)
    if not 1 <= len(menu.algorithms) <= MAX_SEEDS:
        raise InputError(f"{path}: has {len(menu.algorithms):,} algorithms; a menu has 1 to {MAX_SEEDS:,}.")
    for key in ("name", "bit"):
        counts = Counter(str(getattr(each, key)) for each in menu.algorithms)
        if twice := [each for each, count in counts.items() if count > 1]:
            raise InputError(f"{path}: several algorithms have the {key} {listed(twice, 5)}.")
    for each in menu.algorithms:
        if not each.name or not 0 <= each.bit <= MAX_BIT:
            raise InputError(f"{path}: {each.name!r} has bit {each.bit}; it needs a name, and a bit up to {MAX_BIT}.")
    return menu


class _WithoutEntities(ElementTree.TreeBuilder):
    def doctype(self, name: str, public: str | None, system: str | None) -> None:
        raise ValueError("it has a DOCTYPE, which could define entities, and which no menu needs")


def _text(element: ElementTree.Element, tag: str) -> str:
    if (text := element.findtext(tag)) is None:
        raise ValueError(f"the {element.tag} {element.findtext('name') or ''} has no {tag}")
    return text.strip()


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return value


def _from_xml(path: Path, content: bytes) -> CmsMenu:
    root = ElementTree.fromstring(content, ElementTree.XMLParser(target=_WithoutEntities()))
    scales = MenuScales()
    for scale in root.iterfind("scale_set/scale"):
        kind, name, bits = _text(scale, "object"), _text(scale, "type"), int(_text(scale, "n_bits"))
        if kind == "PRECISION":
            scales.precisions[name] = bits
        elif kind in COLLECTION_OF and name in SCALED_FIELDS and (bins := scale.findall("bin")):
            rows = np.array([[_finite(_text(each, tag)) for tag in ("number", "minimum", "maximum")] for each in bins])
            if name == "ETA":
                rows[rows[:, 0] >= 2.0 ** (bits - 1), 0] -= 2.0**bits
            scales.bins[kind, name] = rows
    algorithms = [
        Algorithm(
            _text(each, "name"),
            int(_text(each, "index")),
            _text(each, "expression"),
            {_text(cut, "name"): _xml_cut(cut, scales) for cut in each.iterfind("cut")},
        )
        for each in root.iterfind("algorithm")
    ]
    return CmsMenu((root.findtext("name") or path.name).strip(), algorithms, scales)


def _xml_cut(cut: ElementTree.Element, scales: MenuScales) -> CmsCut:
    kind, owner, data = _text(cut, "type"), (cut.findtext("object") or "").strip(), (cut.findtext("data") or "").strip()
    low, high = (_finite(cut.findtext(tag) or "0") for tag in ("minimum", "maximum"))
    if kind in ("ETA", "PHI") and owner in COLLECTION_OF:
        return CmsCut(kind, *scales.window(owner, kind, low, high))
    if kind == "UPT":
        first, last = (scales.threshold("MU", kind, each) for each in (low, high))
        return CmsCut(kind, math.inf if first is None else first, math.inf if last is None else last)
    if kind in ("QLTY", "ISO", "IP", "DISP"):
        return CmsCut(kind, values=tuple(sorted({int(each) for each in data.split(",")})))
    if kind == "SLICE" and data:
        first, last = map(int, data.split(","))
        return CmsCut(kind, first, last)
    if kind in (*_DISTANCES, "MASS"):
        # The window is widened to its precision, from the doubles as they stand: 1.4000000000000001 squares to 1.961.
        low, high = (
            each * each if kind.endswith("DR") else each * each / 2 if kind == "MASS" else each for each in (low, high)
        )
        scale = 10 ** (MASS_DECIMALS if kind == "MASS" else ANGLE_DECIMALS)
        return CmsCut(kind, math.floor(low * scale) / scale, math.ceil(high * scale) / scale)
    return CmsCut(kind, low, high, word=data)


def _from_json(path: Path, content: bytes) -> CmsMenu:
    seeds, algorithms = json.loads(content), []
    shape = {"name": str, "bit": int, "expression": str, "conditions": list}
    for number, seed in enumerate(seeds if isinstance(seeds, list) else [{}], 1):
        if wrong := [key for key in shape if not isinstance(seed, dict) or type(seed.get(key)) is not shape[key]]:
            raise InputError(
                f"{path}: seed {number} has no usable {wrong[0]}. The JSON of a menu is a list of seeds, each with a "
                "name, a bit, an expression and a list of conditions."
            )
        cuts = _json_cuts(" ".join(" ".join(seed["conditions"]).split()))
        algorithms.append(Algorithm(seed["name"].strip(), seed["bit"], seed["expression"], cuts))
    return CmsMenu(path.name, algorithms, MenuScales())


def _json_cuts(text: str) -> dict[str, CmsCut]:
    """Those that it does not know are left out, so that their seeds are not emulated."""
    cuts = {}
    for name, title, low, high in re.findall(rf"Cut: (\S+) ([\w-]+): \[[^\]]*\] : {_PAIR}", text):
        cuts[name] = CmsCut(_JSON_KINDS.get(title, title), _finite(low), _finite(high))
    for title, name, *ends in re.findall(rf"(Eta|Phi|Unconstrained Pt): ([\w.-]+) \[[^\]]*\](?: rad)? : {_PAIR}", text):
        half = math.inf if title != "Eta" else 256 if name.startswith("MU") else 128
        first, last = (code - 2 * half if code >= half else code for code in (int(each, 16) for each in ends))
        cuts[name] = CmsCut(_JSON_KINDS[title], first, last)
    for title, name, mask in re.findall(r"(Quality|Isolation|Impact Parameter): ([\w.-]+):[ :]*(0x[\da-fA-F]+)", text):
        cuts[name] = CmsCut(_JSON_KINDS[title], values=tuple(at for at in range(16) if int(mask, 16) >> at & 1))
    for name, first in re.findall(r"Index: (\S+) (\d+) :", text):
        cuts |= {name: CmsCut("INDEX", int(first), _LAST_INDEX[int(first)])} if int(first) in _LAST_INDEX else {}
    for name, flag in re.findall(r"Displaced: ([\w.-]+): (\d)", text):
        cuts[name] = CmsCut("DISP", values=(int(flag),))
    for name, word in re.findall(r'Cut: (\S+) Charge Corre\w+: "(\w+)"', text):
        cuts[name] = CmsCut("CHGCOR", word=word)
    for name, word in re.findall(r'Model: (\S+) : "([^"]*)"', text):
        cuts[name] = CmsCut("MODEL", word=word)
    for name, score in re.findall(r"\bScore: (\S+) ([\d.]+) :", text):
        cuts[name] = CmsCut("SCORE", _finite(score))
    return cuts
