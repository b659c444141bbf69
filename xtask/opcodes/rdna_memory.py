"""The memory encodings of gfx10.3 to gfx1250, whose fields move with each generation."""

from dataclasses import replace

from layout import Encoding, Field, ModifierSlot, Named, Number, OperandSlot, Scattered, Selector, bits
from shared import flag, register

GFX10, GFX11, GFX1250 = ("gfx1030",), ("gfx1100", "gfx1150"), ("gfx1250",)
GFX12 = ("gfx1200", *GFX1250)
GFX10_NULL, NULL = 125, 124  # The source code that turns a scalar operand off.
MASK = 0xFC000000


def flags(**places: int) -> list[ModifierSlot]:
    return [flag(name, bit) for name, bit in places.items()]


def hints(scope: int, width: int, non_volatile: int) -> list[ModifierSlot]:
    """The cache policy of gfx12. The temporal hint follows the scope, on which its name depends."""
    return [
        Named(bits("hint", scope, 2 + width), "th:.*"),
        Named(bits("scope", scope, 2), "scope:.*"),
        flag("nv", non_volatile),
    ]


VECTOR_HINTS = hints(50, 3, 7)
RETURNS = Selector(bits("returns", 52), only="atomic")


def scalar_memory(name: str, chips: tuple[str, ...], opcode: Field, policy: list[ModifierSlot]) -> Encoding:
    offset, soffset = bits("offset", 32, 24 if chips == GFX12 else 21), register("soffset", 57, 7)
    operands: list[OperandSlot] = [
        register("sdata", 6, 7),
        register("sbase", 0, 6),
        soffset,
        Number(offset),
        Number(bits("probe", 6, 7)),
    ]
    selectors = [
        Selector(soffset.field, (0, GFX10_NULL if chips == GFX10 else NULL)),
        Selector(offset, (1, 0), "gfx1[01]"),
    ]
    modifiers = [Number(offset, "offset:"), *policy]
    return Encoding(name, "ScalarMemory", 8, MASK, 0xF4000000, opcode, operands, modifiers, selectors, chips=chips)


def segments(base: Encoding, suffix: str, segment: Field) -> list[Encoding]:
    mask = segment.put(base.mask, 3)
    return [
        replace(base, name=name + suffix, unit=unit, mask=mask, value=segment.put(base.value, value))
        for name, unit, value in (("global", "VectorMemory", 2), ("scratch", "VectorMemory", 1), ("flat", "Flat", 0))
    ]


def flat_encodings() -> list[Encoding]:
    saddr = register("saddr", 48, 7)
    operands: list[OperandSlot] = [register("vaddr", 32, 8), register("vdata", 40, 8), register("vdst", 56, 8), saddr]
    gfx10 = Encoding(
        "",
        "",
        8,
        MASK,
        0xDC000000,
        bits("op", 18, 7),
        operands,
        [Number(bits("offset", 0, 12), "offset:"), *flags(glc=16, slc=17, dlc=12, lds=13)],
        [
            Selector(saddr.field, (0, GFX10_NULL, 127)),
            Selector(bits("lds", 13)),
            Selector(bits("glc", 16), only="atomic"),
        ],
        starts=tuple(off << 48 | glc << 16 for off in (0, GFX10_NULL) for glc in (0, 1)),
        chips=GFX10,
    )
    gfx11 = replace(
        gfx10,
        modifiers=[Number(bits("offset", 0, 13), "offset:"), *flags(glc=14, slc=15, dlc=13)],
        selectors=[
            Selector(saddr.field, (0, NULL)),
            Selector(bits("has_vaddr", 55)),
            Selector(bits("glc", 14), only="atomic"),
        ],
        starts=tuple(off << 48 | glc << 14 for off in (0, NULL) for glc in (0, 1)),
        chips=GFX11,
    )
    saddr = register("saddr", 0, 7)
    gfx12 = Encoding(
        "",
        "",
        12,
        MASK,
        0xEC000000,
        bits("op", 14, 8),
        [register("vaddr", 64, 8), register("vdata", 55, 8), register("vdst", 32, 8), saddr],
        [Number(bits("offset", 72, 24), "offset:"), flag("scale_offset", 48), *VECTOR_HINTS],
        [Selector(saddr.field, (0, NULL)), Selector(bits("has_vaddr", 49)), RETURNS],
        starts=(0, NULL, 1 << 52, NULL | 1 << 52),
        chips=GFX12,
        banks=("vaddr", "vdata", "", "vdst"),
    )
    return [
        *segments(gfx10, "_gfx10", bits("segment", 14, 2)),
        *segments(gfx11, "_gfx11", bits("segment", 16, 2)),
        *segments(gfx12, "_gfx12", bits("segment", 24, 2)),
    ]


def buffer_encodings() -> list[Encoding]:
    def pair(
        suffix: str, chips: tuple[str, ...], opcodes: tuple[Field, Field], *, offen: int, tfe: int, **policy: int
    ) -> list[Encoding]:
        operands: list[OperandSlot] = [
            register("vaddr", 32, 8),
            register("vdata", 40, 8),
            register("resource", 48, 5),
            register("soffset", 56, 8),
        ]
        modifiers = [
            *flags(idxen=offen + 1, offen=offen),
            Number(bits("offset", 0, 12), "offset:"),
            *flags(**policy, tfe=tfe),
        ]
        selectors = [Selector(bits("addressing", offen, 2), (0, 1, 2, 3)), Selector(bits("tfe", tfe))]
        untyped = Encoding(
            f"mubuf{suffix}",
            "VectorMemory",
            8,
            MASK,
            0xE0000000,
            opcodes[0],
            operands,
            modifiers,
            selectors,
            starts=(0, 1 << 14),
            chips=chips,
        )
        typed = replace(
            untyped,
            name=f"mtbuf{suffix}",
            value=0xE8000000,
            opcode=opcodes[1],
            modifiers=[Named(bits("format", 19, 7), "format:.*"), *modifiers],
        )
        if chips == GFX10:
            untyped = replace(
                untyped, modifiers=[*modifiers, flag("lds", 16)], selectors=[*selectors, Selector(bits("lds", 16))]
            )
        return [untyped, typed]

    gfx12 = Encoding(
        "buffer_gfx12",
        "VectorMemory",
        12,
        MASK,
        0xC4000000,
        bits("op", 14, 8),
        [register("vaddr", 64, 8), register("vdata", 32, 8), register("resource", 41, 7), register("soffset", 0, 7)],
        [
            Named(bits("format", 55, 7), "format:.*"),
            *flags(idxen=63, offen=62),
            Number(bits("offset", 72, 24), "offset:"),
            *VECTOR_HINTS,
            flag("tfe", 22),
        ],
        [Selector(bits("addressing", 62, 2), (0, 1, 2, 3)), Selector(bits("tfe", 22))],
        starts=(0, 1 << 55, 1 << 52, 1 << 55 | 1 << 52),
        chips=GFX12,
        banks=("vaddr", "", "", "vdata"),
    )
    return [
        *pair(
            "_gfx10",
            GFX10,
            (bits("op", 18, 8), Field("op", ((16, 3), (53, 1)))),
            offen=12,
            tfe=55,
            glc=14,
            slc=54,
            dlc=15,
        ),
        *pair("_gfx11", GFX11, (bits("op", 18, 8), bits("op", 15, 4)), offen=54, tfe=53, glc=14, slc=12, dlc=13),
        gfx12,
    ]


def image(base: Encoding, addresses: list[int], *, dmask: int, dim: int, unorm: int | None, **places: int) -> Encoding:
    """Adds the addresses, and the fields that decide how many of them there are, and how many data registers."""
    channels, shape = bits("dmask", dmask, 4), bits("dim", dim, 3)
    runs = Scattered(tuple(bits(f"vaddr{at}", low, 8) for at, low in enumerate(addresses)))
    leading = [Number(channels, "dmask:"), Named(shape, "dim:.*"), *(flags(unorm=unorm) if unorm else [])]
    selectors = [
        *(Selector(bits(name, places[name]), operand=0) for name in ("tfe", "d16")),
        Selector(channels, tuple(range(16)), operand=0),
        *(
            [Selector(base.extra_words, tuple(range(1 << base.extra_words.width)), operand=1)]
            if base.extra_words
            else []
        ),
        Selector(bits("a16", places["a16"]), operand=1),
        Selector(shape, tuple(range(8)), operand=1),
    ]
    # Two channels suit every atomic. Ray tracing fixes more bits.
    rays = channels.put(1 << places["r128"] | (1 << unorm if unorm else 0), 15)
    return replace(
        base,
        operands=[runs, register("vaddr0", addresses[0], 8), *base.operands],
        modifiers=[*leading, *base.modifiers, *flags(**places)],
        selectors=selectors,
        starts=(channels.put(0, 3), rays),
    )


def image_encodings() -> list[Encoding]:
    def mimg(name: str, chips: tuple[str, ...], opcode: Field, sampler: int, nsa: Field, **policy: int) -> Encoding:
        operands: list[OperandSlot] = [
            register("vdata", 40, 8),
            register("resource", 48, 5),
            register("sampler", sampler, 5),
        ]
        return Encoding(
            name, "VectorMemory", 8, MASK, 0xF0000000, opcode, operands, flags(**policy), chips=chips, extra_words=nsa
        )

    def vimage(name: str, value: int, *sampler: OperandSlot) -> Encoding:
        operands = [register("vdata", 32, 8), register("resource", 41, 7), *sampler]
        return Encoding(
            name, "VectorMemory", 12, MASK, value, bits("op", 14, 8), operands, VECTOR_HINTS, chips=("gfx1200",)
        )

    gfx10 = mimg("image_gfx10", GFX10, Field("op", ((18, 7), (0, 1))), 53, bits("nsa", 1, 2), glc=13, slc=25, dlc=7)
    gfx11 = mimg("image_gfx11", GFX11, bits("op", 18, 8), 58, bits("nsa", 0), glc=14, slc=12, dlc=13)
    gfx12, sample = vimage("image_gfx12", 0xD0000000), vimage("sample_gfx12", 0xE4000000, register("sampler", 55, 7))
    return [
        image(gfx10, [32, *range(64, 160, 8)], dmask=8, dim=3, unorm=12, r128=15, a16=62, tfe=16, lwe=17, d16=63),
        image(gfx11, [32, *range(64, 96, 8)], dmask=8, dim=2, unorm=7, r128=15, a16=16, tfe=53, lwe=54, d16=17),
        image(gfx12, [*range(64, 96, 8), 56], dmask=22, dim=0, unorm=None, r128=4, a16=6, tfe=55, d16=5),
        image(sample, [*range(64, 96, 8)], dmask=22, dim=0, unorm=13, r128=4, a16=6, tfe=3, lwe=40, d16=5),
    ]


def tensor() -> Encoding:
    operands: list[OperandSlot] = [register(f"group{index}", 64 + 8 * index, 7) for index in range(4)]
    selectors = [Selector(Field("more_groups", ((80, 16),)), (0, NULL << 8 | NULL))]
    modifiers = [*flags(r128=4), *VECTOR_HINTS]
    return Encoding(
        "tensor",
        "VectorMemory",
        12,
        MASK,
        0xD0000000,
        bits("op", 14, 8),
        operands,
        modifiers,
        selectors,
        starts=(NULL << 56 | 1 << 22 | 1,),
        chips=GFX1250,
    )


def memory_encodings() -> list[Encoding]:
    return [
        scalar_memory("smem_gfx10", GFX10, bits("op", 18, 8), flags(glc=16, dlc=14)),
        scalar_memory("smem_gfx11", GFX11, bits("op", 18, 8), flags(glc=14, dlc=13)),
        scalar_memory("smem_gfx12", GFX12, bits("op", 13, 6), [flag("scale_offset", 56), *hints(21, 2, 20)]),
        *flat_encodings(),
        *buffer_encodings(),
        *image_encodings(),
        tensor(),
    ]
