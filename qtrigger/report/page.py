"""One self-contained HTML page of tables and plots."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any

import jinja2
from matplotlib.figure import Figure

from qtrigger.report.tables import Table


@dataclass(frozen=True)
class Plot:
    title: str
    png: bytes
    note: str = ""

    @staticmethod
    def of(title: str, figure: Figure, note: str = "") -> "Plot":
        figure.suptitle(plain(title), fontsize=11)
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=110, metadata={"Software": None})
        return Plot(title, image.getvalue(), note)

    @property
    def encoded(self) -> str:
        return base64.b64encode(self.png).decode()


def plain(text: str) -> str:
    """A user's text as a label: Matplotlib reads $ as mathematics, and hides a label that starts with _."""
    return (" " * text.startswith("_") + text).replace("$", r"\$")


def panels(count: int, columns: int = 3, **shared: Any) -> tuple[Figure, list[Any]]:
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(min(4.6 * columns, 12.5) + 0.5, 3.1 * rows + 0.5), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for each in axes:
        each.grid(alpha=0.25)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def add_legend(figure: Figure) -> None:
    """One legend below the panels, with each label once."""
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(),
        entries,
        loc="outside lower center",
        ncols=min(len(entries), 3 + 3 * (figure.get_figwidth() > 9)),
        frameon=False,
        fontsize=9,
    )


def render_page(title: str, lead: str, sections: dict[str, Sequence[Table | Plot]]) -> bytes:
    template = (resources.files(__package__) / "page.html.jinja").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    shown = {heading: parts for heading, parts in sections.items() if parts}
    return environment.from_string(template).render(title=title, lead=lead, sections=shown).encode()
