//! The shell on a script that is piped in.

use std::fs;

use crate::query::fixture::{Fixture, gemm};

#[test]
fn a_script_mixes_statements_and_commands() {
    let script = "select\n  'a;\n.b' as text;\n.stalls --kernel 'ge*m' --limit 1\n.quit\nselect nonsense;\n";
    let output = Fixture::new([gemm()]).ask("shell --format=csv").stdin(script).succeeds().stdout;
    let stalls = "kernel,variant,method,share,total_cycles,";
    assert!(output.contains("\ngemm,aa,,0.496,4960,"), "{output}");
    assert!(output.starts_with(&format!("text\n\"a;\n.b\"\n\n{stalls}")), "{output}");
}

#[test]
fn a_failure_stops_a_script() {
    let fixture = Fixture::new([]);
    for failing in ["select nonsense;", ".nonsense", ".stalls --nonsense"] {
        let outcome =
            fixture.ask("shell --format=csv").stdin(&format!("select 1 as a;\n{failing}\nselect 2;")).exits_with(1);
        assert_eq!(outcome.stdout, "a\n1\n");
        assert!(outcome.stderr.starts_with("error: at line 2: ") && outcome.stderr.contains("nonsense"), "{outcome:?}");
    }
}

#[test]
fn help_lists_commands_options_and_tables() {
    let script = ".help\n.help lines\n.tables\nselect 41 + 1 as unclosed";
    let output = Fixture::new([]).ask("shell").stdin(script).succeeds().stdout;
    for expected in [".hotspots", "--rollup", "wave_states", "instruction_costs", "42"] {
        assert!(output.contains(expected), "{expected} is not in {output}");
    }
}

#[test]
fn describe_gives_types_units_and_meanings() {
    let fixture = Fixture::new([]);
    let script = "create view mine as select 1.5 as x;\n.describe mine\n.describe Waves\n.describe hotspots\n\
                  .describe kernels\n.describe kernels()\n.describe instruction_costs";
    let output = fixture.ask("shell --format=csv").stdin(script).succeeds().stdout;
    let expected = ["x,double,,", "begin_time,bigint,cycles,", "hits,bigint,count,\"Executions", "symbol,text,,"];
    let expected = expected.into_iter().chain(["variant,text,,", "cycles,bigint,cycles,"]);
    for (result, expected) in itertools::zip_eq(output.split("\n\n"), expected) {
        assert!(result.contains(&format!("\n{expected}")), "{expected} is not in {result}");
    }
}

#[test]
fn commands_choose_the_format_the_file_and_the_timer() {
    let fixture = Fixture::new([]);
    let path = |name| fixture.folder.path().join(name);
    let run = |script| {
        let mut shell = fixture.ask("shell").stdin(script);
        shell.0.current_dir(fixture.folder.path());
        shell
    };
    fs::write(path("my script.sql"), ".output a.csv\r\nselect 1 as n;\r\n.output\r\n").unwrap();
    let script =
        ".format json\n.read 'my script.sql'\n.timer on\nselect 2 as n;\n.timer off\n.output b\nselect 3 as n;";
    let outcome = run(script).succeeds();
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.matches("time: ").count()), ("[{\"n\":2}]\n", 1));
    assert_eq!(["a.csv", "b"].map(|name| fs::read_to_string(path(name)).unwrap()), ["n\n1\n", "[{\"n\":3}]\n"]);

    fs::write(path("loop.sql"), "\n.read loop.sql").unwrap();
    assert!(run(".read loop.sql").exits_with(1).stderr.contains("at line 2 of loop.sql: files read each other"));
}
