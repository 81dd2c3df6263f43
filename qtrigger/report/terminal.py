"""Tables in the terminal."""

from collections.abc import Iterable

from rich import box
from rich import table as rich_table
from rich.console import Console
from rich.text import Text

from qtrigger.report.tables import Table


def show_tables(tables: Iterable[Table]) -> None:
    # A log file has no width, so nothing in it needs folding.
    console = Console(markup=False, highlight=False, emoji=False, width=None if Console().is_terminal else 160)
    for table in tables:
        grid = rich_table.Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        for heading in table.header:
            grid.add_column(Text(heading), overflow="fold")
        for row in table.rows:
            grid.add_row(*map(Text, row))
        console.print(table.title, style="bold")
        console.print(grid)
        console.print(f"{table.note}\n" if table.note else "", style="dim")
