"""Writes any report: as tables in the terminal, and as JSON, a self-contained page and PNG files."""

import base64
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from importlib import resources
from pathlib import Path
from typing import Any

from qtrigger.core.outputs import rewrite_all, staged_folder
from qtrigger.report.parts import Report, Table


def report_files(kind: type[Report]) -> list[str]:
    """All the files that a report of this kind may write."""
    return [f"{kind.stem}.json", f"{kind.stem}.html", *(f"{kind.stem}-{name}.png" for name in kind.plot_names)]


def report_folder(out: str | Path | None, kind: type[Report], *others: str) -> AbstractContextManager[Path | None]:
    """A staged folder for the report's files and the `others`, or None if no output is asked for."""
    return staged_folder(Path(out), [*report_files(kind), *others]) if out else nullcontext()


def write_report(folder: Path | None, report: Report) -> dict[str, Any]:
    """Gives the contents of the JSON file, which the Python API returns. Without a folder, nothing is written."""
    if folder:
        rewrite_all({folder / file: content for file, content in report_contents(report).items()})
    return report.as_json()


def report_contents(report: Report) -> dict[str, bytes]:
    """By the names of its files."""
    plots = report.plots()
    return {f"{report.stem}-{name}.png": plot.png for name, plot in plots.items()} | {
        f"{report.stem}.html": _page(report.title(), report.lead(), report.sections(plots)),
        f"{report.stem}.json": report.model_dump_json().encode(),
    }


def _page(title: str, lead: str, sections: dict[str, Any]) -> bytes:
    import jinja2

    template = (resources.files(__package__) / "page.html.jinja").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    shown = {heading: parts for heading, parts in sections.items() if parts}
    return environment.from_string(template).render(title=title, lead=lead, sections=shown, base64=base64).encode()


def show_tables(tables: Iterable[Table]) -> None:
    import rich.box
    import rich.table
    from rich.console import Console
    from rich.text import Text

    # A log file has no width, so nothing in it needs folding.
    console = Console(markup=False, highlight=False, emoji=False, width=None if Console().is_terminal else 160)
    for table in tables:
        grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        for heading in table.header:
            grid.add_column(Text(heading), overflow="fold")
        for row in table.rows:
            grid.add_row(*map(Text, row))
        console.print(table.title, style="bold")
        console.print(grid)
        console.print(f"{table.note}\n" if table.note else "", style="dim")
