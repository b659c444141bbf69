//! gfx1250 has 1,024 VGPRs, but operands name only 256. `s_set_vgpr_msb` picks the bank of 256 that each operand of the
//! instructions after it means, and LLVM shows the result in a comment: `v0 /*v256*/`.

use super::encoding::{Encoding, Field, Opcode, Words};
use super::operand::Operand;

const SETTING: Field = Field::new(0, 8);
const BLOCK_ENDS: &[&str] = &["s_branch", "s_cbranch", "s_set_pc", "s_add_pc", "s_endpgm", "s_code_end"];

#[derive(Clone, Copy, Default)]
pub struct Banks {
    /// Two bits for each of the three sources and the result.
    setting: u32,
    operands: &'static [Field],
    /// The constant of `v_fmamk` counts as its second source, which makes the register after it the third.
    skips_second: bool,
}

impl Banks {
    /// Prepares for the operands of an instruction.
    pub fn enter(&mut self, encoding: &Encoding, opcode: &Opcode) {
        if self.setting != 0 && !opcode.mnemonic.starts_with("v_wmma_ld_scale") {
            self.operands = encoding.banks;
            self.skips_second = matches!(opcode.operands, [.., Operand::Literal(_) | Operand::WideLiteral, _]);
        }
    }

    pub fn of(&self, operand: Field) -> Option<u32> {
        let place = self.operands.iter().position(|&field| field == operand)?;
        let place = if place == 1 && self.skips_second { 2 } else { place };
        Some(self.setting >> (2 * place) & 3)
    }

    /// What holds after an instruction. Like LLVM, this assumes the first bank wherever a branch may have led.
    pub fn after(self, words: &Words, text: &[u8]) -> Self {
        if text.starts_with(b"s_set_vgpr_msb") {
            Self { setting: words.get(SETTING), ..Self::default() }
        } else if self.setting != 0 && BLOCK_ENDS.iter().any(|end| text.starts_with(end.as_bytes())) {
            Self::default()
        } else {
            self
        }
    }
}
