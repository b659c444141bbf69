//! Plain types that every other module speaks. Nothing here knows of files or Arrow.

mod code;
mod diagnostic;
mod enumeration;
pub mod limits;
mod operation;
mod run;
mod sample;
mod trace;

pub use code::*;
pub use diagnostic::*;
pub use enumeration::Enumeration;
pub(crate) use enumeration::enumeration;
pub use operation::*;
pub use run::*;
pub use sample::*;
pub use trace::*;

/// Shader clock cycles. Each trace has its own clock.
pub type Cycles = i64;

/// An address as the ELF file gives it.
pub type Vaddr = u64;

/// An address in the GPU's memory.
pub type LoadAddress = u64;

enumeration! {
    /// A family of chips that share a trace format and their wait counters.
    pub enum Generation {
        Gfx9 = "gfx9",
        Gfx10 = "gfx10",
        Gfx11 = "gfx11",
        Gfx12 = "gfx12",
        Gfx1250 = "gfx1250",
    }
}
