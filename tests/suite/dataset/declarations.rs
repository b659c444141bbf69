//! The tables explain themselves.

use super::*;

#[test]
fn the_manual_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/tables.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, tables::manual()).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == tables::manual(), "docs/tables.md is stale: run with UPDATE_DOCS=1");
}
