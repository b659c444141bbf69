//! `wavelake annotate`

use std::process::Command;

use itertools::Itertools;
use wavelake::model::SampleMethod;

use crate::advice::traced::{LOAD, traced};
use crate::query::fixture::{Fixture, Recording, gemm, tiny};
use crate::query::samples::add_samples;
use crate::support::has_program;

/// Each line, with single spaces.
fn squeezed(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().join(" ")).collect()
}

#[test]
fn source_and_assembly_interleave_and_the_same_code_adds_up() {
    let fixture = Fixture::new([gemm(), Recording { name: "again", ..gemm() }, tiny("other", "small", Some(1))]);
    let outcome = fixture.ask("annotate").succeeds();
    let expected = "\
kernel   gemm
variant  aa on gfx950

 share  cycles  hits   vaddr    instruction
                              ╭ loop 0x1000, 3 trips
                              │ gemm.hip:2  float x = a[i];
 50.0%  10,000    20  0x1000  ╰   s_waitcnt vmcnt(0)                            ; 99.2% wait_vector_memory
";
    assert!(outcome.stdout.starts_with(expected), "{}", outcome.stdout);
    let lines = squeezed(&outcome.stdout);
    assert!(lines.contains(&"math.h:7 (inlined at gemm.hip:3)".to_owned()), "{lines:#?}");
    assert!(lines.contains(&"7.0% 1,400 50 0x100c s_barrier ; 85.7% barrier".to_owned()), "{lines:#?}");
    assert_eq!(lines[lines.len() - 2..], ["5.0% 1,000 10 (unknown address)", "100.0% 20,000 500 total"]);
    assert!(outcome.stderr.contains("1 more kernel is left out"), "{outcome:?}");

    assert!(fixture.ask("annotate --limit 0").succeeds().stdout.contains("\nkernel   small\n"));
    assert!(fixture.ask("annotate --kernel nonsense").exits_with(1).stderr.contains("no kernel matches"));
}

#[test]
fn loops_have_brackets_and_waits_have_causes() {
    let lines =
        ["s_nop 0", "a: s_nop 1", &format!("b: {LOAD}"), "s_waitcnt vmcnt(0)", "s_cbranch_scc0 b", "s_cbranch_scc0 a"];
    let Some(scratch) = traced(&lines, &[3, 2], |_| ()) else { return };
    let text = scratch.run(&["annotate", "ds"]).succeeds().stdout;
    let brackets_of = |part: &str| {
        let line = text.lines().find(|line| line.contains(part)).unwrap_or_else(|| panic!("no {part} in {text}"));
        line.chars().filter(|letter| "╭│╰".contains(*letter)).collect::<String>()
    };
    let parts = ["s_nop 0", "k.s:2-6, 2 trips", "s_nop 1", "k.s:3-5, 3 trips", "s_waitcnt", "s_endpgm"];
    assert_eq!(parts.map(brackets_of), ["", "╭", "│", "│╭", "││", ""]);
    assert_eq!(text.matches('╰').count(), 2);
    let cause = text.lines().skip_while(|line| !line.contains("s_waitcnt")).nth(1).unwrap();
    assert!(cause.contains("↳ 100.0% for 0x") && cause.ends_with(&format!("{LOAD}  (k.s:3)")), "{text}");
}

#[test]
fn padding_is_listed_only_if_it_ran_or_code_follows_it() {
    let listed = |lines: &[&str]| {
        let scratch = traced(lines, &[], |_| ())?;
        let [text, page] =
            [&["annotate", "ds"][..], &["report", "ds", "-o", "-"]].map(|words| scratch.run(words).succeeds());
        assert_eq!(text.stdout.contains("s_nop 0"), page.stdout.contains("s_nop 0"));
        Some(squeezed(&text.stdout).iter().filter(|line| line.contains("0x") && line.contains("s_nop 0")).count())
    };
    let Some(inside) = listed(&["s_nop 0", "s_endpgm", "s_nop 0"]) else { return };
    // The last line turns the `s_endpgm` that `traced` adds into padding.
    let trailing = listed(&["s_nop 1", "s_endpgm", "s_nop 0", ".macro s_endpgm\ns_nop 0\n.endm"]);
    assert_eq!((inside, trailing), (2, Some(0)));
}

#[test]
fn samples_alone_have_shares_and_reasons() {
    let fixture = Fixture::new([]);
    add_samples(&fixture, &Recording { hash: None, ..gemm() }, SampleMethod::Stochastic);
    let lines = squeezed(&fixture.ask("annotate").succeeds().stdout);
    assert_eq!(lines[3], "sample_share samples vaddr instruction");
    assert_eq!(lines[5], "20.0% 20 0x1000 s_waitcnt vmcnt(0) ; 100.0% waitcnt");
    assert_eq!(lines[lines.len() - 2..], ["5.0% 5 (unknown address)", "100.0% 100 total"]);
}

#[test]
fn only_a_terminal_that_wants_colour_gets_escapes() {
    let fixture = Fixture::new([Recording { kernel: "k\u{1b}[2J", ..gemm() }]);
    let piped = fixture.ask("annotate").succeeds().stdout;
    assert!(!piped.contains('\u{1b}') && piped.contains(r"k\u001b[2J"), "{piped}");
    if !has_program("script") {
        return;
    }
    let on_terminal = |no_color: &str| {
        let mut script = Command::new("script");
        script.args(["-qec", r#""$PROGRAM" annotate "$DATASET""#, "/dev/null"]).env("DATASET", &fixture.path);
        script.envs([("PROGRAM", env!("CARGO_BIN_EXE_wavelake")), ("NO_COLOR", no_color), ("TERM", "xterm")]);
        String::from_utf8(script.output().unwrap().stdout).unwrap()
    };
    assert!(on_terminal("").contains("\u{1b}[31m 50.0%"));
    assert_eq!(on_terminal("1").replace('\r', ""), piped);
}
