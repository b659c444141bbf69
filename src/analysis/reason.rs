//! Why a wave spent a cycle at an instruction.

use crate::model::enumeration;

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
    }
}
