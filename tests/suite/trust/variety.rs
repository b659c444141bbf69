//! Paths and text files as people have them.

use std::fs::{self, File};
use std::os::unix::fs::symlink;

use crate::ingest::captures::FINGERPRINT;
use crate::support::Scratch;
use crate::support::kernels::example;

/// Shells, URLs, globs and SQL each give some of these a meaning.
const ODD: &str = r#"a b [1] {2,3} 100% %20 #4 *?&=@ 'it's' "q" \ Ωж漢字"#;

#[test]
fn any_name_will_do_for_an_input_a_dataset_an_output_or_the_temporary_folder() {
    let scratch = Scratch::with_example();
    let expected = scratch.rows_in("in", FINGERPRINT);
    let [input, dataset, output, temporary] = ["in", "ds", "out", "tmp"].map(|what| format!("{ODD}/{what} {ODD}"));
    scratch.copy(&scratch.path("in"), &input);
    fs::create_dir(scratch.path(&temporary)).unwrap();
    scratch.run(&["ingest", &input, "-o", &dataset, "--strict"]).succeeds();
    scratch.run(&["verify", &dataset]).succeeds();
    for source in [&input, &dataset] {
        let ask = scratch.run(&["sql", source, FINGERPRINT, "--format=csv", "-o", &output]);
        ask.env("TMPDIR", scratch.path(&temporary)).succeeds();
        assert_eq!(String::from_utf8(scratch.take(&output)).unwrap().lines().skip(1).collect::<Vec<_>>(), expected);
    }
    scratch.run(&["export", &dataset, "--to", "att-csv", "-o", &format!("{output}/")]).succeeds();
    assert_eq!(scratch.tree(&output).len(), 3);
}

#[test]
fn links_are_followed_and_stay_links() {
    let scratch = Scratch::with_example();
    scratch.write("real/old.csv", "old");
    fs::create_dir(scratch.path("real/ds")).unwrap();
    let links = [("latest", "in"), ("ds", "real/ds"), ("old.csv", "real/old.csv"), ("new.csv", "real/new.csv")];
    links.iter().for_each(|(link, target)| symlink(target, scratch.path(link)).unwrap());
    scratch.command("ingest latest -o ds").succeeds();
    assert_eq!(scratch.rows(FINGERPRINT), scratch.rows_in("in", FINGERPRINT));
    for name in ["old.csv", "new.csv"] {
        scratch.run(&["sql", "ds", "select count(*) as n from waves", "-o", name]).succeeds();
        assert_eq!(scratch.read(&format!("real/{name}")), b"n\n144\n");
    }
    symlink("circle", scratch.path("circle")).unwrap();
    scratch.command("captures ds -o circle").exits_with(1);
    assert!(links.iter().all(|(link, _)| scratch.path(link).is_symlink()));
}

/// The choices of Notepad, the last two of which PowerShell also writes.
fn as_on_windows(text: &str) -> [Vec<u8>; 4] {
    let plain = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{plain}");
    let [little, big] =
        [u16::to_le_bytes, u16::to_be_bytes].map(|bytes| marked.encode_utf16().flat_map(bytes).collect());
    [plain.into(), marked.into(), little, big]
}

#[test]
fn scripts_queries_and_source_files_can_be_saved_on_windows() {
    let scratch = Scratch::empty();
    for name in ["4242_shader_engine_0_2.att", "gfx942_code_object_id_2.out"] {
        scratch.copy(&example(&format!("trace/generated/1000_{name}")), &format!("in/1_{name}"));
    }
    let script = "-- Café.\nselect text, 'é' as word\nfrom source_lines order by line;\n";
    for (script, source) in as_on_windows(script).into_iter().zip(as_on_windows("// ж\n// 漢\n")) {
        scratch.write("queries/mine.sql", script);
        scratch.write("root/kernels/elementwise.hip", source);
        let piped = |words| {
            let mut command = scratch.command(words);
            command.0.stdin(File::open(scratch.path("queries/mine.sql")).unwrap());
            command
        };
        for command in [
            scratch.command("sql in -f queries/mine.sql"),
            scratch.command("shell in").stdin(".read queries/mine.sql"),
            scratch.command("mine in").env("WAVELAKE_QUERIES", "queries"),
            piped("sql in"),
            piped("shell in"),
        ] {
            let answer = command.args(["--source-root=root", "--format=csv"]).succeeds().stdout;
            assert_eq!(answer, "text,word\n// ж,é\n// 漢,é\n");
        }
    }
}
