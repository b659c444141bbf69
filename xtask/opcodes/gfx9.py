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
    Register,
    Selector,
    Symbolic,
    bits,
)
from rust import NOTHING, Item, choice


def flag(name: str, bit: int, pattern: str = "") -> Named:
    return Named(bits(name, bit), pattern or name)


def register(name: str, low: int, width: int, *switches: int) -> Register:
    return Register(bits(name, low, width), switches)


def cache_policy(glc: int, slc: int, scc: int) -> list[ModifierSlot]:
    return [flag("glc", glc, "glc|sc0"), flag("slc", slc, "slc|nt"), flag("scc", scc, "scc|sc1")]


def scalar_encodings() -> list[Encoding]:
    sdst, ssrc0, ssrc1 = register("sdst", 16, 7), register("ssrc0", 0, 8), register("ssrc1", 8, 8)
    immediate = bits("immediate", 0, 16)
    counts = Field("vmcnt", ((0, 4), (14, 2))), bits("expcnt", 4, 3), bits("lgkmcnt", 8, 4)
    listed = ", ".join(f'("{count.name}", {{}})' for count in counts)
    waitcnt = Item("counts", f"Counts(&[{listed}])", tuple(count.item() for count in counts))

    def index_mode(low: int) -> Symbolic:
        return Symbolic(bits("index_mode", low, 4), "Named", r"(gpr_idx.*)", range(16))

    sopp: list[OperandSlot] = [
        Given(immediate, 0, r"vmcnt.*", waitcnt),
        Symbolic(bits("message", 0, 16), "Message", r"(sendmsg\(MSG.*)", range(1, 1024)),
        index_mode(0),
        Number(immediate),
    ]
    hardware_register = Symbolic(bits("hwreg", 0, 6), "HardwareRegister", r"hwreg\((HW_\w+).*", range(1, 64))
    sources = [ssrc0.field, ssrc1.field]
    return [
        Encoding("sopp", "Sequencer", 4, 0xFF800000, 0xBF800000, bits("op", 16, 7), sopp),
        Encoding(
            "sopc",
            "Scalar",
            4,
            0xFF800000,
            0xBF000000,
            bits("op", 16, 7),
            [ssrc0, ssrc1, index_mode(8)],
            literals=sources,
        ),
        Encoding("sop1", "Scalar", 4, 0xFF800000, 0xBE800000, bits("op", 8, 8), [sdst, ssrc0], literals=sources[:1]),
        Encoding(
            "sopk", "Scalar", 4, 0xF0000000, 0xB0000000, bits("op", 23, 5), [sdst, hardware_register, Number(immediate)]
        ),
        Encoding(
            "sop2", "Scalar", 4, 0xC0000000, 0x80000000, bits("op", 23, 7), [sdst, ssrc0, ssrc1], literals=sources
        ),
    ]


def dpp_modifiers() -> list[ModifierSlot]:
    lanes = tuple(bits(f"lane{lane}", 40 + 2 * lane, 2).item() for lane in range(4))
    quad = Item("quad_perm", 'Lanes("quad_perm", &[{}, {}, {}, {}], None)', lanes)
    control = bits("dpp_control", 40, 9)
    return [
        Given(control, 0, r"quad_perm.*", choice(bits("across_rows", 48).item(), {1: NOTHING}, quad)),
        Named(control, r"(row|wave)_(?!mask).*", range(0x101, 0x160)),
        Number(bits("row_mask", 60, 4), "row_mask:"),
        Number(bits("bank_mask", 56, 4), "bank_mask:"),
        flag("bound_ctrl", 51, "bound_ctrl.*"),
    ]


def short_vector_encodings(name: str, mask: int, value: int, opcode: Field) -> list[Encoding]:
    """VOP1, VOP2 or VOPC, after the SDWA and DPP forms that a special first source calls for."""
    compares = name == "vopc"
    vdst, src0 = register("vdst", 17, 8), register("src0", 0, 9)
    sdwa_operands: list[OperandSlot] = [
        register("sdst", 40, 7) if compares else vdst,
        Register(bits("src0", 32, 8), (51, 52, 53), scalar=55),
        Register(bits("src1", 9, 8), (59, 60, 61), scalar=63),
    ]
    result: list[ModifierSlot] = [
        flag("clamp", 45),
        Named(bits("omod", 46, 2), r"(mul|div):\d"),
        Named(bits("dst_sel", 40, 3), r"dst_sel.*", range(7)),
        Named(bits("dst_unused", 43, 2), r"dst_unused.*", range(3)),
    ]
    selects = [Named(bits(f"src{index}_sel", 48 + 8 * index, 3), f"src{index}_sel.*", range(7)) for index in (0, 1)]
    sdwa_modifiers = [*([] if compares else result), *selects]
    selectors = [Selector(bits("has_sdst", 47))] if compares else []
    sdwa = Encoding(
        f"{name}_sdwa", "Vector", 8, mask | 511, value | 249, opcode, sdwa_operands, sdwa_modifiers, selectors
    )
    sdwa.required = [6 << 40]  # Conversions from 8-bit floats write only whole words.
    dpp: list[OperandSlot] = [vdst, register("src0", 32, 8, 52, 53), register("src1", 9, 8, 54, 55)]
    return [
        sdwa,
        Encoding(f"{name}_dpp", "Vector", 8, mask | 511, value | 250, opcode, dpp, dpp_modifiers()),
        Encoding(name, "Vector", 4, mask, value, opcode, [vdst, src0, register("src1", 9, 8)], literals=[src0.field]),
    ]


def attribute(number: Field, channel: Field) -> Given:
    template = (
        'Joined(&[Text("attr"), Number("", {}, Decimal), Named({}, &[(0, ".x"), (1, ".y"), (2, ".z"), (3, ".w")])])'
    )
    return Given(number, 0, r"attr.*", Item("attribute", template, (number.item(), channel.item())))


def parameter(low: int) -> Symbolic:
    return Symbolic(bits("parameter", low, 2), "Named", r"(p\d+)", range(3))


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
    encoding.also = bits("product", 80, 16), opcode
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
    vop3p.required = [1 << 14 | 3 << 59]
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
    interpolation: list[OperandSlot] = [
        attribute(bits("attribute", 10, 6), bits("channel", 8, 2)),
        parameter(0),
        register("vdst", 18, 8),
        register("src", 0, 8),
    ]
    return [
        scaled_matrix("16x16", 0xD3AD),
        scaled_matrix("32x32", 0xD3AE),
        vop3p,
        Encoding("vop3", "Vector", 8, 0xFC000000, 0xD0000000, bits("op", 16, 10), operands, modifiers),
        Encoding("vintrp", "Vector", 4, 0xFC000000, 0xD4000000, bits("op", 16, 2), interpolation),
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


def lds() -> Encoding:
    operands: list[OperandSlot] = [
        register(name, low, 8, 25) for name, low in (("address", 32), ("data0", 40), ("data1", 48), ("vdst", 56))
    ]
    offset = bits("offset", 0, 16)
    modifiers: list[ModifierSlot] = [
        Given(offset, 0x8000, r"offset:swizzle.*", Item("swizzle", "Swizzle({})", (offset.item(),))),
        Number(offset, "offset:"),
        Number(bits("offset0", 0, 8), "offset0:"),
        Number(bits("offset1", 8, 8), "offset1:"),
        flag("gds", 16),
    ]
    return Encoding("ds", "Lds", 8, 0xFC000000, 0xD8000000, bits("op", 17, 8), operands, modifiers, required=[1 << 16])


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
        required=[1 << 16, 1 << 13],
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
        required=[1 << 16] if name == "mubuf" else [],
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


def export() -> Encoding:
    operands: list[OperandSlot] = [register(f"src{index}", 32 + 8 * index, 8) for index in range(4)]
    modifiers: list[ModifierSlot] = [flag("done", 11), flag("compr", 10), flag("vm", 12)]
    selectors = [Selector(bits("compr", 10)), *(Selector(bits(f"enable{index}", index)) for index in range(4))]
    return Encoding("exp", "Export", 8, 0xFC000000, 0xC4000000, bits("target", 4, 6), operands, modifiers, selectors)


FAMILY = Family(
    "gfx9",
    ["gfx908", "gfx90a", "gfx942", "gfx950"],
    [
        *short_vector_encodings("vop1", 0xFE000000, 0x7E000000, bits("op", 9, 8)),
        *short_vector_encodings("vopc", 0xFE000000, 0x7C000000, bits("op", 17, 8)),
        *short_vector_encodings("vop2", 0x80000000, 0, bits("op", 25, 6)),
        *long_vector_encodings(),
        *scalar_encodings(),
        lds(),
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
        export(),
    ],
)
