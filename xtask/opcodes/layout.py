"""The vocabulary in which a family's encodings are declared: where things may lie, not what each opcode uses."""

from dataclasses import dataclass, field

from rust import Item


@dataclass(frozen=True)
class Field:
    """Runs of bits as (lowest bit, width), least significant run first."""

    name: str
    runs: tuple[tuple[int, int], ...]

    @property
    def width(self) -> int:
        return sum(width for _, width in self.runs)

    def put(self, bits: int, value: int) -> int:
        for low, width in self.runs:
            mask = (1 << width) - 1
            bits = bits & ~(mask << low) | (value & mask) << low
            value >>= width
        return bits

    def get(self, bits: int) -> int:
        value = 0
        for low, width in reversed(self.runs):
            value = value << width | bits >> low & (1 << width) - 1
        return value

    def item(self) -> Item:
        calls = ".then".join(f"({low}, {width})" for low, width in self.runs)
        return Item(f"{self.name}_bits", f"Field::new{calls}", type="Field")


def bits(name: str, low: int, width: int = 1) -> Field:
    return Field(name, ((low, width),))


@dataclass(frozen=True)
class Register:
    """An operand that names registers or a constant."""

    field: Field
    switches: tuple[int, ...] = ()  # Bits that may negate it, extend it, take its magnitude or pick an accumulator.
    scalar: int | None = None  # The bit that makes a VGPR field a scalar source.
    high: int | None = None  # The bit that may pick the high half of a VGPR.
    odd_unless: int | None = None  # The bit whose opposite is the lowest bit of the register's number.


@dataclass(frozen=True)
class Scattered:
    """An operand like [v4, v8, v[10:12]], with a field for the start of each run."""

    fields: tuple[Field, ...]

    @property
    def field(self) -> Field:
        return self.fields[0]


@dataclass(frozen=True)
class Terms:
    """An operand like `a(X) | b(Y)`. Each field prints a term that starts with its name, unless it is zero."""

    field: Field
    terms: tuple[Field, ...]


@dataclass(frozen=True)
class Number:
    """An operand or, with a prefix, a modifier that prints its field as a number."""

    field: Field
    prefix: str = ""

    @property
    def pattern(self) -> str:
        return self.prefix + r"-?[0-9a-fx]+"


@dataclass(frozen=True)
class Named:
    """A modifier whose text for each value is taken from LLVM. `pattern` tells it from the other modifiers."""

    field: Field
    pattern: str
    values: range | None = None  # LLVM crashes on some reserved values.


@dataclass(frozen=True)
class Lanes:
    """A modifier like op_sel:[0,1,0], and the bits that may feed it."""

    name: str
    candidates: tuple[int, ...]

    @property
    def pattern(self) -> str:
        return self.name + r":.*"

    @property
    def field(self) -> Field:
        return Field(self.name, tuple((bit, 1) for bit in self.candidates))


@dataclass(frozen=True)
class Given:
    """Syntax that is declared. An opcode has it if LLVM prints `pattern` when `field` holds `value`."""

    field: Field
    value: int
    pattern: str
    item: Item


@dataclass(frozen=True)
class Symbolic:
    """An operand of the Rust kind `kind`, whose names are what group 1 of `pattern` finds for each of `values`."""

    field: Field
    kind: str
    pattern: str
    values: range


@dataclass(frozen=True)
class Selector:
    """A field that changes the form of other operands. The first value stands for all that are not listed."""

    field: Field
    values: tuple[int, ...] = (0, 1)
    only: str = ""  # A pattern for "chip mnemonic".
    operand: int | None = None  # The position of the one operand that it changes, which saves trying combinations.


OperandSlot = Register | Scattered | Terms | Number | Given | Symbolic
ModifierSlot = Named | Number | Lanes | Given


@dataclass
class Encoding:
    name: str
    unit: str
    size: int
    mask: int  # Of the first word.
    value: int
    opcode: Field
    operands: list[OperandSlot]
    modifiers: list[ModifierSlot] = field(default_factory=list)
    selectors: list[Selector] = field(default_factory=list)
    literals: list[Field] = field(default_factory=list)  # Sources that can call for a literal.
    starts: tuple[int, ...] = (0,)  # Some opcodes decode only with certain bits set. The first that works is probed.
    also: tuple[Field, tuple[int, ...]] | None = None  # A further field, and the values that it may hold.
    chips: tuple[str, ...] = ()  # Those of the family that have it, if not all do.
    extra_words: Field | None = None  # How many words follow `size`.
    # For each pair of bits of s_set_vgpr_msb, the name of the operand whose VGPRs it moves.
    banks: tuple[str, ...] = ()
    second: "Encoding | None" = None  # The instruction that is issued with this one, from the same words.

    def matches(self, instruction: int) -> bool:
        return instruction & self.mask == self.value and (
            not self.also or self.also[0].get(instruction) in self.also[1]
        )

    def is_on(self, chip: str) -> bool:
        return not self.chips or chip in self.chips


@dataclass
class Family:
    name: str
    chips: list[str]
    encodings: list[Encoding]  # The first that matches decides.
