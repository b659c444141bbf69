//! Lists the files of `sql/` for the binary to include, so that adding a file is all that a new query needs.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=sql");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    fs::write(out.join("queries.rs"), list(Path::new("sql"))?)?;
    fs::write(out.join("views.rs"), list(Path::new("sql/views"))?)
}

/// A Rust slice of the name and the text of each SQL file in the folder.
fn list(folder: &Path) -> io::Result<String> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".sql")) {
            entries.push(format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), '/', {path:?})))"));
        }
    }
    entries.sort();
    Ok(format!("&[{}]", entries.join(", ")))
}
