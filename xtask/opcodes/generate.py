"""Writes src/isa/tables from what LLVM 22 prints. Run it as `python3 xtask/opcodes/generate.py [PATTERN...]`."""

import sys
from collections import defaultdict
from fnmatch import fnmatch
from pathlib import Path

import gfx9
import rdna
from layout import Encoding, Family
from llvm import Disassembler
from probe import Prober, Syntax
from rust import HEADER, NO_BITS, Constants

FAMILIES = [gfx9.FAMILY, rdna.FAMILY]
TABLES = Path(__file__).resolve().parents[2] / "src/isa/tables"


def learn(llvm: Disassembler, chip: str, family: Family, encoding: Encoding, opcode: int) -> Syntax | None:
    base = encoding.opcode.put(encoding.value, opcode)
    if encoding.also:
        base = encoding.also[0].put(base, encoding.also[1][0])
    found = next(one for one in family.encodings if one.is_on(chip) and one.matches(base))
    if encoding is not found and encoding is not found.second:
        return None
    for required in encoding.starts:
        text = llvm(base | required)
        if text and text.size >= encoding.size:
            return Prober(llvm, chip, encoding, text.mnemonic).syntax(base | required)
    return None


def encoding_file(family: Family, encoding: Encoding, half: int) -> str:
    disassemblers = {chip: Disassembler(chip, half) for chip in family.chips if encoding.is_on(chip)}
    constants = Constants()
    rows = []
    for opcode in range(1 << encoding.opcode.width):
        chips: dict[Syntax, list[str]] = defaultdict(list)
        for chip, llvm in disassemblers.items():
            if syntax := learn(llvm, chip, family, encoding, opcode):
                chips[syntax].append(chip.upper())
        for syntax, some in chips.items():
            which = "ALL" if len(some) == len(disassemblers) else " | ".join(some)
            operands, modifiers = constants.slice(syntax.operands), constants.slice(syntax.modifiers)
            rows.append(f'    op({opcode}, {which}, "{syntax.mnemonic}", {operands}, {modifiers}),\n')
    also = f"Some(({constants.name(encoding.also[0].item())}, &{list(encoding.also[1])}))" if encoding.also else "None"
    extra_words = constants.name(encoding.extra_words.item()) if encoding.extra_words else "Field::NONE"
    second = f"Some(&{encoding.second.name}::ENCODING)" if encoding.second else "None"
    registers = {slot.field.name: slot.field.item() for slot in encoding.operands}
    banks = constants.slice(registers.get(name, NO_BITS) for name in encoding.banks)
    definition = (
        f"pub static ENCODING: Encoding = Encoding {{\n"
        f"    chips: {' | '.join(encoding.chips).upper() or 'ALL'},\n"
        f"    mask: {encoding.mask:#010x},\n"
        f"    value: {encoding.value:#010x},\n"
        f"    also: {also},\n"
        f"    size: {encoding.size},\n"
        f"    extra_words: {extra_words},\n"
        f"    second: {second},\n"
        f"    unit: Unit::{encoding.unit},\n"
        f"    literals: {constants.slice(field.item() for field in encoding.literals)},\n"
        f"    banks: {banks},\n"
        f"    opcode: {constants.name(encoding.opcode.item())},\n"
        f"    opcodes: OPCODES,\n"
        f"    first_rows: &first_rows::<{1 << encoding.opcode.width}>(OPCODES),\n"
        f"}};"
    )
    table = f"const OPCODES: &[Opcode] = &[\n{''.join(rows)}];"
    return f"{HEADER}\nuse super::*;\n\n{definition}\n\n{constants.declarations()}\n\n{table}\n"


def halves(family: Family) -> list[tuple[Encoding, int]]:
    """Every encoding, with its place in a pair that is issued together."""
    return [(one, half) for first in family.encodings for half, one in enumerate((first, first.second)) if one]


def family_file(family: Family) -> str:
    modules = "".join(f"mod {name};\n" for name in sorted(encoding.name for encoding, _ in halves(family)))
    chips = "".join(f"pub const {chip.upper()}: Chips = 1 << {at};\n" for at, chip in enumerate(family.chips))
    encodings = "".join(f"    &{encoding.name}::ENCODING,\n" for encoding in family.encodings)
    return (
        f"{HEADER}\n{modules}\nuse super::*;\n\n{chips}const ALL: Chips = Chips::MAX;\n\n"
        f"pub static ENCODINGS: &[&Encoding] = &[\n{encodings}];\n"
    )


def main() -> None:
    patterns = sys.argv[1:] or ["*"]
    for family in FAMILIES:
        folder = TABLES / family.name
        folder.mkdir(parents=True, exist_ok=True)
        files = {folder / f"{encoding.name}.rs": (encoding, half) for encoding, half in halves(family)}
        for stale in set(folder.glob("*.rs")) - files.keys():
            stale.unlink()
        (folder / "mod.rs").write_text(family_file(family))
        for path, (encoding, half) in files.items():
            if any(fnmatch(f"{family.name}/{encoding.name}", pattern) for pattern in patterns):
                path.write_text(encoding_file(family, encoding, half))


if __name__ == "__main__":
    main()
