//! The opcodes of each family of chips, which `xtask/opcodes/generate.py` derives from LLVM.

#[rustfmt::skip]
pub mod gfx9;
#[rustfmt::skip]
pub mod rdna;

use super::encoding::{Chips, Encoding, Field, Opcode, first_rows, op};
use super::operand::{Constants::*, Operand, Operand::*, Style::*, source, vector};
use crate::model::Unit;
