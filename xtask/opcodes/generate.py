"""Writes src/isa/tables from what LLVM 22 prints. Run it as `python3 xtask/opcodes/generate.py [FAMILY...]`."""

import sys
from collections import defaultdict
from pathlib import Path

import gfx9
from layout import Encoding, Family
from llvm import Disassembler
from probe import Prober, Syntax
from rust import HEADER, Constants

FAMILIES = [gfx9.FAMILY]
TABLES = Path(__file__).resolve().parents[2] / "src/isa/tables"


def learn(llvm: Disassembler, chip: str, family: Family, encoding: Encoding, opcode: int) -> Syntax | None:
    base = encoding.opcode.put(encoding.value, opcode)
    if encoding.also:
        base = encoding.also[0].put(base, encoding.also[1])
    if next(one for one in family.encodings if one.matches(base)) is not encoding:
        return None
    for required in (0, *encoding.required):
        text = llvm(base | required)
        if text and text.size >= encoding.size:
            return Prober(llvm, chip, encoding, text.mnemonic).syntax(base | required)
    return None


def encoding_file(family: Family, encoding: Encoding, disassemblers: dict[str, Disassembler]) -> str:
    constants = Constants()
    rows = []
    for opcode in range(1 << encoding.opcode.width):
        chips: dict[Syntax, list[str]] = defaultdict(list)
        for chip, llvm in disassemblers.items():
            if syntax := learn(llvm, chip, family, encoding, opcode):
                chips[syntax].append(chip.upper())
        for syntax, some in chips.items():
            which = "ALL" if len(some) == len(family.chips) else " | ".join(some)
            operands, modifiers = constants.slice(syntax.operands), constants.slice(syntax.modifiers)
            rows.append(f'    op({opcode}, {which}, "{syntax.mnemonic}", {operands}, {modifiers}),\n')
    also = f"Some(({constants.name(encoding.also[0].item())}, {encoding.also[1]:#x}))" if encoding.also else "None"
    definition = (
        f"pub const ENCODING: Encoding = Encoding {{\n"
        f"    mask: {encoding.mask:#010x},\n"
        f"    value: {encoding.value:#010x},\n"
        f"    also: {also},\n"
        f"    size: {encoding.size},\n"
        f"    unit: Unit::{encoding.unit},\n"
        f"    literals: {constants.slice(field.item() for field in encoding.literals)},\n"
        f"    opcode: {constants.name(encoding.opcode.item())},\n"
        f"    opcodes: OPCODES,\n"
        f"    first_rows: &first_rows::<{1 << encoding.opcode.width}>(OPCODES),\n"
        f"}};"
    )
    table = f"const OPCODES: &[Opcode] = &[\n{''.join(rows)}];"
    return f"{HEADER}\nuse super::*;\n\n{definition}\n\n{constants.declarations()}\n\n{table}\n"


def family_file(family: Family) -> str:
    modules = "".join(f"mod {name};\n" for name in sorted(encoding.name for encoding in family.encodings))
    chips = "".join(f"pub const {chip.upper()}: Chips = 1 << {at};\n" for at, chip in enumerate(family.chips))
    encodings = "".join(f"    {encoding.name}::ENCODING,\n" for encoding in family.encodings)
    return (
        f"{HEADER}\n{modules}\nuse super::*;\n\n{chips}const ALL: Chips = Chips::MAX;\n\n"
        f"pub const ENCODINGS: &[Encoding] = &[\n{encodings}];\n"
    )


def main() -> None:
    for family in FAMILIES:
        if sys.argv[1:] and family.name not in sys.argv[1:]:
            continue
        disassemblers = {chip: Disassembler(chip) for chip in family.chips}
        files = {encoding.name: encoding_file(family, encoding, disassemblers) for encoding in family.encodings}
        folder = TABLES / family.name
        folder.mkdir(parents=True, exist_ok=True)
        for stale in folder.glob("*.rs"):
            stale.unlink()
        for name, content in {**files, "mod": family_file(family)}.items():
            (folder / f"{name}.rs").write_text(content)


if __name__ == "__main__":
    main()
