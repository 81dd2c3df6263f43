"""The 19 object slots of an event, as in the ADC2021 data set."""

SLOT_COUNT = 19
FIELDS = ("pt", "eta", "phi")
FEATURE_COUNT = SLOT_COUNT * len(FIELDS)

# Within a kind, objects are in order of falling pT, and absent ones are all zero.
KINDS = {"met": range(0, 1), "electron": range(1, 5), "muon": range(5, 9), "jet": range(9, 19)}
SLOT_KINDS = tuple(kind for kind, slots in KINDS.items() for _ in slots)
LEPTON_SLOTS = range(KINDS["electron"].start, KINDS["muon"].stop)

SLOT_NAMES = tuple(
    kind if len(slots) == 1 else f"{kind}{rank + 1}" for kind, slots in KINDS.items() for rank in range(len(slots))
)
FEATURE_NAMES = tuple(f"{slot}_{field}" for slot in SLOT_NAMES for field in FIELDS)
