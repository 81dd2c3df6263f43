"""Masses and distances of massless objects: in floats, or with the Global Trigger's integer tables.

The Global Trigger looks up the differences of two objects' eta and phi codes. If one of them is a muon, the other's
codes go to the muons' grid, which is four times as fine. docs/cms-menus.md gives the tables.
"""

import math
from collections.abc import Callable
from functools import cache, reduce
from itertools import combinations

import numpy as np

from qtrigger.events.hardware import has_scale, scale_of
from qtrigger.menus.combinations import add_looked_up, rounded_roots
from qtrigger.menus.quantities import Scope, Tuples

# The decimals of the tables: of angles, of pT, and of cosh and cos without and with a muon.
ANGLE_DECIMALS, PT_DECIMALS, COSINE_DECIMALS = 3, 1, {False: 3, True: 4}
# A root is rounded to this many, so that it equals a limit such as 0.4 if its square equals the limit's.
ROOT_DECIMALS = 9
_MASSES = ("mass", "transverse_mass")


def measured(name: str, rows: Tuples, members: tuple[int, ...]) -> np.ndarray:
    """Of two members of each row, or the mass of three."""
    scope, collections = rows.selections[0].scope, [rows.selections[at].collection for at in members]
    pairs, is_root = list(combinations(members, 2)), name not in ("delta_eta", "delta_phi")
    if not all(each in scope.hardware and has_scale(each, "phi") for each in collections):
        found = reduce(np.add, (_from_floats(name, rows, *pair) for pair in pairs))
        return np.sqrt(found) if is_root else found
    found = np.zeros(len(rows))
    for pair in pairs:
        both = [rows.selections[at].collection for at in pair]
        codes, indexes = (
            tuple(_codes(scope, each, "muon" in both) for each in both),
            tuple(rows.indexes[at] for at in pair),
        )
        add_looked_up(found, codes, indexes, *tables(name, "muon" in both), name in _MASSES)
    if not is_root:
        return found / 10**ANGLE_DECIMALS
    decimals = 2 * PT_DECIMALS + COSINE_DECIMALS[True] if name in _MASSES else 2 * ANGLE_DECIMALS
    return rounded_roots(found, 10.0**decimals, 10.0**ROOT_DECIMALS)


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


def code_step(collection: str, field: str) -> float:
    return float(scale_of(collection, field).steps[0])


def _rounded(values: np.ndarray, decimals: int) -> np.ndarray:
    """As integers, with halves away from zero."""
    scaled = np.abs(values) * 10**decimals
    return np.copysign(np.floor(scaled) + (scaled % 1 >= 0.5), values)


def _codes(scope: Scope, collection: str, with_muon: bool) -> np.ndarray:
    """For each object its eta and phi codes, and the centre of its pT bin. An angle that was not read stays 0."""
    to_muon_grid = with_muon and collection != "muon"
    if (key := (collection, "codes", to_muon_grid)) in scope.arrays:
        return scope.arrays[key]
    if to_muon_grid:
        codes = _codes(scope, collection, False).copy()
        for at in range(2):
            codes[:, at] = 4 * codes[:, at] + 2
    else:
        codes = np.zeros((len(scope.field(collection, "pt")), 3), np.int32)
        for at, name in enumerate(("eta", "phi", "pt")):
            if name in scope.lists[collection].fields and has_scale(collection, name):
                codes[:, at] = np.rint(scope.field(collection, name) * (1 / code_step(collection, name)))
        step = round(code_step(collection, "pt") * 10**PT_DECIMALS)
        codes[:, 2] = codes[:, 2] * step + math.ceil(step / 2)
    scope.arrays[key] = codes
    return codes


@cache
def tables(name: str, with_muon: bool) -> tuple[np.ndarray, np.ndarray]:
    """By the difference of the eta codes, and by that of the phi codes. A pair's integer is the sum of the two."""
    eta_step, phi_step = (code_step("muon" if with_muon else "jet", field) for field in ("eta", "phi"))
    turn = round(math.tau / phi_step)
    apart = np.arange(2 * turn) % turn
    eta, phi = np.arange(1024 if with_muon else 256) * eta_step, np.minimum(apart, turn - apart) * phi_step
    if name in _MASSES:
        by_eta: Callable[[np.ndarray], np.ndarray] = np.cosh if name == "mass" else np.ones_like
        # All masses come to the same decimals, so that those of three objects add up.
        decimals = COSINE_DECIMALS[with_muon]
        factor = 2 * 10 ** (COSINE_DECIMALS[True] - decimals)
        return factor * _rounded(by_eta(eta), decimals), -factor * _rounded(np.cos(phi), decimals)
    eta, phi = _rounded(eta, ANGLE_DECIMALS), _rounded(phi, ANGLE_DECIMALS)
    return {"delta_eta": (eta, 0 * phi), "delta_phi": (0 * eta, phi), "delta_r": (eta**2, phi**2)}[name]
