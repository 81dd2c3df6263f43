"""Between a build report's fields and its JSON. docs/formats.md describes the keys.

The fields hold each build's figures as they were measured. The JSON lists every trigger of the folder under `models`,
with the threshold that it has now, and keeps the figures of a cut that is no longer in use apart, under `as_built`.
"""

import copy
from typing import Any

Json = dict[str, Any]
_WITHOUT_CUT = ("auc", "roc")


def folded(fields: Json) -> Json:
    """The JSON, from the dumped fields. Those of the `earlier` builds are folded already."""
    report = {key: value for key, value in fields.items() if key != "earlier"}
    for name, model in report["models"].items():
        _show_current_cut(name, model, _responses(report))
    for build in fields.get("earlier") or ():
        shared = {key: value for key, value in build.items() if key != "models"}
        report["models"] |= {name: model | {"built_with": shared} for name, model in build["models"].items()}
    return report


def _show_current_cut(name: str, model: Json, responses: Json) -> None:
    built = model["threshold"]
    current = next((cut for cut in model.get("working_points", [built]) if cut["port"] == 0), None)
    if current == built:
        return
    model["threshold"], model["as_built"] = current, {"threshold": built}
    if current and current["threshold"] == built["threshold"]:
        return
    model["as_built"] |= {key: model[key] for key in ("test", "fixed", "float", "blind_spots")}
    model["test"] = model["blind_spots"] = None
    for arithmetic in ("fixed", "float"):
        found = model[arithmetic]
        signals = {signal: {key: each[key] for key in _WITHOUT_CUT} for signal, each in found["signals"].items()}
        model[arithmetic] = {"signals": signals, "mean_auc": found["mean_auc"]}
    if name in responses:
        model["as_built"]["smearing"] = responses.pop(name)


def unfolded(stored: Json) -> Json:
    """The fields, from the JSON. Those of the `earlier` builds are left folded."""
    report, earlier = copy.deepcopy(stored), list[Json]()
    for name, model in list(report["models"].items()):
        if shared := model.pop("built_with", None):
            build = next((each for each in earlier if each | {"models": {}} == shared | {"models": {}}), None)
            if build is None:
                earlier.append(build := shared | {"models": {}})
            build["models"][name] = report["models"].pop(name)
        else:
            model |= model.pop("as_built", {})
            if "smearing" in model:
                _responses(report)[name] = model.pop("smearing")
    return report | {"earlier": earlier}


def _responses(report: Json) -> Json:
    """Each trigger's response to smearing, which is judged at its cut."""
    return report["robustness"]["smearing"]["triggers"] if report.get("robustness") else {}
