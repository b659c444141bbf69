//! Signals and limits for a running binary, and what it uses. Linux tells the last in `/proc`.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rand::Rng;

use super::{Wavelake, available};

pub fn send(child: &Child, signal: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub peak_bytes: u64,
    /// System calls that read.
    pub reads: u64,
}

impl Wavelake {
    /// Under what `ulimit` sets with these options. A write past a limit on files fails, as on a full disk.
    pub fn limited(self, options: &str) -> Self {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!(r#"trap '' XFSZ; ulimit {options}; exec "$@""#), "sh"]).stdin(Stdio::null());
        shell.arg(self.0.get_program()).args(self.0.get_args());
        shell.envs(self.0.get_envs().filter_map(|(name, value)| Some((name, value?))));
        self.0.get_current_dir().map(|folder| shell.current_dir(folder));
        Self(shell)
    }

    /// How long a run takes that succeeds.
    #[track_caller]
    pub fn duration(self) -> Duration {
        let start = Instant::now();
        self.succeeds();
        start.elapsed()
    }

    /// Sends the signal at a random moment of the `usual` run. Says whether it came before the end.
    #[track_caller]
    pub fn stopped(mut self, signal: &str, usual: Duration, random: &mut impl Rng) -> bool {
        let child = self.0.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        thread::sleep(usual.mul_f64(random.random()));
        send(&child, signal);
        let output = child.wait_with_output().unwrap();
        let (status, stderr) = (output.status, String::from_utf8(output.stderr).unwrap());
        // SIGINT, SIGKILL or SIGTERM, which can come before the handlers are in place.
        let is_stopped = status.code() == Some(130) || matches!(status.signal(), Some(2 | 9 | 15));
        assert!((is_stopped || status.success()) && !stderr.contains("error"), "{:?}: {status}\n{stderr}", self.0);
        is_stopped
    }

    /// Of a run that succeeds, with its results thrown away.
    #[track_caller]
    pub fn usage(mut self) -> Option<Usage> {
        available(fs::exists("/proc/self/io").unwrap(), "/proc").then_some(())?;
        let mut child = self.0.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let read = |file: &str| fs::read_to_string(format!("/proc/{}/{file}", child.id())).unwrap_or_default();
        let number = |text: &str, name| text.split_once(name)?.1.split_whitespace().next()?.parse::<u64>().ok();
        let (mut usage, mut has_ended) = (Usage::default(), false);
        while !has_ended {
            let status = read("status");
            has_ended = status.contains("(zombie)");
            usage.peak_bytes = usage.peak_bytes.max(number(&status, "VmHWM:").unwrap_or(0) << 10);
            usage.reads = usage.reads.max(number(&read("io"), "syscr:").unwrap_or(0));
            thread::sleep(Duration::from_millis(5));
        }
        assert!(child.wait().unwrap().success(), "{:?}", self.0);
        assert!(usage.peak_bytes > 0 && usage.reads > 0);
        Some(usage)
    }
}
