"""The encodings of MI100 to MI350."""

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
    Selector,
    Symbolic,
    bits,
)
from shared import (
    IMMEDIATE,
    attribute,
    counts,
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


def scalar_encodings() -> list[Encoding]:
    def index_mode(low: int) -> Symbolic:
        return Symbolic(bits("index_mode", low, 4), "Named", r"(gpr_idx.*)", range(16))

    waitcnt = counts(Field("vmcnt", ((0, 4), (14, 2))), bits("expcnt", 4, 3), bits("lgkmcnt", 8, 4))
    return [
        sopp("sopp", [Given(IMMEDIATE, 0, r"vmcnt.*", waitcnt), index_mode(0)]),
        *scalar_arithmetic({"sopc": index_mode(8)}),
    ]


def cache_policy(glc: int, slc: int, scc: int) -> list[ModifierSlot]:
    return [flag("glc", glc, "glc|sc0"), flag("slc", slc, "slc|nt"), flag("scc", scc, "scc|sc1")]


def long_sources(start: int) -> list[OperandSlot]:
    """Each has its negation, magnitude and accumulator bits. A matrix's third source shares the result's last."""
    return [
        register(f"src{index}", start + 32 + 9 * index, 9, start + 61 + index, start + 8 + index, start + accumulator)
        for index, accumulator in enumerate((59, 60, 15))
    ]


def matrix_formats(start: int) -> list[Selector]:
    formats = tuple(range(5))
    return [Selector(bits(name, start + low, 3), formats, "f8f6f4") for name, low in (("cbsz", 8), ("blgp", 61))]


def matrix_modifiers(start: int) -> list[ModifierSlot]:
    return [
        Number(bits("cbsz", start + 8, 3), "cbsz:"),
        Number(bits("abid", start + 11, 4), "abid:"),
        Named(bits("blgp", start + 61, 3), r"(blgp|neg):.*"),
    ]


def scaled_matrix(shape: str, opcode: int) -> Encoding:
    """Two instructions that LLVM prints as one: the loading of the scales, and the product."""
    operands: list[OperandSlot] = [
        register("vdst", 64, 8, 79),
        *long_sources(64),
        register("scale0", 32, 9),
        register("scale1", 41, 9),
    ]
    modifiers = [Lanes("op_sel", (11, 12)), Lanes("op_sel_hi", (59, 60)), *matrix_modifiers(64)]
    encoding = Encoding(
        f"mfma_scale_{shape}", "Vector", 16, 0xFFFF0000, 0xD3AC0000, bits("op", 75), operands, modifiers
    )
    encoding.selectors = matrix_formats(64)
    encoding.also = bits("product", 80, 16), (opcode,)
    return encoding


def long_vector_encodings() -> list[Encoding]:
    packed = [
        Lanes("op_sel", (11, 12, 13)),
        Lanes("op_sel_hi", (59, 60, 14)),
        Lanes("neg_lo", (61, 62, 63)),
        Lanes("neg_hi", (8, 9, 10)),
        flag("clamp", 15),
        *matrix_modifiers(0),
    ]
    vop3p = Encoding(
        "vop3p",
        "Vector",
        8,
        0xFF800000,
        0xD3800000,
        bits("op", 16, 7),
        [register("vdst", 0, 8, 15), *long_sources(0)],
        packed,
    )
    vop3p.selectors = matrix_formats(0)
    vop3p.starts = 0, 1 << 14 | 3 << 59
    operands: list[OperandSlot] = [
        attribute(bits("attribute", 32, 6), bits("channel", 38, 2)),
        parameter(41),
        register("vdst", 0, 8),
        register("sdst", 8, 7),
        *long_sources(0),
    ]
    modifiers: list[ModifierSlot] = [
        flag("high", 40),
        flag("bound_ctrl", 12, "bound_ctrl.*"),
        flag("fi", 11, "fi:.*"),
        Number(Field("bitop3", ((61, 3), (8, 3), (59, 2))), "bitop3:"),
        Lanes("op_sel", (11, 12, 13, 14)),
        flag("clamp", 15),
        Named(bits("omod", 59, 2), r"(mul|div):\d"),
    ]
    return [
        scaled_matrix("16x16", 0xD3AD),
        scaled_matrix("32x32", 0xD3AE),
        vop3p,
        Encoding("vop3", "Vector", 8, 0xFC000000, 0xD0000000, bits("op", 16, 10), operands, modifiers),
        vintrp(0xD4000000),
    ]


def scalar_memory() -> Encoding:
    offset = bits("offset", 32, 21)
    operands: list[OperandSlot] = [
        register("sdata", 6, 7),
        register("sbase", 0, 6),
        register("soffset", 57, 7),
        register("offset_register", 32, 7),
        Number(offset),
        Number(bits("probe", 6, 7)),
    ]
    selectors = [Selector(bits("has_offset", 17)), Selector(bits("has_soffset", 14))]
    return Encoding(
        "smem",
        "ScalarMemory",
        8,
        0xFC000000,
        0xC0000000,
        bits("op", 18, 8),
        operands,
        [Number(offset, "offset:"), flag("glc", 16)],
        selectors,
    )


def flat(name: str, unit: str, segment: int) -> Encoding:
    saddr = register("saddr", 48, 7)
    operands: list[OperandSlot] = [
        register("vaddr", 32, 8),
        register("vdata", 40, 8, 55),
        register("vdst", 56, 8, 55),
        saddr,
    ]
    modifiers = [Number(bits("offset", 0, 13), "offset:"), *cache_policy(16, 17, 25), flag("lds", 13)]
    selectors = [
        Selector(saddr.field, (0, 127)),
        Selector(bits("lds_or_vaddr", 13)),
        Selector(bits("glc", 16), only="atomic"),
    ]
    return Encoding(
        name,
        unit,
        8,
        0xFC00C000,
        0xDC000000 | segment << 14,
        bits("op", 18, 7),
        operands,
        modifiers,
        selectors,
        starts=(0, 1 << 16, 1 << 13),
    )


def buffer(name: str, value: int, opcode: Field, own: list[ModifierSlot]) -> Encoding:
    operands: list[OperandSlot] = [
        register("vaddr", 32, 8),
        register("vdata", 40, 8, 55),
        register("resource", 48, 5),
        register("soffset", 56, 8),
    ]
    modifiers = [flag("idxen", 13), flag("offen", 12), Number(bits("offset", 0, 12), "offset:"), *own, flag("tfe", 55)]
    selectors = [Selector(bits("addressing", 12, 2), (0, 1, 2, 3)), Selector(bits("tfe", 55), only="gfx908")]
    if name == "mubuf":
        selectors.append(Selector(bits("lds", 16)))
    return Encoding(
        name,
        "VectorMemory",
        8,
        0xFC000000,
        value,
        opcode,
        operands,
        modifiers,
        selectors,
        starts=(0, 1 << 16) if name == "mubuf" else (0,),
    )


def image() -> Encoding:
    operands: list[OperandSlot] = [
        register("vaddr", 32, 8),
        register("vdata", 40, 8, 16),
        register("resource", 48, 5),
        register("sampler", 53, 5),
    ]
    dmask = bits("dmask", 8, 4)
    flags = [flag(name, bit) for name, bit in (("a16", 15), ("tfe", 16), ("lwe", 17), ("da", 14), ("d16", 63))]
    modifiers = [Number(dmask, "dmask:"), flag("unorm", 12), *cache_policy(13, 25, 7), *flags]
    selectors = [Selector(bits("tfe", 16), only="gfx908"), Selector(bits("d16", 63)), Selector(dmask, tuple(range(16)))]
    return Encoding(
        "mimg", "VectorMemory", 8, 0xFC000000, 0xF0000000, bits("op", 18, 7), operands, modifiers, selectors
    )


FAMILY = Family(
    "gfx9",
    ["gfx908", "gfx90a", "gfx942", "gfx950"],
    [
        *short_vector_encodings(),
        *long_vector_encodings(),
        *scalar_encodings(),
        lds(16),
        scalar_memory(),
        buffer("mubuf", 0xE0000000, bits("op", 18, 7), [*cache_policy(14, 17, 15), flag("lds", 16)]),
        flat("global", "VectorMemory", 2),
        flat("scratch", "VectorMemory", 1),
        flat("flat", "Flat", 0),
        buffer(
            "mtbuf",
            0xE8000000,
            bits("op", 15, 4),
            [Named(bits("format", 19, 7), r"format:.*"), *cache_policy(14, 54, 53)],
        ),
        image(),
        export(0xC4000000),
    ],
)
