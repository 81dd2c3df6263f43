"""A run's figures as tables, a plot and a page."""

import numpy as np

from qtrigger.report.drawing import finished, panels, plain
from qtrigger.report.parts import Plot, Table, percent
from qtrigger.report.study_files import Report, render_page

_PLOTTED_EVENTS, _BARRED_EVENTS = 2000, 200
_COLOURS = {"unmitigated": "C1", "device": "C0", "firmware": "black"}


def run_title(report: Report) -> str:
    what = f"The Gram matrix of {report['trigger']}" if report["gram"] else report["trigger"]
    return f"{what} on {report['backend']}, {report['shots']:,} shots" + " (synthetic events)" * report["synthetic"]


def run_tables(report: Report) -> list[Table]:
    tables = [_jobs_table(report), *[_circuit_table(report)] * bool(report["circuits"])]
    if "errors" in report:
        rows = [[kind, *(f"{value:.3g}" for value in each.values())] for kind, each in report["errors"].items()]
        note = (
            f"Shot noise alone gives an rms of {report['shot_noise']:.3g}. The 95% intervals hold the ideal score for "
            f"{percent(report['coverage'])}; they leave out the errors of gates."
        )
        tables.append(Table("Scores less the ideal ones", ["Score", "Bias", "rms", "Largest"], rows, note))
    if aucs := report.get("auc"):
        rows = [[name, *(f"{value:.4f}" for value in each.values())] for name, each in aucs.items()]
        tables.append(Table("AUC, among the selected events", ["Signal", *next(iter(aucs.values()))], rows))
    if "cut" in report:
        tables += [_cut_table(report), _shots_table(report)]
    return tables


def _jobs_table(report: Report) -> Table:
    row = [
        f"{report['scored']:,} of {report['selected']:,}",
        ", ".join(f"{count:,} {state}" for state, count in report["jobs"].items()),
    ]
    note = " ".join(f"Job {number} failed: {reason}" for number, reason in list(report["failures"].items())[:5])
    return Table(run_title(report), ["Pairs scored" if report["gram"] else "Events scored", "Jobs"], [row], note)


def _circuit_table(report: Report) -> Table:
    rows = [
        [
            *(f"{each[key]:,}" for key in ("measurement", "qubits", "depth", "two_qubit_gates")),
            " ".join(map(str, each["read"])),
        ]
        for each in report["circuits"]
    ]
    note = f"Circuits for each score: {report['circuits_per_score']:,}."
    return Table("Circuits, as sent", ["Measurement", "Qubits", "Depth", "Two-qubit gates", "Qubits read"], rows, note)


def _cut_table(report: Report) -> Table:
    cut = report["cut"]
    rows = [
        [kind, *(f"{each[key]:,}" for key in ("fired", "lost", "gained")), f"{each['agreement']:.2%}"]
        for kind, each in cut["scores"].items()
    ]
    title = f"At the threshold of {report['threshold']:.4g}, against the {cut['reference']} scores"
    return Table(
        title,
        ["Score", "Fired", "Lost", "Gained", "Agreement"],
        rows,
        f"Intervals that hold the threshold: {cut['undecided']:,}.",
    )


def _shots_table(report: Report) -> Table:
    aims = {"margins": "an event {} from the threshold", "events": "{} of these events"}
    rows = [
        [
            aim.format(percent(each["share"])),
            f"{each['distance']:.3g}",
            f"{each['shots']:,}" if each["shots"] else "no number",
        ]
        for key, aim in aims.items()
        for each in report["shots_needed"][key]
    ]
    note = "For a 95% interval that reaches no further than the distance. More shots do not reduce the bias."
    return Table("Shots that this threshold needs", ["To place", "Distance", "Shots a circuit"], rows, note)


def run_plot(report: Report, columns: dict[str, np.ndarray]) -> Plot:
    figure, (scatter, errors, spread) = panels(3)
    done = np.flatnonzero(~np.isnan(columns["device"]))
    # Evenly by rank, so that the plot has both ends of the scores.
    ranked = done[np.argsort(columns["ideal"][done])]
    rows, barred = (
        ranked[np.linspace(0, len(done) - 1, min(len(done), most)).astype(int)]
        for most in (_PLOTTED_EVENTS, _BARRED_EVENTS)
    )
    ideal, what = columns["ideal"], "kernel" if report["gram"] else "score"
    for kind in (kind for kind in _COLOURS if kind in report.get("errors", ())):
        style = {"color": _COLOURS[kind], "markersize": 1.5 if kind == "firmware" else 4, "alpha": 0.7}
        scatter.plot(ideal[rows], columns[kind][rows], ".", label=kind, **style)
        errors.plot(ideal[rows], (columns[kind] - ideal)[rows], ".", **style)
    reach = [(columns[end] - ideal)[barred] for end in ("low", "high")]
    errors.vlines(ideal[barred], *reach, color="C0", alpha=0.25, linewidth=1, label="95% interval")
    errors.axhline(0, color="grey", linewidth=0.8)
    edges = np.histogram_bin_edges(np.concatenate([columns["device"][done], ideal[done]]), 30)
    for number, name in enumerate(report["samples"]):
        own = done[columns["sample"][done] == number] if "sample" in columns else done
        for kind, line in (("device", "-"), ("ideal", ":")):
            counts = np.histogram(columns[kind][own], edges)[0]
            spread.stairs(counts, edges, color=f"C{number + 2}", linestyle=line, label=plain(f"{name}, {kind}"))
    if report["threshold"] is not None:
        for line in (scatter.axhline, scatter.axvline, spread.axvline):
            line(report["threshold"], color="grey", linestyle="--", linewidth=0.8, label="threshold")
    scatter.set(xlabel=f"ideal {what}", ylabel=what)
    errors.set(xlabel=f"ideal {what}", ylabel=f"{what} less ideal")
    spread.set(xlabel=what, ylabel="pairs" if report["gram"] else "events", yscale="log" if len(done) else "linear")
    return finished(
        figure, run_title(report), f"At most {_PLOTTED_EVENTS:,} points and {_BARRED_EVENTS} intervals are drawn."
    )


def run_page(report: Report, plot: Plot) -> bytes:
    lead = "; ".join(f"{name}: {files}" for name, files in report["samples"].items())
    return render_page("qtrigger: scores on a quantum device", lead, {"Plots": [plot], "Figures": run_tables(report)})
