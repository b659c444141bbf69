//! Tables of the code that ran, and of its source.

use super::declare::tables;
use crate::model::{Class, Unit};

tables! {
    /// A code object whose code ran, or that the profiler saw loaded.
    code_objects: CodeObjects of CodeObjectRow {
        /// The number under which the process loaded it.
        code_object_id: i64,
        /// BLAKE3 digest of the ELF file. Null if only a listing was at hand.
        digest: Option<String>,
        /// The chip that it was built for.
        target: Option<String>,
        /// Where the process loaded it from.
        uri: Option<String>,
        /// The input that supplied its code.
        file: Option<String>,
        /// Whether it has a DWARF line table.
        has_dwarf: Option<bool>,
    }

    /// A kernel.
    kernels: Kernels of KernelRow as Indexed {
        /// Names the kernel.
        kernel_id: i64,
        /// The demangled name.
        name: String,
        /// The name in the code object.
        symbol: Option<String>,
        /// The code object that holds it.
        code_object_id: Option<i64>,
        /// Digest of the symbol and the instruction texts: equal for the same code in any capture.
        /// Null without a full listing.
        function_hash: Option<i64>,
        /// Vector registers, accumulators included.
        vgprs: Option<i64> [Count],
        /// Accumulator registers.
        agprs: Option<i64> [Count],
        /// Scalar registers.
        sgprs: Option<i64> [Count],
        /// LDS of a workgroup that is fixed at compile time.
        static_lds_bytes: Option<i64> [Bytes],
        /// Scratch memory of a work-item.
        scratch_bytes: Option<i64> [Bytes],
        /// Work-items in a wave.
        wave_size: Option<i64> [Count],
    }

    /// An instruction of a function that was hit.
    code: Code of CodeRow {
        /// Names the instruction. It rises by 1 along a function.
        code_id: i64,
        /// The code object that holds it.
        code_object_id: Option<i64>,
        /// Its address in the ELF file.
        vaddr: Option<i64> [Address],
        /// The kernel that holds it. Null in a device function.
        kernel_id: Option<i64>,
        /// The demangled name of the kernel or device function.
        function_name: Option<String>,
        /// Its name in the code object.
        function_symbol: Option<String>,
        /// With `function_offset`, this finds the same instruction in other captures. Null without a full listing.
        function_hash: Option<i64>,
        /// Its distance from the start of the function.
        function_offset: Option<i64> [Bytes],
        /// The disassembly, as LLVM prints it. Null for a sampled address whose code is not at hand.
        text: Option<String>,
        /// The first word of `text`.
        opcode: Option<String>,
        /// The kind of work.
        class: Class,
        /// The part of the chip that takes it.
        unit: Unit,
        /// The innermost loop that holds it.
        loop_id: Option<i64>,
        /// The source file of the innermost inline frame.
        file: Option<String>,
        /// The line in that file. Null where the compiler gives none.
        line: Option<i64>,
    }

    /// An inline frame of a `code` row.
    source_mappings: SourceMappings of SourceMappingRow {
        /// The instruction.
        code_id: i64,
        /// 0 is the instruction's own line. Each next frame is the call site of the one before.
        depth: i64,
        /// The demangled name of the function that holds the line.
        function: Option<String>,
        /// The source file, as the compiler named it.
        file: Option<String>,
        /// From 1. Null where the compiler gives none.
        line: Option<i64>,
        /// From 1. Null where the compiler gives none.
        column_number: Option<i64>,
    }

    /// A line of a source file that `source_mappings` names.
    source_lines: SourceLines of SourceLineRow {
        /// The source file, as the compiler named it.
        file: String,
        /// From 1.
        line: i64,
        /// The text of the line.
        text: String,
    }
}
