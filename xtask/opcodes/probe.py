"""Learns the syntax of one opcode by changing one field at a time and reading what LLVM prints."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from layout import (
    Encoding,
    Field,
    Given,
    Lanes,
    ModifierSlot,
    Named,
    Number,
    OperandSlot,
    Register,
    Scattered,
    Selector,
    Symbolic,
    Terms,
)
from layout import bits as bit_field
from llvm import Disassembler, Text
from rust import NO_BITS, NOTHING, Item, choice, joined, names, text

PROBED_REGISTER, HIGH_HALF = 8, 128
FIRST_VGPR, ONE, INVERSE_TWO_PI, LITERAL = 256, 242, 248, 255
REGISTERS = re.compile(r"([vas])\[?(\d+)(?::(\d+)\])?(\.l)?")

# Each kind of constant, by the text of two inline constants and by which of `LITERALS` LLVM wraps in lit().
LITERALS = (1, 0x3F800000, 0x3C00, 0x3F80, 0x10001)
CONSTANTS = {
    "B32": ("1.0", "0.15915494", True, True, False, False, False),
    "I64": ("1.0", "0.15915494309189532", True, False, False, False, False),
    "F64": ("1.0", "0.15915494309189532", False, False, False, False, False),
    "I16": ("0x3c00", "0x3118", True, True, False, False, False),
    "F16": ("1.0", "0.15915494", True, True, True, False, True),
    "Bf16": ("1.0", "0.15915494", True, True, False, True, True),
    "PairF16": ("1.0", "0.15915494", True, False, True, False, False),
    "NeverInline": ("0x3f800000", "0x3e22f983", False, False, False, False, False),
    "PairBf16": ("1.0", "0.15915494", True, False, False, True, False),
}


def signed(value: int, width: int) -> int:
    return value - (value >> width - 1 << width)


STYLES: dict[str, Callable[[int, int], str]] = {
    "Decimal": lambda value, _: str(value),
    "Signed": lambda value, width: str(signed(value, width)),
    "Hex": lambda value, _: hex(value),
    "SignedHex": lambda value, width: hex(signed(value, width)),
    "HexAbove(10)": lambda value, _: str(value) if value <= 10 else hex(value),
    "HexAbove(64)": lambda value, _: str(value) if value <= 64 else hex(value),
    "Inline": lambda value, width: str(signed(value, width)) if -16 <= signed(value, width) <= 64 else hex(value),
}


@dataclass(frozen=True)
class Syntax:
    mnemonic: str
    operands: tuple[Item, ...]
    modifiers: tuple[Item, ...]


def merge(field: Field, forms: dict[int, list[Item]]) -> list[Item]:
    """One list for all values of a selector. Operands that come and go do so at the front."""
    length = max(map(len, forms.values()))
    padded = {value: [NOTHING] * (length - len(form)) + form for value, form in forms.items()}
    default = next(iter(padded.values()))
    return [
        choice(field.item(), {value: form[at] for value, form in padded.items()}, default[at]) for at in range(length)
    ]


def number_style(field: Field, printed: Callable[[int], str | None]) -> str:
    top = 1 << field.width - 1
    values = [value for value in (1, 10, 11, 64, 65, top - 1, top, 2 * top - 1) if value < 2 * top]
    seen = {value: word for value in values if (word := printed(value))}
    for name, style in STYLES.items():
        if all(style(value, field.width) == word for value, word in seen.items()):
            return name
    raise ValueError(f"no style prints {field.name} as {seen}")


def number_item(slot: Number, printed: Callable[[int], str | None]) -> Item:
    style = number_style(slot.field, printed)
    kind = "Number" if printed(0) else "NonZero"
    return Item(
        f"{slot.field.name}_{style.split('(')[0]}", f'{kind}("{slot.prefix}", {{}}, {style})', (slot.field.item(),)
    )


def scattered(slot: Scattered, word: str) -> Item | None:
    if not word.startswith("["):
        return None
    counts = [int(last or first) - int(first) + 1 for _, first, last, _ in REGISTERS.findall(word)]
    runs = (
        Item(f"{field.name}_x{count}", f"Register(vector({{}}, {count}))", (field.item(),))
        for field, count in zip(slot.fields, counts, strict=False)
    )
    name = f"addresses_x{sum(counts)}"
    return joined(name, "", (text("["), joined(f"{name}_runs", ", ", runs), text("]")))


class Prober:
    def __init__(self, llvm: Disassembler, chip: str, encoding: Encoding, mnemonic: str) -> None:
        self.llvm, self.encoding, self.mnemonic = llvm, encoding, mnemonic
        selectors = [one for one in encoding.selectors if re.search(one.only, f"{chip} {mnemonic}")]
        self.selectors = [one for one in selectors if one.operand is None]
        self.narrow_selectors = [one for one in selectors if one.operand is not None]

    def text(self, bits: int) -> Text | None:
        found = self.llvm(bits)
        return found if found and found.mnemonic == self.mnemonic else None

    def operand(self, bits: int, at: int) -> str | None:
        found = self.text(bits)
        return found.operands[at] if found and at < len(found.operands) else None

    def modifier(self, bits: int, pattern: str) -> str | None:
        found = self.text(bits)
        return next((word for word in found.modifiers if re.fullmatch(pattern, word)), None) if found else None

    def syntax(self, bits: int) -> Syntax:
        forms: list[int] = []

        def operands(form: int) -> list[Item]:
            forms.append(form)
            return self.operands(form)

        listed = self.over_forms(bits, self.selectors, operands) or []
        for at in {one.operand for one in self.narrow_selectors if one.operand is not None}:
            selectors = [one for one in self.narrow_selectors if one.operand == at]
            listed[at : at + 1] = self.over_forms(bits, selectors, partial(self.operands, only=at)) or []
        if (padding := self.padding(bits)) != NOTHING:
            listed[0] = joined(f"padded_{listed[0].name}", "", (padding, listed[0]))
        modifiers = [(slot, self.modifier_item(slot, forms)) for slot in self.encoding.modifiers]
        used = [(slot, item) for slot, item in modifiers if item != NOTHING]
        if self.encoding.modifiers:
            self.check_nothing_is_missed(forms[0], [slot.pattern for slot, _ in used])
        ordered = self.in_printed_order(forms[0], used)
        if not listed and used and (found := self.text(used[0][0].field.put(bits, 1))) and found.is_padded:
            ordered = (Item("padded_modifiers", 'Prefixed(" ", &{})', (joined("modifiers", " ", ordered),)),)
        return Syntax(self.mnemonic, tuple(listed), ordered)

    def padding(self, bits: int) -> Item:
        """The second space that LLVM prints after some mnemonics, if their addresses are scattered."""
        field = self.encoding.extra_words
        found = self.text(field.put(bits, 1)) if field else None
        return choice(field.item(), {0: NOTHING}, text(" ")) if field and found and found.is_padded else NOTHING

    def check_nothing_is_missed(self, bits: int, patterns: list[str]) -> None:
        for bit in range(8 * self.encoding.size):
            flipped = bits ^ 1 << bit
            found = self.text(flipped) if self.encoding.matches(flipped) else None
            for word in found.modifiers if found else ():
                if not any(re.fullmatch(pattern, word) for pattern in patterns):
                    raise ValueError(f"bit {bit} of {self.mnemonic} gives {word}, which no modifier accounts for")

    def over_forms(self, bits: int, selectors: list[Selector], learn: Callable[[int], list[Item]]) -> list[Item] | None:
        if not selectors:
            return learn(bits) if self.text(bits) else None
        field = selectors[0].field
        tried = {value: self.over_forms(field.put(bits, value), selectors[1:], learn) for value in selectors[0].values}
        valid = {value: form for value, form in tried.items() if form is not None}
        return merge(field, valid) if valid else None

    def operands(self, bits: int, only: int | None = None) -> list[Item]:
        base = self.text(bits)
        assert base
        places = range(max(len(base.operands), 1)) if only is None else [only]
        found: dict[int, Item] = {}
        for slot in self.encoding.operands:
            if any(one.field == slot.field and one.field.get(bits) != one.values[0] for one in self.selectors):
                continue
            for at in places:
                if at not in found and (item := self.operand_item(slot, bits, at)):
                    found[at] = item
        for at, word in enumerate(base.operands):
            if at in places and at not in found:
                found[at] = self.literal(bits, at) if word[0].isdigit() or word.startswith("lit") else text(word)
        return [found[at] for at in sorted(found)]

    def operand_item(self, slot: OperandSlot, bits: int, at: int) -> Item | None:
        def printed(value: int) -> str | None:
            return self.operand(slot.field.put(bits, value), at)

        match slot:
            case Register():
                return self.register(slot, bits, at)
            case Scattered():
                return scattered(slot, printed(0) or "")
            case Terms():
                return self.terms(slot, bits) if (printed(1) or "").startswith(slot.terms[0].name) else None
            case Given():
                return slot.item if re.fullmatch(slot.pattern, printed(slot.value) or "") else None
            case Number():
                return number_item(slot, printed) if printed(8) in ("8", "0x8") else None
            case Symbolic():
                if not re.fullmatch(slot.pattern, printed(slot.values[0]) or ""):
                    return None
                matches = ((value, re.fullmatch(slot.pattern, printed(value) or "")) for value in slot.values)
                listed = names((value, match[1]) for value, match in matches if match)
                return Item(slot.field.name, f"{slot.kind}({{}}, {listed})", (slot.field.item(),))

    def terms(self, slot: Terms, bits: int) -> Item:
        def term(field: Field) -> Item:
            words = ((value, self.operand(field.put(bits, value), 0) or "") for value in range(1, 1 << field.width))
            listed = names(pair for pair in words if not pair[1].endswith("()"))
            return Item(field.name, f"Named({{}}, {listed})", (field.item(),))

        return choice(slot.field.item(), {0: text("0")}, joined("terms", " | ", map(term, slot.terms)))

    def literal(self, bits: int, at: int) -> Item:
        if (found := self.text(bits)) and found.size == self.encoding.size + 8:
            return Item("wide_literal", "WideLiteral")
        field = bit_field("literal", 8 * self.encoding.size, 32)
        inline = self.operand(field.put(bits, 1), at) == "1"
        return Item("literal_inline", "Literal(Inline)") if inline else Item("literal_hex", "Literal(Hex)")

    def register(self, slot: Register, bits: int, at: int) -> Item | None:
        field = slot.field
        for value in (FIRST_VGPR + PROBED_REGISTER, PROBED_REGISTER)[field.width < 9 :]:
            probed = field.put(bits, value)
            word = self.operand(probed, at) or ""
            if (match := REGISTERS.fullmatch(word)) and int(match[2]) >= PROBED_REGISTER:
                break
        else:
            return None
        file, first = match[1], int(match[2])
        count = int(match[3] or first) - first + 1
        is_vector = file != "s" and field.width < 9
        name, calls = f"{field.name}_x{count}", f"{'vector' if is_vector else 'source'}({{}}, {count})"
        if first != PROBED_REGISTER:
            calls += f".scaled({first // PROBED_REGISTER})"
        if file == "a":
            name, calls = name + "_agpr", calls + ".accumulator()"
        if slot.odd_unless:
            calls += f".odd_unless({slot.odd_unless})"
        if match[4] and self.operand(field.put(bits, value + HIGH_HALF), at) == word.replace(".l", ".h"):
            name, calls = name + "_half", calls + ".halves()"
        elif match[4]:
            name, calls = name + "_half", calls + f".high_if({slot.high})"
        if slot.scalar:
            calls += f".scalar_if({slot.scalar})"
        # A matrix factor takes no constant, and LLVM can crash on one.
        is_factor = count > 2 and field.name != "src2"
        if field.width >= 8 and (slot.scalar or not is_vector) and not is_factor:
            constants = self.constants(field, bits | (1 << slot.scalar if slot.scalar else 0), at)
            if constants != "B32":
                name, calls = f"{name}_{constants}", f"{calls}.constants({constants})"
        effects = {f"-{word}": "neg", f"|{word}|": "abs", f"sext({word})": "sext", f"a{word[1:]}": "acc"}
        for bit in slot.switches:
            changed = self.operand(probed ^ 1 << bit, at)
            if changed != word and (effect := effects.get(changed or "")):
                name, calls = f"{name}_{effect}", f"{calls}.{effect}_if({bit})"
        return Item(name, f"Register({calls})", (field.item(),))

    def constants(self, field: Field, bits: int, at: int) -> str:
        seen: list[str | bool | None] = [self.operand(field.put(bits, code), at) for code in (ONE, INVERSE_TWO_PI)]
        # LLVM crashes on a literal as the number of a barrier.
        if field in self.encoding.literals and "barrier" not in self.mnemonic:
            for literal in LITERALS:
                word = self.operand(field.put(bits, LITERAL) | literal << 8 * self.encoding.size, at)
                seen.append((word or "").startswith("lit("))
        # An operand that takes no constants fits none.
        return next((name for name, marks in CONSTANTS.items() if list(marks[: len(seen)]) == seen), "B32")

    def modifier_item(self, slot: ModifierSlot, forms: list[int]) -> Item:
        match slot:
            case Given():
                return slot.item if self.modifier(slot.field.put(forms[0], slot.value), slot.pattern) else NOTHING
            case Lanes():
                return self.lanes(slot, forms[0])
            case Number():
                return (self.over_forms(forms[0], self.selectors, lambda form: [self.number(slot, form)]) or [NOTHING])[
                    0
                ]
            case Named():
                listed = []
                for value in slot.values or range(1 << slot.field.width):
                    valid = next((bits for form in forms if self.text(bits := slot.field.put(form, value))), None)
                    if valid is not None and (word := self.modifier(valid, slot.pattern)):
                        listed.append((value, word))
                if not listed:
                    return NOTHING
                name = listed[0][1] if slot.field.width == 1 and listed[0][1].isalnum() else slot.field.name
                return Item(name, f"Named({{}}, {names(listed)})", (slot.field.item(),))

    def number(self, slot: Number, bits: int) -> Item:
        def printed(value: int) -> str | None:
            word = self.modifier(slot.field.put(bits, value), slot.pattern)
            return word and word.removeprefix(slot.prefix)

        return number_item(slot, printed) if printed(1) else NOTHING

    def lanes(self, slot: Lanes, bits: int) -> Item:
        bits = slot.field.put(bits, 0)
        default = int(self.modifier(bits, slot.pattern) is not None)
        lanes: list[Item] = []
        for bit in slot.candidates:
            values = re.findall(r"[\[,](\d)", self.modifier(bits | 1 << bit, slot.pattern) or "")
            lanes = lanes or [NO_BITS] * len(values)
            if "1" in values:
                lanes[values.index("1")] = bit_field(f"{slot.name}{slot.candidates.index(bit)}", bit).item()
        if not lanes:
            return NOTHING
        holes = ", ".join("{}" for _ in lanes)
        return Item(f"{slot.name}_x{len(lanes)}", f'Lanes("{slot.name}", &[{holes}], Some({default}))', tuple(lanes))

    def in_printed_order(self, bits: int, used: list[tuple[ModifierSlot, Item]]) -> tuple[Item, ...]:
        """Turns on as many modifiers as go together, and sorts those among the places that they were declared in."""
        patterns = {}
        for at, (slot, _) in enumerate(used):
            if not isinstance(slot, Given):
                patterns[at] = slot.pattern
                tried = (slot.field.put(bits, value) for value in (1, 0))
                bits = next((one for one in tried if self.modifier(one, patterns[at])), bits)
        printed = self.text(bits)
        assert printed
        order = [at for word in printed.modifiers for at, pattern in patterns.items() if re.fullmatch(pattern, word)]
        moved = dict(zip(sorted(order), order, strict=True))
        return tuple(used[moved.get(at, at)][1] for at in range(len(used)))
