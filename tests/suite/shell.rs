//! `wavelake shell`, from a pipe and on a terminal.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::query::fixture::{Fixture, gemm, tiny};
use crate::support::skip;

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

/// A tmux server of our own.
struct Terminal(std::path::PathBuf);

impl Terminal {
    fn tmux(&self, arguments: &[&str]) -> String {
        let output = Command::new("tmux").args(["-f", "/dev/null", "-S"]).arg(&self.0).args(arguments).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    }

    fn enter(&self, line: &str, expected: &str) {
        // tmux takes a last semicolon for its own.
        self.tmux(&["send-keys", &format!("{line} "), "Enter"]);
        self.wait_for(expected);
    }

    fn wait_for(&self, expected: &str) {
        let start = Instant::now();
        while let screen = self.tmux(&["capture-pane", "-p"])
            && !(screen.contains(expected) && screen.trim_end().ends_with("wavelake>")
                || screen.trim_end().ends_with(expected))
        {
            assert!(start.elapsed() < Duration::from_secs(60), "no {expected} in\n{screen}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

#[test]
fn on_a_terminal_errors_pass_text_is_escaped_and_history_is_kept() {
    if Command::new("tmux").arg("-V").output().is_err() {
        return skip("tmux");
    }
    let fixture = Fixture::new([tiny("odd", "red\u{1b}[31m", None)]);
    let state = fixture.folder.path().join("state");
    let terminal = Terminal(fixture.folder.path().join("tmux"));
    let (variable, dataset) = (format!("XDG_STATE_HOME={}", state.display()), fixture.path.to_str().unwrap());
    let shell = ["env", &variable, env!("CARGO_BIN_EXE_wavelake"), "shell", dataset, "--format=csv"];
    terminal.tmux(&[&["new-session", "-d"], &shell[..]].concat());
    terminal.wait_for("wavelake>");
    terminal.enter("select * from nowhere;", "error: table 'nowhere' not found");
    terminal.enter("select name", "select name");
    terminal.enter("from kernels;", r"red\u001b[31m");
    if cfg!(target_os = "linux") {
        let history = std::fs::read_to_string(state.join("wavelake/history")).unwrap();
        assert!(history.contains(r"select name \nfrom kernels;"), "{history}");
    }
}
