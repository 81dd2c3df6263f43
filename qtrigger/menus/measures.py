"""Masses and distances of massless objects: in floats, or with the Global Trigger's integer tables.

The Global Trigger looks up the differences of two objects' eta and phi codes. If one of them is a muon, the other's
codes go to the muons' grid, which is four times as fine. docs/cms-menus.md gives the tables.
"""

import math
from collections.abc import Callable
from functools import cache
from itertools import combinations

import numpy as np

from qtrigger.events.hardware import has_scale, scale_of
from qtrigger.menus.combinations import looked_up, picked
from qtrigger.menus.quantities import Scope, Tuples

# The decimals of the tables: of angles, of pT, and of cosh and cos without and with a muon.
ANGLE_DECIMALS, PT_DECIMALS, COSINE_DECIMALS = 3, 1, {False: 3, True: 4}
# A root is rounded to this many, so that it equals a limit such as 0.4 if its square equals the limit's.
ROOT_DECIMALS = 9
_MASSES = ("mass", "transverse_mass")


def measured(name: str, rows: Tuples, members: tuple[int, ...]) -> np.ndarray:
    """Of two members of each row, or the mass of three."""
    scope, collections = rows.selections[0].scope, [rows.selections[at].collection for at in members]
    in_hardware = all(each in scope.hardware and has_scale(each, "phi") for each in collections)
    of_pair = _from_tables if in_hardware else _from_floats
    found = sum(of_pair(name, rows, *pair) for pair in combinations(members, 2))
    if name in ("delta_eta", "delta_phi"):
        return np.divide(found, 10**ANGLE_DECIMALS) if in_hardware else np.asarray(found)
    if not in_hardware:
        return np.sqrt(found)
    decimals = 2 * PT_DECIMALS + COSINE_DECIMALS[True] if name in _MASSES else 2 * ANGLE_DECIMALS
    return np.sqrt(found / 10**decimals).round(ROOT_DECIMALS)


def _from_floats(name: str, rows: Tuples, first: int, second: int) -> np.ndarray:
    """Of a mass or delta R, the square."""
    eta = 0 if name in ("delta_phi", "transverse_mass") else rows.field(first, "eta") - rows.field(second, "eta")
    if name == "delta_eta":
        return np.abs(eta)
    phi = rows.field(first, "phi") - rows.field(second, "phi")
    if name in _MASSES:
        return 2 * rows.field(first, "pt") * rows.field(second, "pt") * (np.cosh(eta) - np.cos(phi))
    phi = np.abs((phi + math.pi) % math.tau - math.pi)
    return phi if name == "delta_phi" else np.square(eta) + np.square(phi)


def _from_tables(name: str, rows: Tuples, first: int, second: int) -> np.ndarray:
    """The same, as an integer."""
    scope, collections = rows.selections[0].scope, [rows.selections[at].collection for at in (first, second)]
    with_muon = "muon" in collections
    codes = [_angle_codes(scope, each, with_muon) for each in collections]
    found = looked_up(codes[0], codes[1], rows.indexes[first], rows.indexes[second], *tables(name, with_muon))
    if name in _MASSES:
        found *= 2 * 10 ** (COSINE_DECIMALS[True] - COSINE_DECIMALS[with_muon])
        for member, collection in zip((first, second), collections, strict=True):
            found *= picked(_bin_centres(scope, collection), rows.indexes[member])
    return found


def code_step(collection: str, field: str) -> float:
    return float(scale_of(collection, field).steps[0])


def _rounded(values: np.ndarray, decimals: int) -> np.ndarray:
    """As integers, with halves away from zero."""
    scaled = np.abs(values) * 10**decimals
    return np.copysign(np.floor(scaled) + (scaled % 1 >= 0.5), values)


def _bin_centres(scope: Scope, collection: str) -> np.ndarray:
    if (key := (collection, "pt", "centres")) not in scope.arrays:
        step, scale = code_step(collection, "pt"), 10**PT_DECIMALS
        scope.arrays[key] = np.rint(scope.field(collection, "pt") / step) * (step * scale) + math.ceil(step * scale / 2)
    return scope.arrays[key]


def _angle_codes(scope: Scope, collection: str, with_muon: bool) -> np.ndarray:
    """Indexed (object, eta or phi). A field that no cut needs was not read, and stays 0."""
    if (key := (collection, "angles", with_muon)) not in scope.arrays:
        if with_muon and collection != "muon":
            codes = 4 * _angle_codes(scope, collection, False) + 2
        else:
            codes = np.zeros((len(scope.field(collection, "pt")), 2), np.int32)
            for at, name in enumerate(("eta", "phi")):
                if name in scope.lists[collection].fields and has_scale(collection, name):
                    codes[:, at] = np.rint(scope.field(collection, name) * (1 / code_step(collection, name)))
        scope.arrays[key] = codes
    return scope.arrays[key]


@cache
def tables(name: str, with_muon: bool) -> tuple[np.ndarray, np.ndarray]:
    """By the difference of the eta codes, and by that of the phi codes. A pair's integer is the sum of the two."""
    eta_step, phi_step = (code_step("muon" if with_muon else "jet", field) for field in ("eta", "phi"))
    turn = round(math.tau / phi_step)
    apart = np.arange(2 * turn) % turn
    eta, phi = np.arange(1024 if with_muon else 256) * eta_step, np.minimum(apart, turn - apart) * phi_step
    if name in _MASSES:
        by_eta: Callable[[np.ndarray], np.ndarray] = np.cosh if name == "mass" else np.ones_like
        return _rounded(by_eta(eta), COSINE_DECIMALS[with_muon]), -_rounded(np.cos(phi), COSINE_DECIMALS[with_muon])
    eta, phi = _rounded(eta, ANGLE_DECIMALS), _rounded(phi, ANGLE_DECIMALS)
    return {"delta_eta": (eta, 0 * phi), "delta_phi": (0 * eta, phi), "delta_r": (eta**2, phi**2)}[name]
