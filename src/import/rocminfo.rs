//! The text that `rocminfo` prints, which rocprof v1 saves as `*.sysinfo.txt`.

use super::{InputFile, whole_text};
use crate::model::{Agent, AgentRef, Diagnostic, DiagnosticKind, Run, limits};

/// It also knows an excerpt that starts at an agent.
pub fn recognise(head: &str) -> bool {
    agents(head).iter().any(|agent| agent.text("Device Type").is_some())
}

pub fn read(file: &InputFile) -> Result<Run, Diagnostic> {
    let text = whole_text(file, limits::NOTE_BYTES)?;
    let blocks = agents(&text);
    let gpus = blocks.iter().filter(|block| block.text("Device Type").is_some_and(|it| it.eq_ignore_ascii_case("gpu")));
    let mut run = Run { agents: (0..).zip(gpus).map(|(index, block)| block.gpu(index)).collect(), ..Run::default() };
    if let Some(last) = blocks.last().filter(|block| block.text("Segment").is_none()) {
        let message = format!("the file is cut short in the agent that starts on line {}", last.line);
        run.diagnostics.push(file.problem(DiagnosticKind::CutFile, message));
    } else if run.agents.is_empty() {
        run.diagnostics.push(file.problem(DiagnosticKind::NoRecords, "it lists no GPU"));
    }
    Ok(run)
}

/// The `key: value` lines of one agent.
struct Block<'a> {
    line: usize,
    entries: Vec<(&'a str, &'a str)>,
}

fn agents(text: &str) -> Vec<Block<'_>> {
    let mut blocks = Vec::new();
    // A last line without its end may have lost digits, and nothing that is needed stands there.
    let lines = text.split_inclusive(if text.contains('\n') { '\n' } else { '\r' });
    for (line, text) in (1..).zip(lines.filter(|line| line.ends_with(['\n', '\r'])).map(str::trim)) {
        if text.strip_prefix("Agent").is_some_and(|number| number.trim().parse::<u32>().is_ok()) {
            blocks.push(Block { line, entries: Vec::new() });
        } else if let (Some(block), Some((key, value))) = (blocks.last_mut(), text.split_once(':')) {
            block.entries.push((key.trim(), value.trim()));
        }
    }
    blocks
}

impl Block<'_> {
    fn gpu(&self, index: i64) -> Agent {
        // The runtime numbers the agents that it can use, and so does rocprofv3's logical node.
        let node = self.number("Node");
        let names = [node.map(AgentRef::Node), node.map(AgentRef::LogicalNode), Some(AgentRef::Gpu(index))];
        let size = |key| self.number(key).filter(|&size| size > 0);
        let mut group_pool = self.entries.iter().skip_while(|&&entry| entry != ("Segment", "GROUP"));
        let lds_kib = group_pool.find(|(key, _)| *key == "Size").and_then(|(_, size)| leading_number(size));
        let bytes = |kib: Option<i64>| kib?.checked_mul(1024);
        Agent {
            names: names.into_iter().flatten().collect(),
            product: self.text("Marketing Name").map(str::to_owned),
            target: self.text("Name").map(str::to_owned),
            compute_units: size("Compute Unit"),
            wave_size: size("Wavefront Size"),
            clock_mhz: size("Max Clock Freq. (MHz)").or(size("Max Clock Frequency (MHz)")),
            lds_bytes: bytes(lds_kib),
            l1_bytes: bytes(size("L1")),
            l2_bytes: bytes(size("L2")),
            cache_line_bytes: size("Cacheline Size"),
        }
    }

    /// The first value, since the agent's pools and instruction sets reuse its keys.
    fn text(&self, key: &str) -> Option<&str> {
        let entry = self.entries.iter().find(|(name, _)| name.eq_ignore_ascii_case(key));
        entry.map(|&(_, value)| value).filter(|value| !value.is_empty())
    }

    fn number(&self, key: &str) -> Option<i64> {
        leading_number(self.text(key)?)
    }
}

/// Of `16KB` and of `32(0x20) KB`.
fn leading_number(text: &str) -> Option<i64> {
    text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}
