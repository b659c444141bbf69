//! Why a wave spent a cycle at an instruction.

use crate::model::{Category, Class, Enumeration, Unit, enumeration};

enumeration! {
    pub enum Reason {
        /// Waiting for global, buffer, scratch, image or flat accesses.
        WaitVectorMemory = "wait_vector_memory",
        WaitLds = "wait_lds",
        WaitScalarMemory = "wait_scalar_memory",
        /// In a wait with nothing known to be outstanding, or in another instruction that the sequencer handles.
        WaitOther = "wait_other",
        Barrier = "barrier",
        /// Ready, but held back until its pipe, or a result that it needs, was free.
        BusyValu = "busy_valu",
        BusyMatrix = "busy_matrix",
        BusyScalar = "busy_scalar",
        BusyScalarMemory = "busy_scalar_memory",
        BusyVectorMemory = "busy_vector_memory",
        BusyLds = "busy_lds",
        Nop = "nop",
        /// In `s_endpgm`, until the last stores complete.
        Drain = "drain",
        /// In a trap handler, or switched out.
        Suspended = "suspended",
        /// Between instructions: fetching, or waiting for a turn.
        Idle = "idle",
        Issue = "issue",
        /// From a listing that does not tell stall from issue.
        BusyOrIssue = "busy_or_issue",
    }
}

impl Reason {
    pub const COUNT: usize = Self::ALL.len();

    /// The reasons for an instruction's stall and for the rest of its duration.
    /// What a wait waited for takes a replay to tell, so here it is [`Reason::WaitOther`].
    pub fn of(class: Class, unit: Unit) -> (Self, Self) {
        let throughout = |reason| (reason, reason);
        let busy = |reason| (reason, Self::Issue);
        match (class, unit) {
            (Class::Barrier, _) => throughout(Self::Barrier),
            (Class::Nop, _) => throughout(Self::Nop),
            (Class::End, _) => throughout(Self::Drain),
            (Class::Matrix, _) => busy(Self::BusyMatrix),
            (Class::Branch, _) | (_, Unit::Scalar) => busy(Self::BusyScalar),
            (_, Unit::Vector) => busy(Self::BusyValu),
            (_, Unit::ScalarMemory) => busy(Self::BusyScalarMemory),
            (_, Unit::VectorMemory | Unit::Flat | Unit::Bvh | Unit::Export) => busy(Self::BusyVectorMemory),
            (_, Unit::Lds) => busy(Self::BusyLds),
            (_, Unit::Sequencer | Unit::Unknown) => throughout(Self::WaitOther),
        }
    }

    /// The same for a record with no address, from what the hardware reported.
    pub(super) fn of_category(category: Category) -> (Self, Self) {
        let unit = match category {
            Category::Context => return (Self::Suspended, Self::Suspended),
            Category::Salu | Category::Jump | Category::Next => Unit::Scalar,
            Category::Valu => Unit::Vector,
            Category::Smem => Unit::ScalarMemory,
            Category::Vmem | Category::Flat | Category::Bvh => Unit::VectorMemory,
            Category::Lds => Unit::Lds,
            Category::None | Category::Immed | Category::Message => Unit::Sequencer,
        };
        Self::of(Class::Other, unit)
    }
}
