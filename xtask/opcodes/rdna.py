"""The encodings of gfx10.3 to gfx1250. They are one family so that chips share the rows that they agree on."""

from dataclasses import replace

from layout import (
    Encoding,
    Family,
    Field,
    Given,
    Lanes,
    ModifierSlot,
    Named,
    Number,
    OperandSlot,
    Register,
    Selector,
    Symbolic,
    Terms,
    bits,
)
from rdna_memory import GFX10, GFX11, GFX12, GFX1250, memory_encodings
from rust import Item, choice, joined, text
from shared import (
    IMMEDIATE,
    attribute,
    counts,
    dpp8,
    dpp16,
    export,
    flag,
    lds,
    parameter,
    register,
    scalar_arithmetic,
    short_vector_encodings,
    sopp,
    vintrp,
)

SINCE_GFX11 = GFX11 + GFX12
HEXADECIMAL = Item("immediate_hex", 'Number("", {}, Hex)', (IMMEDIATE.item(),))
SOURCES = [bits(f"src{index}", 32 + 9 * index, 9) for index in range(3)]
EXEC = 126  # The result of v_cmpx.
BANKS = "src0", "src1", "src2", "vdst"
OP_SEL_HI = 1 << 14 | 3 << 59
VGPR_FACTORS = 0x100 << 32 | 0x100 << 41  # LLVM crashes on a scalar as a matrix of 4-bit or 6-bit floats.


def dependency_counts() -> Given:
    places = {
        "hold_cnt": (7, 1),
        "sa_sdst": (0, 1),
        "va_vdst": (12, 4),
        "va_sdst": (9, 3),
        "va_ssrc": (8, 1),
        "va_vcc": (1, 1),
        "vm_vsrc": (2, 3),
    }
    named = counts(*(bits(f"depctr_{name}", *place) for name, place in places.items()))
    return Given(IMMEDIATE, 0, "depctr.*", choice(bits("reserved", 5, 2).item(), {0: named}, HEXADECIMAL))


def version() -> Given:
    """LLVM prints it as an expression, such as `(UC_VERSION_GFX10|UC_VERSION_W64_BIT)|UC_VERSION_MDP_BIT`."""
    code = bits("version", 0, 8).item()
    names = {value: text(f"UC_VERSION_GFX{name}") for value, name in ((0, 7), (4, 10), (6, 11), (9, 12))}
    base = choice(code, names, Item("version", 'Number("", {}, Decimal)', (code,)))
    forms = {}
    for value in range(1, 8):
        flags = [f"|UC_VERSION_{name}_BIT" for at, name in enumerate(("W64", "W32", "MDP")) if value >> at & 1]
        opening = [text("(")] * (len(flags) - 1)
        forms[value] = joined("flagged_version", "", (*opening, base, text(")".join(flags))))
    flagged = choice(bits("flags", 13, 3).item(), forms, base)
    return Given(IMMEDIATE, 4, "UC_VERSION.*", choice(bits("reserved", 8, 5).item(), {0: flagged}, HEXADECIMAL))


def scalar_encodings() -> list[Encoding]:
    def waitcnt(*fields: Field) -> Given:
        return Given(IMMEDIATE, 0, r"vmcnt.*", counts(*fields))

    gfx10 = waitcnt(Field("vmcnt", ((0, 4), (14, 2))), bits("expcnt", 4, 3), bits("lgkmcnt", 8, 6))
    gfx11 = waitcnt(bits("vmcnt", 10, 6), bits("expcnt", 0, 3), bits("lgkmcnt", 4, 6))
    delay = Terms(bits("delay", 0, 11), (bits("instid0", 0, 4), bits("instskip", 4, 3), bits("instid1", 7, 4)))
    message = Symbolic(bits("message", 0, 8), "Message", r"(sendmsg\(MSG.*)", range(1, 256))
    return [
        sopp("sopp_gfx10", [gfx10, dependency_counts()], GFX10),
        sopp("sopp", [gfx11, dependency_counts(), delay], SINCE_GFX11),
        *scalar_arithmetic({"sop1": message, "sopk": version()}),
    ]


def long_operands(start: int = 0) -> list[OperandSlot]:
    """A source has a bit each for its negation, its magnitude and its high half."""
    sources = [
        Register(
            bits(f"src{index}", start + 32 + 9 * index, 9), (start + 61 + index, start + 8 + index), high=11 + index
        )
        for index in range(3)
    ]
    return [Register(bits("vdst", start, 8), high=14), *sources]


def with_dpp(plain: Encoding) -> list[Encoding]:
    """VOP3 or VOP3P, after the forms in which a third word holds the first source."""
    moved = Register(bits("src0", 64, 8), (61, 8), high=11)
    operands = [moved if slot.field == SOURCES[0] else slot for slot in plain.operands if isinstance(slot, Register)]
    modifiers = [slot for slot in plain.modifiers if slot.field.name not in ("bound_ctrl", "fi")]
    starts = tuple(SOURCES[0].put(start, 0) for start in plain.starts)
    longer = replace(
        plain, size=12, starts=starts, operands=list(operands), modifiers=modifiers, literals=[], chips=SINCE_GFX11
    )
    return [dpp16(longer, SOURCES[0]), dpp8(longer, SOURCES[0]), plain]


def vop3() -> Encoding:
    operands = [
        attribute(bits("attribute", 32, 6), bits("channel", 38, 2)),
        parameter(41),
        register("sdst", 8, 7),
        *long_operands(),
    ]
    selects = bits("selects", 11, 4)
    modifiers: list[ModifierSlot] = [
        flag("high", 40),
        flag("bound_ctrl", 12, "bound_ctrl.*"),
        flag("fi", 11, "fi:.*"),
        Number(Field("bitop3", ((61, 3), (8, 3), (59, 2))), "bitop3:"),
        Lanes("op_sel", (11, 12, 13, 14)),
        Named(selects, r"(byte|scale)_sel:.*"),
        flag("clamp", 15),
        Named(bits("omod", 59, 2), r"(mul|div):\d"),
    ]
    return Encoding(
        "vop3",
        "Vector",
        8,
        0xFC000000,
        0xD4000000,
        bits("op", 16, 10),
        operands,
        modifiers,
        literals=SOURCES,
        starts=(0, EXEC),
    )


def matrix_formats(start: int) -> list[Field]:
    return [bits("matrix_a_fmt", start + 11, 3), Field("matrix_b_fmt", ((start + 59, 2), (start + 14, 1)))]


def matrix_modifiers(start: int, own: list[ModifierSlot]) -> list[ModifierSlot]:
    return [
        *(Named(field, f"{field.name}:.*", range(5)) for field in matrix_formats(start)),
        *own,
        flag("matrix_a_reuse", 13),
        flag("matrix_b_reuse", 14),
        Lanes("neg_lo", (start + 61, start + 62, start + 63)),
        Lanes("neg_hi", (start + 8, start + 9, start + 10)),
        flag("clamp", start + 15),
    ]


def format_selectors(start: int) -> list[Selector]:
    return [Selector(field, tuple(range(5)), "f8f6f4", 1 + at) for at, field in enumerate(matrix_formats(start))]


SCALES: list[ModifierSlot] = [
    flag("matrix_a_scale", 11, "matrix_a_scale:.*"),
    flag("matrix_b_scale", 59, "matrix_b_scale:.*"),
    Named(bits("matrix_a_scale_fmt", 61, 2), "matrix_a_scale_fmt:.*"),
    Named(bits("matrix_b_scale_fmt", 8, 2), "matrix_b_scale_fmt:.*"),
]


def vop3p() -> Encoding:
    own: list[ModifierSlot] = [
        Named(bits("index_key", 11, 2), "index_key:.*"),
        Lanes("op_sel", (11, 12, 13)),
        Lanes("op_sel_hi", (59, 60, 14)),
    ]
    return Encoding(
        "vop3p",
        "Vector",
        8,
        0xFF000000,
        0xCC000000,
        bits("op", 16, 8),
        long_operands(),
        matrix_modifiers(0, [*own, *SCALES]),
        format_selectors(0),
        SOURCES,
        starts=tuple(VGPR_FACTORS | fixed for fixed in (0, 1 << 14, 3 << 59, OP_SEL_HI, 0x100 << 50)),
    )


def scaled_matrix(name: str, value: int) -> Encoding:
    """Two instructions that LLVM prints as one: the loading of the scales, and the product."""
    operands = [*long_operands(64), register("scale0", 32, 9), register("scale1", 41, 9)]
    return Encoding(
        name,
        "Vector",
        16,
        0xFFFF0000,
        value,
        bits("op", 80, 8),
        operands,
        matrix_modifiers(64, SCALES),
        format_selectors(64),
        starts=tuple((VGPR_FACTORS | fixed) << 64 | 0x100 << 50 for fixed in (0, 1 << 14, OP_SEL_HI)),
        also=(bits("product", 88, 8), (0xCC,)),
        chips=GFX1250,
    )


def vector_encodings() -> list[Encoding]:
    encodings = [
        *short_vector_encodings(sdwa_chips=GFX10, has_dpp8=True),
        *with_dpp(vop3()),
        scaled_matrix("wmma_scale", 0xCC350000),
        scaled_matrix("wmma_scale16", 0xCC3A0000),
        *with_dpp(vop3p()),
    ]
    return [replace(encoding, banks=BANKS) for encoding in encodings]


def dual_issue() -> list[Encoding]:
    x: list[OperandSlot] = [register("vdst", 56, 8), register("src0", 0, 9), register("src1", 9, 8)]
    y: list[OperandSlot] = [
        Register(bits("vdst", 49, 7), odd_unless=56),
        register("src0", 32, 9),
        register("src1", 41, 8),
    ]
    literals = [x[1].field, y[1].field]
    short = Encoding(
        "vopd_x",
        "Vector",
        8,
        0xFC000000,
        0xC8000000,
        bits("op", 22, 4),
        x,
        literals=literals,
        banks=BANKS,
        chips=SINCE_GFX11,
    )
    short.second = replace(short, name="vopd_y", opcode=bits("op", 17, 5), operands=y)

    x = [register("vdst", 64, 8), register("src0", 0, 9, 41), register("src1", 48, 8, 42), register("src2", 56, 8, 43)]
    y = [register("vdst", 88, 8), register("src0", 32, 9, 44), register("src1", 72, 8, 45), register("src2", 80, 8, 46)]
    long = Encoding("vopd3_x", "Vector", 12, 0xFF000000, 0xCF000000, bits("op", 18, 6), x, banks=BANKS, chips=GFX1250)
    bitop: list[ModifierSlot] = [Number(bits("bitop3", 80, 8), "bitop3:")]
    long.second = replace(long, name="vopd3_y", opcode=bits("op", 12, 6), operands=y, modifiers=bitop)
    return [short, long]


def interpolation() -> list[Encoding]:
    modifiers: list[ModifierSlot] = [
        flag("clamp", 15),
        Lanes("op_sel", (11, 12, 13, 14)),
        Number(bits("wait_exp", 8, 3), "wait_exp:"),
    ]
    parameters: list[OperandSlot] = [attribute(bits("attribute", 10, 6), bits("channel", 8, 2)), register("vdst", 0, 8)]
    waits: list[ModifierSlot] = [
        Number(bits("wait_vdst", 16, 4), "wait_vdst:"),
        Number(bits("wait_vdst", 16, 4), "wait_va_vdst:"),
        Number(bits("wait_vsrc", 23), "wait_vm_vsrc:"),
    ]
    return [
        vintrp(0xC8000000, GFX10),
        Encoding(
            "vinterp",
            "Vector",
            8,
            0xFF000000,
            0xCD000000,
            bits("op", 16, 7),
            long_operands(),
            modifiers,
            chips=SINCE_GFX11,
        ),
        Encoding("ldsdir", "Lds", 4, 0xFF000000, 0xCE000000, bits("op", 20, 2), parameters, waits, chips=SINCE_GFX11),
    ]


FAMILY = Family(
    "rdna",
    [*GFX10, *SINCE_GFX11],
    [
        *vector_encodings(),
        *dual_issue(),
        *scalar_encodings(),
        replace(lds(17), banks=("address", "data0", "data1", "vdst")),
        *memory_encodings(),
        *interpolation(),
        export(0xF8000000),
    ],
)
