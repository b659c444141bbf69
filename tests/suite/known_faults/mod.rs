//! Faults that users have reported of other tools, each as a test of the real binary.
//!
//! A number alone is an issue or a pull request of `ROCm/rocm-systems`.

mod code;
mod damage;
mod identity;
mod meaning;
mod scale;
mod source_lines;

use itertools::Itertools;

/// A generated CSV file of PC samples, one on each of these instructions.
fn samples_csv<'a>(instructions: impl IntoIterator<Item = &'a str>) -> String {
    let rows = instructions.into_iter().zip(1..).map(|(text, time)| format!("{time},1,1,{text},,1\n"));
    format!(
        "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id\n{}",
        rows.format("")
    )
}
