//! The kinds of operands and modifiers that the opcode tables are written in.

use super::encoding::Field;

/// Texts by the value of a field, in its order.
pub type Names = &'static [(u32, &'static str)];

/// An operand or modifier. One that prints nothing gets no separator either.
#[derive(Clone, Copy)]
pub enum Operand {
    Register(Registers),
    Text(&'static str),
    /// A prefix and a number.
    Number(&'static str, Field, Style),
    /// The same, but left out if it is zero.
    NonZero(&'static str, Field, Style),
    /// The word after the instruction, which this opcode always has.
    Literal(Style),
    /// The two words after it, which hold a double.
    WideLiteral,
    /// Left out if the value has no name.
    Named(Field, Names),
    /// `name:[0,1,0]`, left out if every lane holds the default.
    Lanes(&'static str, &'static [Field], Option<u32>),
    /// The operand listed for the field's value, or else the last one.
    Choice(Field, &'static [(u32, Operand)], &'static Operand),
    /// This text and the operand, or nothing if the operand prints nothing.
    Prefixed(&'static str, &'static Operand),
    /// With this text between them.
    Joined(&'static str, &'static [Operand]),
    /// `vmcnt(1) lgkmcnt(0)`. A count at its maximum is left out, unless all are.
    Counts(&'static [(&'static str, Field)]),
    /// `hwreg(HW_REG_MODE, 0, 4)`, with the field of the register's number.
    HardwareRegister(Field, Names),
    /// `sendmsg(MSG_INTERRUPT)`
    Message(Field, Names),
    /// `offset:swizzle(SWAP,1)`
    Swizzle(Field),
}

#[derive(Clone, Copy)]
pub enum Style {
    Decimal,
    Signed,
    Hex,
    SignedHex,
    /// Decimal up to this value, then hexadecimal.
    HexAbove(u32),
    /// As the inline constant of that value if there is one, or else hexadecimal.
    Inline,
}

/// The type of a source, as far as it changes how constants print.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Constants {
    B32,
    I64,
    F64,
    I16,
    F16,
    Bf16,
    PairF16,
    PairBf16,
    /// Always encoded as a literal.
    NeverInline,
}

#[derive(Clone, Copy)]
pub enum Switch {
    Off,
    On,
    If(u8),
    Unless(u8),
}

/// Which half of a VGPR a 16-bit operand names, as in `v1.h`.
#[derive(Clone, Copy)]
pub enum Half {
    Whole,
    /// The top bit of the VGPR's number picks the high half.
    InNumber,
    HighIf(u8),
}

/// A run of registers, or a constant in their place.
#[derive(Clone, Copy)]
pub struct Registers {
    pub field: Field,
    pub count: u8,
    /// The field counts in steps of this many registers.
    pub scale: u8,
    /// Adds one to the register's number.
    pub odd: Switch,
    pub half: Half,
    /// The field is the number of a VGPR. Otherwise it is a source code, in which VGPRs start at 256.
    pub vector: Switch,
    pub accumulator: Switch,
    pub neg: Switch,
    pub abs: Switch,
    pub sext: Switch,
    pub constants: Constants,
}

pub const fn source(field: Field, count: u8) -> Registers {
    let (off, half, constants) = (Switch::Off, Half::Whole, Constants::B32);
    Registers {
        field,
        count,
        scale: 1,
        odd: off,
        half,
        vector: off,
        accumulator: off,
        neg: off,
        abs: off,
        sext: off,
        constants,
    }
}

pub const fn vector(field: Field, count: u8) -> Registers {
    Registers { vector: Switch::On, ..source(field, count) }
}

impl Registers {
    pub const fn scaled(self, scale: u8) -> Self {
        Self { scale, ..self }
    }

    pub const fn odd_unless(self, bit: u8) -> Self {
        Self { odd: Switch::Unless(bit), ..self }
    }

    pub const fn halves(self) -> Self {
        Self { half: Half::InNumber, ..self }
    }

    pub const fn high_if(self, bit: u8) -> Self {
        Self { half: Half::HighIf(bit), ..self }
    }

    pub const fn constants(self, constants: Constants) -> Self {
        Self { constants, ..self }
    }

    pub const fn accumulator(self) -> Self {
        Self { accumulator: Switch::On, ..self }
    }

    pub const fn acc_if(self, bit: u8) -> Self {
        Self { accumulator: Switch::If(bit), ..self }
    }

    pub const fn scalar_if(self, bit: u8) -> Self {
        Self { vector: Switch::Unless(bit), ..self }
    }

    pub const fn neg_if(self, bit: u8) -> Self {
        Self { neg: Switch::If(bit), ..self }
    }

    pub const fn abs_if(self, bit: u8) -> Self {
        Self { abs: Switch::If(bit), ..self }
    }

    pub const fn sext_if(self, bit: u8) -> Self {
        Self { sext: Switch::If(bit), ..self }
    }
}
