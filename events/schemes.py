"""The names under which files keep their objects: CMS's Level-1 formats, NanoAOD and Delphes, or a user's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.numerals import simplified
from qtrigger.events.codes import SOFTEST_PT
from qtrigger.events.collections import Collections, Contents, ObjectLists, ReadCollections
from qtrigger.events.columns import Column, Columns, Lists, listed
from qtrigger.events.layout import FIELDS, KINDS, NANOAOD_FLOORS, NANOAOD_PREFIXES, Floors, floors_of
from qtrigger.events.reading import Branches

# The numbers of CMS's energy sums and counts in NanoAOD.
_SUM_TYPES = {"sum_et": 0, "ht": 1, "met": 2, "mht": 3, "met_hf": 8, "ecal_et": 16, "mht_hf": 20}
_COUNT_TYPES = {"min_bias_plus0": 11, "min_bias_minus0": 12, "min_bias_plus1": 13, "min_bias_minus1": 14}
_COUNT_TYPES["tower_count"] = 21
_WITH_PHI = ("met", "mht", "met_hf", "mht_hf")
_NANOAOD_FIELDS = {"isolation": "hwIso", "quality": "hwQual", "index": "tfMuonIndex", "impact_parameter": "hwDXY"}
_OFFLINE_MET = ("MET", "PFMET", "PuppiMET", "MissingET")
_FOLDERS = {"electron": "egammas.eg", "tau": "taus.tau", "jet": "jets.jet", "muon": "muons.muon"}
_SUM_FOLDERS = {"sum_et": "ET", "ht": "HT", "met": "MET", "mht": "MHT", "met_hf": "FET", "mht_hf": "FHT"}
_PROBED_EVENTS = 1000


@dataclass(frozen=True)
class Branch:
    """The columns of one field. `decode` gives its values from theirs."""

    columns: tuple[str, ...]
    decode: Callable[..., np.ndarray] = np.asarray


@dataclass(frozen=True)
class Group:
    """The branches of one collection. Any other column that starts with its `prefix` is one of its fields too."""

    branches: dict[str, Branch]
    prefix: str | None = None
    where: dict[str, float] = field(default_factory=dict)
    is_sum: bool = False
    is_hardware: bool = False


@dataclass(frozen=True, kw_only=True)
class ColumnContents(Contents):
    """With `any_prefix`, other collections are found by their columns' names, as Tau_pt gives tau."""

    table: Columns
    groups: dict[str, Group]
    level1: bool = False
    any_prefix: bool = True

    def has(self, collection: str, field: str = "pt") -> bool:
        return self._branch(collection, field) is not None

    def is_sum(self, collection: str) -> bool:
        return bool((group := self._group(collection)) and group.is_sum)

    def is_hardware(self, collection: str) -> bool:
        return bool((group := self._group(collection)) and group.is_hardware)

    @property
    def mapping(self) -> dict[str, str]:
        def described(group: Group) -> str:
            main = (group.branches[field] for field in (*FIELDS, "value") if field in group.branches)
            conditions = (f"where {name} = {value:g}" for name, value in group.where.items())
            return ", ".join([*(branch.columns[0] for branch in main), *conditions])

        return {name: described(group) for name, group in self.groups.items()}

    @cached_property
    def _found(self) -> dict[str, Group | None]:
        return dict(self.groups)

    def _group(self, name: str) -> Group | None:
        if name not in self._found:
            # An offline tau is no stand-in for a Level-1 one.
            allowed = self.any_prefix and not (self.level1 and name in (*NANOAOD_PREFIXES, *_SUM_TYPES))
            self._found[name] = (_prefixed(self.table, name, f"{name}s") or self._scalar(name)) if allowed else None
        return self._found[name]

    def _scalar(self, name: str) -> Group | None:
        column = self.table.find(name)
        return _scalar_group(column) if column else None

    def _branch(self, collection: str, field: str) -> Branch | None:
        if not (group := self._group(collection)) or field in group.branches:
            return group.branches[field] if group else None
        if field in (*FIELDS, "value"):
            return None
        if group.prefix is None:
            column = self.table.find(field)
        else:
            whole = field if simplified(field).startswith(simplified(group.prefix)) else f"{group.prefix}_{field}"
            column = self.table.find(whole)
        return Branch((column,)) if column else None

    def _reader(self, wanted: dict[str, list[str]]) -> ReadCollections:
        groups = {name: group for name in wanted if (group := self._group(name))}
        branches = {
            name: {field: branch for field in wanted[name] if (branch := self._branch(name, field))} for name in groups
        }
        needed = {
            name: list(dict.fromkeys([*(c for each in branches[name].values() for c in each.columns), *group.where]))
            for name, group in groups.items()
        }
        names = list(dict.fromkeys(column for columns in needed.values() for column in columns))
        reader = self.table.select(names) if names else None

        def read(start: int, stop: int) -> Collections:
            found = dict(zip(names, map(_as_lists, reader.read(start, stop)), strict=True)) if reader else {}
            return {
                name: self._objects(group, branches[name], {column: found[column] for column in needed[name]})
                for name, group in groups.items()
            }

        return read

    def _objects(self, group: Group, branches: dict[str, Branch], columns: dict[str, Lists]) -> ObjectLists:
        counts = next(iter(columns.values())).counts
        if any(each.counts is not counts and not np.array_equal(each.counts, counts) for each in columns.values()):
            raise InputError(f"{self.origin}: {listed(columns)} do not have the same length in each event.")
        fields = {name: each.decode(*(columns[c].values for c in each.columns)) for name, each in branches.items()}
        lists = ObjectLists(counts, fields)
        conditions = [columns[name].values == value for name, value in group.where.items()]
        # Only hardware integers keep their empty slots, since a trigger sees those too. A sum of 0 still has its phi.
        conditions += [] if self.on_grid or group.is_sum or "pt" not in fields else [fields["pt"] != 0]
        lists = lists.where(np.all(conditions, axis=0)) if conditions else lists
        return _one_each(lists) if group.is_sum else lists


def _as_lists(column: Column) -> Lists:
    return column if isinstance(column, Lists) else Lists(np.ones(len(column), np.int64), column)


def _one_each(lists: ObjectLists) -> ObjectLists:
    """The highest entry of each event, or zeros if it has none. An impossible one wins, so that it is noticed."""
    if (lists.counts == 1).all():
        return lists
    first = next(iter(lists.fields.values()))
    rows = ObjectLists(lists.counts, {"pt": np.where(first >= 0, first, np.inf)}).hardest(1)[:, 0]
    padded = {name: np.append(values, np.zeros(1, values.dtype))[rows] for name, values in lists.fields.items()}
    return ObjectLists(np.ones(len(rows), np.int64), padded)


def _scalar_group(column: str, where: dict[str, float] | None = None) -> Group:
    """One number an event, which a layout may take as an energy or as a count."""
    return Group(dict.fromkeys(("pt", "value"), Branch((column,))), column, where or {}, is_sum=True)


def _is_sum(table: Columns, name: str, columns: Mapping[str, str | None]) -> bool:
    """A collection with no eta is a sum if it has a sum's name, or if its pT is not a list."""
    if columns.get("eta"):
        return False
    return name in (*_SUM_TYPES, *_OFFLINE_MET) or not table.holds_lists(str(columns["pt"]))


def _prefixed(table: Columns, *prefixes: str) -> Group | None:
    """The first of them that has a pT."""
    for prefix in prefixes:
        found = {field: table.find(f"{prefix}_{field}") for field in FIELDS}
        if prefix in _OFFLINE_MET:
            found |= {"pt": found["pt"] or table.find(f"{prefix}_MET"), "eta": None}
        if found["pt"]:
            branches = {field: Branch((column,)) for field, column in found.items() if column}
            return Group(branches, prefix, is_sum=_is_sum(table, prefix, found))
    return None


def mapped_contents(table: Columns, branches: Branches, unit: str | None) -> ColumnContents:
    groups = {}
    floors: Floors = {}
    for name, each in branches.collections.items():
        columns = {field: table.require(column) for field, column in each.columns.items()}
        columns = {field: column for field, column in columns.items() if (name, field) != ("met", "eta")}
        where = {table.require(column): value for column, value in each.where.items()}
        if "value" in columns:
            groups[name] = _scalar_group(columns["value"], where)
        else:
            fields = {field: Branch((column,)) for field, column in columns.items()}
            groups[name] = Group(fields, None, where, is_sum=_is_sum(table, name, columns))
            floors |= {name: least} if (least := floors_of(NANOAOD_FLOORS, columns["pt"])) else {}
    return ColumnContents(
        origin=table.origin,
        unit=unit or branches.unit,
        floors=floors if floors and nanoaod_floors(table) else None,
        hardware_order=branches.level1,
        table=table,
        groups=groups,
        level1=branches.level1,
        any_prefix=False,
    )


def offline_contents(table: Columns, unit: str | None) -> ColumnContents:
    """Those of the usual collections that it has under the names of NanoAOD or Delphes, which may be none."""
    found = {"met": _prefixed(table, *_OFFLINE_MET)}
    found |= {name: _prefixed(table, name, f"{name}s") for name in NANOAOD_PREFIXES}
    groups = {name: group for name, group in found.items() if group}
    return ColumnContents(origin=table.origin, unit=unit, table=table, groups=groups)


def level1_contents(table: Columns, unit: str | None) -> ColumnContents | None:
    """If the file is in one of CMS's formats of Level-1 objects."""
    if table.find("L1EtSum_pt") and all(table.find(f"{NANOAOD_PREFIXES[kind]}_pt") for kind in KINDS if kind != "met"):
        floors, groups, on_grid = nanoaod_floors(table), _nanoaod_groups(table), False
    elif groups := _vector_groups(table) or _folder_groups(table):
        floors, on_grid, unit = NANOAOD_FLOORS if table.reduced else None, True, "GeV"
    else:
        return None
    marks = {"on_grid": on_grid, "hardware_order": True, "level1": True}
    return ColumnContents(origin=table.origin, unit=unit, floors=floors, table=table, groups=groups, **marks)


def _decoded(collection: str, field: str, column: str) -> Branch:
    from qtrigger.events.hardware import values_of

    return Branch((column,), partial(values_of, collection, field))


def _charge(sign: np.ndarray, valid: np.ndarray) -> np.ndarray:
    return (1.0 - 2.0 * sign) * valid


def _vector_groups(table: Columns) -> dict[str, Group]:
    """Test vectors call their columns of codes hardware.COLLECTION.FIELD."""
    found: dict[str, dict[str, Branch]] = {}
    for column in (column for column in table.names if column.startswith("hardware.")):
        _, name, field = column.split(".")
        found.setdefault(name, {})[field] = _decoded(name, field, column)
    if found:
        found["muon"]["charge"] = Branch(("hardware.muon.charge_sign", "hardware.muon.charge_valid"), _charge)
    return {
        name: Group(each, name, is_sum=name not in NANOAOD_PREFIXES, is_hardware=True) for name, each in found.items()
    }


def _folder_groups(table: Columns) -> dict[str, Group]:
    def group(name: str, prefix: str, columns: dict[str, str], others: dict[str, Branch] | None = None) -> Group:
        branches = {field: _decoded(name, field, prefix + column) for field, column in columns.items()} | (others or {})
        there = {field: branch for field, branch in branches.items() if branch.columns[0] in table.names}
        return Group(there, prefix, is_sum=name not in _FOLDERS, is_hardware=True)

    if not any(f"{prefix}IEt" in table.names for prefix in _FOLDERS.values()):
        return {}
    usual, charge = {"pt": "IEt", "eta": "IEta", "phi": "IPhi"}, ("muons.muonChg",)
    muon = {"pt": "IEt", "eta": "IEtaAtVtx", "phi": "IPhiAtVtx", "raw_phi": "IPhi", "quality": "Qual"}
    muon |= {
        "index": "TfMuonIdx",
        "unconstrained_pt": "IEtUnconstrained",
        "isolation": "Iso",
        "impact_parameter": "Dxy",
    }
    charges = {
        "charge": Branch(charge),
        "charge_sign": Branch(charge, partial(np.greater, 0)),
        "charge_valid": Branch(charge, partial(np.not_equal, 0)),
    }
    groups = {name: group(name, _FOLDERS[name], usual | {"isolation": "Iso"}) for name in ("electron", "tau")}
    groups["muon"] = group("muon", _FOLDERS["muon"], muon, charges)
    groups["jet"] = group("jet", _FOLDERS["jet"], usual, {"displaced": Branch(("jets.jetHwQual",), _lowest_bit)})
    for name, folder in _SUM_FOLDERS.items():
        groups[name] = group(name, f"{folder}.", {"pt": "Et"} | ({"phi": "phi"} if name in _WITH_PHI else {}))
    groups["tower_count"] = group("tower_count", "HT.", {"value": "tower_count"})
    return {name: each for name, each in groups.items() if each.branches}


def _lowest_bit(quality: np.ndarray) -> np.ndarray:
    return quality.astype(np.int64) & 1


def _nanoaod_groups(table: Columns) -> dict[str, Group]:
    def group(prefix: str, wanted: dict[str, Branch], where: dict[str, float], is_sum: bool = False) -> Group:
        found = {field: [table.find(f"{prefix}_{name}") for name in each.columns] for field, each in wanted.items()}
        branches = {
            field: Branch(tuple(filter(None, columns)), wanted[field].decode)
            for field, columns in found.items()
            if all(columns)
        }
        # The neighbouring bunch crossings are stored too.
        crossing = {column: 0.0} if (column := table.find(f"{prefix}_bx")) else {}
        return Group(branches, prefix, crossing | where, is_sum, is_hardware=True)

    usual = {field: Branch((field,)) for field in FIELDS}
    usual |= {field: Branch((column,)) for field, column in _NANOAOD_FIELDS.items()}
    muon = {f"raw_{angle}": usual[angle] for angle in ("eta", "phi")}
    muon |= {angle: Branch((f"{angle}AtVtx",)) for angle in ("eta", "phi") if table.find(f"L1Mu_{angle}AtVtx")}
    muon |= {"charge_sign": Branch(("hwCharge",)), "unconstrained_pt": Branch(("ptUnconstrained",))}
    muon |= {"charge_valid": Branch(("hwChargeValid",)), "charge": Branch(("hwCharge", "hwChargeValid"), _charge)}
    if table.find("L1Mu_hwPt"):
        muon["pt"] = Branch(("pt", "hwPt"), lambda pt, code: np.where(code == 1, np.float32(SOFTEST_PT), pt))
    if table.find("L1Mu_hwPtUnconstrained"):
        muon["unconstrained_pt"] = _decoded("muon", "unconstrained_pt", "hwPtUnconstrained")
    own = {"muon": muon, "jet": {"displaced": Branch(("hwQual",), _lowest_bit)}}
    groups = {name: group(prefix, usual | own.get(name, {}), {}) for name, prefix in NANOAOD_PREFIXES.items()}
    kind = table.require("L1EtSum_etSumType")
    # A file keeps the same types in every event, so one that its first events lack is not there to be read as 0.
    stored = np.unique(_as_lists(table.head(kind, _PROBED_EVENTS)).values)
    for name, number in (_SUM_TYPES | _COUNT_TYPES).items():
        if name in _COUNT_TYPES:
            fields = {"value": Branch(("hwPt",))}
        else:
            fields = {field: usual[field] for field in (("pt", "phi") if name in _WITH_PHI else ("pt",))}
        if number in stored:
            groups[name] = group("L1EtSum", fields, {kind: number}, is_sum=True)
    return {name: each for name, each in groups.items() if each.branches.keys() & {"pt", "value"}}


def nanoaod_floors(table: Columns) -> Floors | None:
    """Central NanoAOD's, unless the file has the full form's columns, or its first events have softer objects."""
    columns = {name: column for name in ("electron", "jet") if (column := table.find(f"{NANOAOD_PREFIXES[name]}_pt"))}
    if table.find("L1Jet_hwPt") or not columns:
        return None
    found = {name: _as_lists(table.head(column, _PROBED_EVENTS)).values for name, column in columns.items()}
    softer = (((pt > 0) & (pt < NANOAOD_FLOORS[name]["pt"])).any() for name, pt in found.items())
    return None if any(softer) else NANOAOD_FLOORS
