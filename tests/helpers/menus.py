"""Small random menus and their best setting by trying every one, and events for testing cuts."""

import gzip
import itertools

import numpy as np

from qtrigger.calibration.tuning import Choices, TuningEvents


def small_menu(seed):
    random = np.random.default_rng(seed)
    seeds, cuts = 3 + seed % 2, 7

    def sample(events, shifts):
        levels = random.exponential(size=(events, 1)) * 0.6 + random.exponential(size=(events, seeds)) * shifts - 1
        return TuningEvents(np.clip(1.3 * levels, 0, cuts).astype(np.uint16), random.uniform(0.5, 1.5, events) / events)

    background, signal = sample(1500, 1.0), sample(400, random.uniform(1, 4, seeds))
    own = [np.array([background.weights[each > cut].sum() for cut in range(cuts)]) for each in background.levels.T]
    choices = [
        Choices(
            each,
            np.array([1, 0.25, 0] if at == 0 else [1.0]),
            *np.where(random.random(2) < 0.4, random.uniform(0.01, 0.05, 2), np.inf),
        )
        for at, each in enumerate(own)
    ]
    return choices, background, signal, random.uniform(0.04, 0.2)


def judged(choices, background, signal, budget, cuts, probabilities):
    """The signal efficiency, or -1 if a limit is broken."""
    missed, weights = 1 - (background.levels > cuts) * probabilities, background.weights
    for at, seed in enumerate(choices):
        own = weights * (1 - missed[:, at])
        if own.sum() > seed.limit or own @ np.delete(missed, at, axis=1).prod(axis=1) > seed.pure_limit:
            return -1
    return (
        -1
        if weights @ (1 - missed.prod(axis=1)) > budget
        else signal.weights @ (1 - (1 - (signal.levels > cuts) * probabilities).prod(axis=1))
    )


def exhaustive(choices, *rest):
    options = [itertools.product(range(len(seed.efficiencies)), seed.probabilities) for seed in choices]
    return max(judged(choices, *rest, *np.transpose(setting)) for setting in itertools.product(*options))


def loose_objects(seed, events=400):
    """Events as dictionaries of lists of objects, in no order, with absent ones among them."""
    random = np.random.default_rng(seed)

    def one():
        pt = float(np.ceil(random.exponential(30))) * (random.random() > 0.1)
        flags = {"charge": int(random.choice([-1, 0, 1], p=[0.45, 0.1, 0.45])), "quality": int(random.integers(16))}
        return {"pt": pt, "eta": random.uniform(-3, 3), "phi": random.uniform(-np.pi, np.pi)} | flags

    means = {"jet": 6, "muon": 2.5, "electron": 2, "tau": 1.5}
    return [
        {name: [one() for _ in range(random.poisson(mean))] for name, mean in means.items()}
        | {"met": [one()], "ht": [one()]}
        for _ in range(events)
    ]


def scope_of(events):
    from qtrigger.events.collections import ObjectLists
    from qtrigger.menus.quantities import Scope

    def lists(name):
        objects = [each for event in events for each in event[name]]
        fields = {field: np.array([each[field] for each in objects]) for field in objects[0]}
        return ObjectLists(np.array([len(event[name]) for event in events]), fields)

    return Scope(len(events), {name: lists(name) for name in events[0]})


def vectors_as_folders(path, seeds, repeats=1):
    """Run 3 test vectors as the records of CMS's Parquet folders. `seeds` gives the bit of each stored seed."""
    import awkward

    with gzip.open(path, "rt") as file:
        rows = [line.split() for line in file if line.strip()]
    words = np.array([[int(word, 16) for word in row[:51]] for row in rows], np.uint64)
    bits = [int(row[58], 16) for row in rows]
    order = np.tile(np.arange(len(rows)), repeats)

    def field(columns, low, width, signed=False):
        codes = (words[:, columns] >> np.uint64(low) & np.uint64((1 << width) - 1)).astype(np.int16)
        return codes - (codes >> width - 1 << width) if signed else codes

    def objects(prefix, fields):
        there = fields["IEt"] > 0
        lists = {prefix + name: awkward.unflatten(each[there], there.sum(axis=1)) for name, each in fields.items()}
        return awkward.Array(lists)[order]

    def calorimeter(first, width, last):
        at = slice(first, first + 12)
        angles = {"IEta": field(at, width, 8, True), "IPhi": field(at, width + 8, 8)}
        return {"IEt": field(at, 0, width), last: field(at, width + 16, 2)} | angles

    at = slice(1, 9)
    muons = {"IEt": field(at, 10, 9), "IEtaAtVtx": field(at, 23, 9, True), "IPhiAtVtx": field(at, 0, 10)}
    muons |= {"Qual": field(at, 19, 4), "Chg": (1 - 2 * field(at, 34, 1)) * field(at, 35, 1)}
    muons |= {"IEtUnconstrained": field(at, 53, 8), "TfMuonIdx": field(at, 36, 7)}
    found = {"muons": objects("muon", muons), "jets": objects("jet", calorimeter(33, 11, "HwQual"))}
    found |= {"egammas": objects("eg", calorimeter(9, 9, "Iso")), "taus": objects("tau", calorimeter(21, 9, "Iso"))}
    for column, name in enumerate(("ET", "HT", "MET", "MHT", "FET", "FHT"), 45):
        angle = {"phi": field(column, 12, 8)} if column > 46 else {}
        found[name] = awkward.Array({"Et": field(column, 0, 12)} | angle)[order]
    stored = {name: np.array([each >> bit & 1 for each in bits], bool)[order] for name, bit in seeds.items()}
    return found | {"seeds": awkward.Array(stored)}
