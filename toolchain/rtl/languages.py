"""Cells as expressions in Verilog and VHDL. Every wire is a plain string of bits, so both languages mean the same."""

from collections.abc import Callable
from dataclasses import dataclass

from qtrigger.toolchain.rtl.cells import Cell, Opcode


@dataclass(frozen=True)
class Language:
    """How each thing is spelled. The fields of a pattern are filled with wires and numbers."""

    folder: str
    suffix: str
    constant: Callable[[int, int], str]
    joined: Callable[[list[str]], str]
    bits: str
    repeated_bit: str
    product: str
    select: str
    lookup: str
    reductions: dict[Opcode, str]


VERILOG = Language(
    "verilog",
    "v",
    lambda value, width: f"{width}'h{value:x}",
    lambda parts: f"{{{', '.join(parts)}}}",
    "{wire}[{top}:{lowest}]",
    "{{{count}{{{wire}[{top}]}}}}",
    "$signed({0}) * $signed({1})",
    "{key} ? {0} : {1}",
    "{table}[{address}]",
    {Opcode.NOT: "~{}", Opcode.ANY: "|{}", Opcode.ALL: "&{}"},
)
VHDL = Language(
    "vhdl",
    "vhd",
    lambda value, width: f'unsigned\'({width}x"{value:x}")',
    lambda parts: f"unsigned'({' & '.join(parts)})",
    "{wire}({top} downto {lowest})",
    "repeated({wire}({top}), {count})",
    "resize(unsigned(signed({0}) * signed({1})), {width})",
    '{0} when {key} = "1" else {1}',
    "{table}(to_integer({address}))",
    {Opcode.NOT: "not {}", Opcode.ANY: "repeated(or {}, 1)", Opcode.ALL: "repeated(and {}, 1)"},
)


@dataclass(frozen=True)
class ExpressionWriter:
    language: Language
    names: dict[Cell, str]

    def bits(self, cell: Cell, width: int, lowest: int = 0) -> str:
        """`width` bits of the cell from bit `lowest` up. Below bit 0 they are zeros, and above its top its sign."""
        language, stop = self.language, lowest + width
        if cell.low == cell.high:
            return language.constant((cell.low << max(-lowest, 0) >> max(lowest, 0)) % (1 << width), width)
        wire, parts = self.names[cell], []
        if (count := stop - max(cell.width, lowest)) > 0:
            sign = language.repeated_bit.format(wire=wire, top=cell.width - 1, count=count)
            parts.append(sign if cell.signed else language.constant(0, count))
        if (top := min(stop, cell.width) - 1) >= max(lowest, 0):
            whole = lowest <= 0 and top == cell.width - 1
            parts.append(wire if whole else language.bits.format(wire=wire, top=top, lowest=max(lowest, 0)))
        if lowest < 0:
            parts.append(language.constant(0, min(-lowest, width)))
        return parts[0] if len(parts) == 1 else language.joined(parts)

    def expression(self, cell: Cell, table: str = "") -> str:
        language, reads, width = self.language, cell.reads, cell.width
        match cell.opcode:
            case Opcode.ADD | Opcode.SUBTRACT:
                return self._sum(cell)
            case Opcode.SLICE:
                return self.bits(reads[0], width, cell.data)
            case Opcode.SELECT:
                return language.select.format(
                    *(self.bits(read, width) for read in reads[:2]), key=self.bits(reads[2], 1)
                )
            case Opcode.MULTIPLY:
                operands = (self.bits(read, read.width + (not read.signed)) for read in reads)
                return language.product.format(*operands, width=width)
            case Opcode.LOOKUP:
                return language.lookup.format(table=table, address=self.bits(reads[0], reads[0].width))
        return language.reductions[cell.opcode].format(self.bits(reads[0], reads[0].width))

    def _sum(self, cell: Cell) -> str:
        """The bits of the first operand that lie below the second pass the adder by."""
        (first, second), passed = cell.reads, min(max(cell.data, 0), cell.width)
        if passed == cell.width:
            return self.bits(first, passed)
        upper = self.bits(second, cell.width - passed)
        if cell.opcode == Opcode.SUBTRACT or first.signed or first.width > passed:
            sign = "+" if cell.opcode == Opcode.ADD else "-"
            upper = f"({self.bits(first, cell.width - passed, min(cell.data, passed))} {sign} {upper})"
        return self.language.joined([upper, self.bits(first, passed)]) if passed else upper
