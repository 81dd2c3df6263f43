"""The tables in the text reports of AMD's tools, as rows whose cells are found by their columns' names."""

import re

Row = dict[str, str]

_BORDER = r"^ *\+-[-+]*\+ *\n"
_LINES = r"(?:^ *\|.*\| *\n)+"


def boxed_tables(text: str) -> list[list[Row]]:
    """The tables drawn with + and |. A column's name joins all the headings above it, as in `Latency (cycles) max`."""
    tables = []
    for header, body in re.findall(rf"{_BORDER}({_LINES})((?:{_BORDER}{_LINES})+){_BORDER}", text, re.MULTILINE):
        names = _column_names(header.splitlines())
        rows = (_cells(line) for line in body.splitlines() if line.lstrip().startswith("|"))
        tables.append([dict(zip(names, cells, strict=True)) for cells in rows if len(cells) == len(names)])
    return tables


def spaced_row(text: str) -> Row:
    """The first row of the first table whose columns are underlined with dashes and set apart by spaces."""
    found = re.search(r"^(.*\S.*)\n *-+(?: +-+)+ *\n(.*)\n", text, re.MULTILINE)
    if not found:
        raise ValueError("a table is missing")
    names, cells = (re.split(r" {2,}", line.strip()) for line in found.groups())
    return dict(zip(names, cells, strict=True))


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip()[1:-1].split("|")]


def _column_names(header: list[str]) -> list[str]:
    finest = max(header, key=lambda line: line.count("|"))
    bars = [at for at, character in enumerate(finest) if character == "|"][:-1]

    def headings(line: str) -> list[str]:
        cells = _cells(line)
        return cells if len(cells) == len(bars) else [cells[line.count("|", 0, bar + 1) - 1] for bar in bars]

    return [" ".join(" ".join(column).split()) for column in zip(*map(headings, header), strict=True)]
