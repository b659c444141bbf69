//! A release build from nothing but the downloaded sources.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::process;
use crate::table::{Figures, Row};

pub fn measure() -> Result<()> {
    let target = crate::scratch()?;
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--locked", "--jobs=2", "--target-dir"]).arg(target.path());
    let time = process::time(cargo.current_dir(env!("CARGO_MANIFEST_DIR")))?;
    let binary = target.path().join("release/wavelake");
    process::run(Command::new("strip").arg(&binary))?;

    let goal = Figures { bytes: Some(80_000_000), ..Figures::time(Duration::from_mins(12)) };
    Row { path: "Clean release build, and the stripped binary", input: "Two jobs", peer: "", goal }
        .print(Figures { bytes: Some(binary.metadata()?.len()), ..Figures::time(time) });
    Ok(())
}
