"""Reports in the forms of AMD's tools, with figures of our choice."""


def utilisation(top, part, lut=54321, ff=765, dsp=3, luts_available=1_000_000):
    border = "+----------------+------+-------+-----------+\n"
    rows = [("CLB LUTs", lut, luts_available), ("CLB Registers", ff, 2 * luts_available)]
    rows += [("Block RAM Tile", 0, 2000), ("DSPs", dsp, 6000)]
    return (
        f"| Tool Version : Vivado v.2023.2 (lin64)\n| Design       : {top}\n| Device       : {part}\n\n"
        f"{border}|    Site Type   | Used | Fixed | Available |\n{border}"
        + "".join(f"| {site} | {used} | 0 | {available} |\n" for site, used, available in rows)
        + border
    )


def rewritten(report, folder, *replacements):
    """A copy of a real report, with each (old, new) text replaced."""
    text = report.read_text()
    for old, new in replacements:
        assert old in text, old
        text = text.replace(old, new)
    (folder / report.name).write_text(text)
    return folder / report.name
