"""What the encodings of several families have in common."""

from dataclasses import replace

from layout import (
    Encoding,
    Field,
    Given,
    ModifierSlot,
    Named,
    Number,
    OperandSlot,
    Register,
    Selector,
    Symbolic,
    bits,
)
from rust import NOTHING, Item, choice, joined

IMMEDIATE = bits("immediate", 0, 16)
SDWA, DPP16, DPP8 = 249, 250, (233, 234)  # First sources that call for a further word.
ROW_SHARE = 0x150  # The only DPP control for 64-bit operands.


def flag(name: str, bit: int, pattern: str = "") -> Named:
    return Named(bits(name, bit), pattern or name)


def register(name: str, low: int, width: int, *switches: int) -> Register:
    return Register(bits(name, low, width), switches)


def counts(*fields: Field) -> Item:
    listed = ", ".join(f'("{count.name}", {{}})' for count in fields)
    return Item("counts", f"Counts(&[{listed}])", tuple(count.item() for count in fields))


def sopp(name: str, symbolic: list[OperandSlot], chips: tuple[str, ...] = ()) -> Encoding:
    operands = [
        *symbolic,
        Symbolic(bits("message", 0, 16), "Message", r"(sendmsg\(MSG.*)", range(1, 1024)),
        Number(IMMEDIATE),
    ]
    return Encoding(name, "Sequencer", 4, 0xFF800000, 0xBF800000, bits("op", 16, 7), operands, chips=chips)


def scalar_arithmetic(symbolic: dict[str, OperandSlot]) -> list[Encoding]:
    """`symbolic` holds the operands that only one family has, by the name of their encoding."""
    sdst, ssrc0, ssrc1 = register("sdst", 16, 7), register("ssrc0", 0, 8), register("ssrc1", 8, 8)
    hardware_register = Symbolic(bits("hwreg", 0, 6), "HardwareRegister", r"hwreg\((HW_\w+).*", range(1, 64))

    def encoding(name: str, mask: int, value: int, opcode: Field, *operands: OperandSlot) -> Encoding:
        own = [symbolic[name]] if name in symbolic else []
        literals = [source.field for source in (ssrc0, ssrc1) if source in operands]
        return Encoding(name, "Scalar", 4, mask, value, opcode, [*own, *operands], literals=literals)

    return [
        encoding("sopc", 0xFF800000, 0xBF000000, bits("op", 16, 7), ssrc0, ssrc1),
        encoding("sop1", 0xFF800000, 0xBE800000, bits("op", 8, 8), sdst, ssrc0),
        encoding("sopk", 0xF0000000, 0xB0000000, bits("op", 23, 5), sdst, hardware_register, Number(IMMEDIATE)),
        encoding("sop2", 0xC0000000, 0x80000000, bits("op", 23, 7), sdst, ssrc0, ssrc1),
    ]


def dpp_modifiers(start: int) -> list[ModifierSlot]:
    """Those of a DPP word that begins at bit `start`."""
    lanes = tuple(bits(f"lane{lane}", start + 8 + 2 * lane, 2).item() for lane in range(4))
    quad = Item("quad_perm", 'Lanes("quad_perm", &[{}, {}, {}, {}], None)', lanes)
    control = bits("dpp_control", start + 8, 9)
    return [
        Given(control, 0, r"quad_perm.*", choice(bits("across_rows", start + 16).item(), {1: NOTHING}, quad)),
        Named(control, r"(row|wave)_(?!mask).*", range(0x101, 0x170)),
        Number(bits("row_mask", start + 28, 4), "row_mask:"),
        Number(bits("bank_mask", start + 24, 4), "bank_mask:"),
        flag("bound_ctrl", start + 19, "bound_ctrl.*"),
        flag("fi", start + 18, "fi:.*"),
    ]


def short_vector_encodings(*, sdwa_chips: tuple[str, ...] = (), has_dpp8: bool = False) -> list[Encoding]:
    """VOP1, VOPC and VOP2, each after the forms that a special first source calls for."""
    operands: list[OperandSlot] = [register("vdst", 17, 8), register("src0", 0, 9), register("src1", 9, 8)]
    dpp: list[OperandSlot] = [operands[0], register("src0", 32, 8, 52, 53), register("src1", 9, 8, 54, 55)]
    encodings = []
    for name, mask, value, opcode in (
        ("vop1", 0xFE000000, 0x7E000000, bits("op", 9, 8)),
        ("vopc", 0xFE000000, 0x7C000000, bits("op", 17, 8)),
        ("vop2", 0x80000000, 0, bits("op", 25, 6)),
    ):
        source = operands[1].field
        plain = Encoding(name, "Vector", 4, mask, value, opcode, operands, literals=[source])
        longer = replace(plain, size=8, literals=[], operands=dpp)
        encodings.append(sdwa(replace(longer, chips=sdwa_chips), source))
        encodings.append(dpp16(longer, source))
        if has_dpp8:
            encodings.append(dpp8(longer, source))
        encodings.append(plain)
    return encodings


def dpp16(base: Encoding, source: Field) -> Encoding:
    modifiers = [*base.modifiers, *dpp_modifiers(8 * base.size - 32)]
    return replace(
        base,
        name=f"{base.name}_dpp",
        also=(source, (DPP16,)),
        modifiers=modifiers,
        starts=(*base.starts, *(start | ROW_SHARE << 8 * base.size - 24 for start in base.starts)),
    )


def dpp8(base: Encoding, source: Field) -> Encoding:
    lanes = [bits(f"lane{lane}", 8 * base.size - 24 + 3 * lane, 3) for lane in range(8)]
    item = Item("dpp8", f'Lanes("dpp8", &[{", ".join(["{}"] * 8)}], None)', tuple(lane.item() for lane in lanes))
    own: list[ModifierSlot] = [Given(lanes[0], 0, "dpp8.*", item), Named(source, "fi:.*", range(DPP8[0], DPP8[1] + 1))]
    return replace(base, name=f"{base.name}_dpp8", also=(source, DPP8), modifiers=[*base.modifiers, *own])


def sdwa(base: Encoding, source: Field) -> Encoding:
    compares = base.name == "vopc"
    operands: list[OperandSlot] = [
        register("sdst", 40, 7) if compares else register("vdst", 17, 8),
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
    return replace(
        base,
        name=f"{base.name}_sdwa",
        also=(source, (SDWA,)),
        operands=operands,
        modifiers=[*([] if compares else result), *selects],
        selectors=[Selector(bits("has_sdst", 47))] if compares else [],
        starts=(0, 6 << 40),  # Conversions from 8-bit floats write only whole words.
    )


def attribute(number: Field, channel: Field) -> Given:
    index = Item("attribute_number", 'Number("attr", {}, Decimal)', (number.item(),))
    axis = Item("channel", 'Named({}, &[(0, ".x"), (1, ".y"), (2, ".z"), (3, ".w")])', (channel.item(),))
    return Given(number, 0, r"attr.*", joined("attribute", "", (index, axis)))


def parameter(low: int) -> Symbolic:
    return Symbolic(bits("parameter", low, 2), "Named", r"(p\d+)", range(3))


def vintrp(value: int, chips: tuple[str, ...] = ()) -> Encoding:
    operands: list[OperandSlot] = [
        attribute(bits("attribute", 10, 6), bits("channel", 8, 2)),
        parameter(0),
        register("vdst", 18, 8),
        register("src", 0, 8),
    ]
    return Encoding("vintrp", "Vector", 4, 0xFC000000, value, bits("op", 16, 2), operands, chips=chips)


def lds(gds: int) -> Encoding:
    operands: list[OperandSlot] = [
        register(name, low, 8, 25) for name, low in (("address", 32), ("data0", 40), ("data1", 48), ("vdst", 56))
    ]
    offset = bits("offset", 0, 16)
    modifiers: list[ModifierSlot] = [
        Given(offset, 0x8000, r"offset:swizzle.*", Item("swizzle", "Swizzle({})", (offset.item(),))),
        Number(offset, "offset:"),
        Number(bits("offset0", 0, 8), "offset0:"),
        Number(bits("offset1", 8, 8), "offset1:"),
        flag("gds", gds),
    ]
    return Encoding(
        "ds", "Lds", 8, 0xFC000000, 0xD8000000, bits("op", gds + 1, 8), operands, modifiers, starts=(0, 1 << gds)
    )


def export(value: int) -> Encoding:
    operands: list[OperandSlot] = [register(f"src{index}", 32 + 8 * index, 8) for index in range(4)]
    modifiers: list[ModifierSlot] = [flag("done", 11), flag("compr", 10), flag("vm", 12), flag("row_en", 13)]
    selectors = [Selector(bits("compr", 10)), *(Selector(bits(f"enable{index}", index)) for index in range(4))]
    return Encoding("exp", "Export", 8, 0xFC000000, value, bits("target", 4, 6), operands, modifiers, selectors)
