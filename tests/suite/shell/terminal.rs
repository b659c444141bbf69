//! The shell on a real terminal.

use std::fs;
use std::process::Command;

use crate::query::fixture::{Fixture, gemm, tiny};
use crate::support::{available, eventually};

/// The shell, in a tmux server of our own.
struct Terminal(Fixture);

impl Terminal {
    fn start(fixture: Fixture, variable: &str) -> Option<Self> {
        available(Command::new("tmux").arg("-V").output().is_ok(), "tmux").then_some(())?;
        let terminal = Self(fixture);
        let (folder, dataset) = (terminal.0.folder.path().to_str().unwrap(), terminal.0.path.to_str().unwrap());
        let state = format!("XDG_STATE_HOME={folder}/state");
        let session = ["new-session", "-d", "-x", "100", "-y", "50", "-c", folder];
        let shell = ["env", &state, "WAVELAKE_QUERIES=", variable, env!("CARGO_BIN_EXE_wavelake"), "shell", dataset];
        terminal.tmux(&[&session[..], &shell].concat());
        terminal.wait_for("wavelake>");
        Some(terminal)
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let mut tmux = Command::new("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(self.0.folder.path().join("tmux")).args(arguments);
        String::from_utf8(tmux.output().unwrap().stdout).unwrap()
    }

    fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys", "--"], keys].concat());
    }

    /// Returns the screen once it has the text and a new prompt.
    #[track_caller]
    fn enter(&self, line: &str, expected: &str) -> String {
        // tmux takes a last semicolon for its own.
        self.press(&[&format!("{line} "), "Enter"]);
        self.wait_until(|screen| screen.contains(expected) && screen.ends_with("wavelake>"))
    }

    #[track_caller]
    fn wait_for(&self, end: &str) -> String {
        self.wait_until(|screen| screen.ends_with(end))
    }

    #[track_caller]
    fn wait_until(&self, holds: impl Fn(&str) -> bool) -> String {
        eventually(|| self.tmux(&["capture-pane", "-p"]).trim_end().to_owned(), |screen| holds(screen))
    }

    fn with_colours(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-e"])
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

#[test]
fn errors_pass_text_is_escaped_and_history_is_kept() {
    let Some(terminal) = Terminal::start(Fixture::new([tiny("odd", "red\u{1b}[31m", None)]), "NO_COLOR=1") else {
        return;
    };
    terminal.enter("select * from nowhere;", "error: table 'nowhere' not found");
    terminal.press(&["select name", "Enter"]);
    terminal.enter("from kernels;", r"red\u001b[31m");
    assert!(!terminal.with_colours().contains('\u{1b}'));
    if cfg!(target_os = "linux") {
        let history = fs::read_to_string(terminal.0.folder.path().join("state/wavelake/history")).unwrap();
        assert!(history.contains(r"select name\nfrom kernels;"), "{history}");
    }
}

#[test]
fn tab_completes_by_context() {
    let Some(terminal) = Terminal::start(Fixture::new([]), "NO_COLOR=") else { return };
    terminal.enter("create view mine as select 1 as peculiar; select 6 * 7;", "42");
    for (typed, completed) in [
        ("SEL", "SELECT"),
        ("select * from wave_st", "select * from wave_states"),
        ("select * from hots", "select * from hotspots("),
        ("from hotspots(ker", "from hotspots(kernel =>"),
        ("from hotspots(by => 'lat", "from hotspots(by => 'latency'"),
        ("from waves where beg", "from waves where begin_time"),
        ("from code c join waves w on c.op", "from code c join waves w on c.opcode"),
        ("from mine where pec", "from mine where peculiar"),
        ("select approx_dis", "select approx_distinct("),
        (".hots", ".hotspots"),
        (".hotspots --gr", ".hotspots --group"),
        (".hotspots --group op", ".hotspots --group opcode"),
        (".describe pc_s", ".describe pc_samples"),
        (".read sta", ".read state/"),
    ] {
        terminal.press(&["C-u", typed, "Tab"]);
        terminal.wait_for(&format!("wavelake> {completed}"));
    }
}

#[test]
fn tab_offers_no_name_that_steers_the_terminal() {
    let Some(terminal) = Terminal::start(Fixture::new([]), "NO_COLOR=1") else { return };
    for name in ["odd\u{1b}[31m.sql", "odd\u{202e}.sql", "odd.sql"] {
        fs::write(terminal.0.folder.path().join(name), "").unwrap();
    }
    terminal.press(&[".read od", "Tab"]);
    terminal.wait_for("wavelake> .read odd.sql");
}

#[test]
fn sql_is_highlighted_and_tables_fit_with_coloured_bars() {
    let Some(terminal) = Terminal::start(Fixture::new([gemm()]), "NO_COLOR=") else { return };
    let screen = terminal.enter(".hotspots --limit 1", "50.0% ███ ");
    assert!(screen.contains("0x1000  s_waitcnt vmcnt(0)  /src/gemm.hip:2\n"), "{screen}");
    terminal.press(&["select 'text'"]);
    terminal.wait_for("select 'text'");
    let coloured = terminal.with_colours();
    for expected in ["\u{1b}[36m███", "\u{1b}[32mselect", "\u{1b}[33m'text'"] {
        assert!(coloured.contains(expected), "no {expected:?} in {coloured:?}");
    }
    terminal.press(&["C-u"]);
    terminal.enter("select * from range(1000);", "these are 100 of 1,000 rows; .maxrows 0 shows all");
}

#[test]
fn ctrl_c_cancels_only_the_statement() {
    let Some(terminal) = Terminal::start(Fixture::new([]), "NO_COLOR=") else { return };
    let endless = "select sum(value % 7) from range(1000000000000000); ";
    terminal.press(&["create view kept as select 6 * 7; select 111 * 7; ", endless, "Enter"]);
    terminal.wait_for("777");
    terminal.press(&["C-c", "C-c"]);
    terminal.wait_until(|screen| screen.contains("cancelled") && screen.ends_with("wavelake>"));
    terminal.press(&["select 'dropped"]);
    terminal.wait_for("dropped");
    terminal.press(&["C-c"]);
    terminal.wait_for("wavelake>");
    terminal.enter("select * from kept;", "42");
}
