//! Names, labels, paths and source lines stay text. `report/browser.rs` opens such a page.

use itertools::Itertools;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::Value;
use wavelake::query::queries;

use crate::support::Scratch;
use crate::support::kernels::{add_launches, llvm};

/// With no slash, so that it can name a file.
const TEXT: &str = "=1+1 EVIL \"q\" 'q' <i>*a*`b`[c](d)|&amp;\u{1b}[2J\u{9b}\u{202e}\r\nerror: forged";

const KERNEL: &str = ".p2align 8\nk: global_load_dword v0, v[2:3], off\ns_waitcnt vmcnt(0)\ns_cbranch_scc0 k\ns_endpgm
    .globl k\n.type k,@function\n.size k,.-k\n.rodata\n.p2align 6\n.amdhsa_kernel k
    .amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n.amdhsa_accum_offset 4\n.end_amdhsa_kernel";

/// Two runs that have the text as the name of their kernel, folder and source file, as a source line and as a label.
fn hostile() -> Option<Scratch> {
    let (scratch, file) = (Scratch::empty(), format!("root/{TEXT}.s"));
    let run = |program, arguments: &[&str]| llvm(program, &scratch.path(""), arguments);
    scratch.write(&file, KERNEL);
    run("llvm-mc", &["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx950", "-g", "-filetype=obj", "-o", "k.o", &file])?;
    let renames = ["", ".kd"].map(|end| format!("--redefine-sym=k{end}={TEXT}{end}"));
    run("llvm-objcopy", &[&renames[0], &renames[1], "k.o"])?;
    run("ld.lld", &["-shared", "k.o", "-o", "k.hsaco"])?;
    scratch.write(&file, format!("{}\n", TEXT.replace('\n', "")).repeat(5));
    for run in [1, 2] {
        let folder = format!("{run}/{TEXT}");
        add_launches(&scratch, &format!("{folder}/{run}"), &scratch.read("k.hsaco"));
        // An empty trace makes messages name the file, and answers the capture.
        scratch.write(&format!("{folder}/{run}_7_shader_engine_1_1.att"), "");
        let labels = [format!("--label=run={TEXT}{run}"), format!("--label=n={run}")];
        let report = scratch.run(&["ingest", &folder, "-o", "odd", "--source-root=root"]).args(labels).succeeds();
        assert_harmless(&report.stderr);
    }
    Some(scratch)
}

/// It shows the text, which steers nothing and starts no line.
#[track_caller]
fn assert_harmless(output: &str) {
    assert!(output.contains("EVIL"), "{output:?}");
    assert!(
        !output.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r']) && !output.contains("\nerror: forged"),
        "{output:?}"
    );
}

/// Every canned query, a listing of the captures, and a diff.
fn answers(scratch: &Scratch, format: &str) -> [String; 3] {
    let script = queries().iter().map(|query| format!(".{}\n", query.name)).join("") + ".trend --by run";
    let commands = ["shell odd", "captures odd", "diff odd --before n=1 --after n=2"];
    commands.map(|words| {
        let outcome = scratch.command(words).args(["--format", format]).stdin(&script).succeeds();
        assert_harmless(&format!("EVIL\n{}", outcome.stderr));
        outcome.stdout
    })
}

#[track_caller]
fn assert_no_formula(csv: &str) {
    let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(csv.as_bytes());
    let cells = reader.records().flat_map(|row| row.unwrap().iter().map(str::to_owned).collect_vec()).collect_vec();
    assert!(cells.iter().any(|cell| cell.contains("EVIL")) && !cells.iter().any(|cell| cell.starts_with('=')), "{csv}");
}

#[test]
fn in_the_formats_of_results() {
    let Some(scratch) = hostile() else { return };
    answers(&scratch, "table").iter().for_each(|table| assert_harmless(table));
    answers(&scratch, "csv").iter().for_each(|csv| assert_no_formula(csv));
    for json in answers(&scratch, "json") {
        assert_harmless(&json);
        let results: Vec<Value> = serde_json::Deserializer::from_str(&json).into_iter().try_collect().unwrap();
        assert!(Value::from(results).to_string().contains(Value::from(TEXT).to_string().trim_matches('"')));
    }
    for markdown in answers(&scratch, "markdown") {
        assert_harmless(&markdown);
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Html(html) | Event::InlineHtml(html) => assert!(!html.contains("<i>"), "{markdown}"),
                Event::Start(Tag::Link { .. } | Tag::Emphasis) => panic!("{markdown}"),
                Event::Code(code) => assert_ne!(&*code, "b"),
                _ => {}
            }
        }
    }
    let links = scratch.run(&["sql", "odd", "select 'https://a.example www.example.org' as a", "--format=markdown"]);
    assert!(links.succeeds().stdout.ends_with("| https\\://a.example www\\.example.org |\n"));
}

#[test]
fn in_listings_pages_and_exports() {
    let Some(scratch) = hostile() else { return };
    let output = |words| {
        let outcome = scratch.command(words).succeeds();
        assert_harmless(&format!("EVIL\n{}", outcome.stderr));
        outcome.stdout
    };
    for words in ["annotate odd", "disasm k.hsaco --lines", "export odd --to folded -o -"] {
        assert_harmless(&output(words));
    }
    let tracks = output("export odd --to perfetto -o -");
    assert_harmless(&tracks);
    serde_json::from_str::<Value>(&tracks).unwrap();
    let page = output("report odd --label n=2 --before n=1 -o -");
    assert_harmless(&page);
    assert!(!page.contains("<i>"));
    assert_no_formula(&output("export odd --to stats-csv --label n=1 -o -"));
    assert_no_formula(&output("export odd --to att-csv --label n=1 -o -"));
}

#[test]
fn in_filters_and_messages() {
    let Some(scratch) = hostile() else { return };
    let label = format!("run={TEXT}1");
    let ask = || scratch.run(&["stalls", "odd", "--kernel", TEXT, "--label", &label, "--format=json"]);
    let (answer, sql) = (ask().succeeds().stdout, ask().arg("--show-sql").succeeds().stdout);
    assert!(answer.contains("wait_vector_memory"));
    assert_eq!(
        scratch.run(&["sql", "odd", &sql, "--format=json"]).succeeds().stdout.replace(r#","note":null"#, ""),
        answer
    );

    for (arguments, status) in [
        (&["stalls", "odd", "--kernel", &format!("not {TEXT}")][..], 0),
        (&["export", "odd", "--to", "folded", "-o", TEXT], 0),
        (&["stalls", TEXT], 1),
        (&["verify", &format!("1/{TEXT}")], 1),
        (&["sql", "odd", "select cast(name as bigint) from kernels"], 1),
        (&["stalls", "odd", "--capture", TEXT], 2),
        (&[TEXT], 2),
    ] {
        assert_harmless(&scratch.run(arguments).exits_with(status).stderr);
    }
}
