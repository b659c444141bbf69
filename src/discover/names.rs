//! The ids that rocprof puts in file names. A prefix can hold anything, so names are read from the right.

use std::path::Path;
use std::str::FromStr;

use crate::model::CodeObjectId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceName {
    pub prefix: String,
    pub agent: Option<u64>,
    pub shader_engine: Option<i64>,
    pub dispatch_id: Option<i64>,
}

/// Splits `<rest><marker><number>`, whatever the letter case of the marker.
fn number_after<'a, T: FromStr>(text: &'a str, marker: &str) -> Option<(&'a str, T)> {
    let rest = text.trim_end_matches(|character: char| character.is_ascii_digit());
    Some((without_suffix(rest, marker)?, text[rest.len()..].parse().ok()?))
}

pub fn without_suffix<'a>(text: &'a str, suffix: &str) -> Option<&'a str> {
    let (rest, end) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(rest)
}

/// `<prefix>_<agent>_shader_engine_<engine>_<dispatch>` from rocprofv3, `<prefix>_se<engine>` from older tools,
/// or any other name, which then stands alone.
pub fn trace(stem: &str) -> TraceName {
    let rocprofv3 = || {
        let (rest, dispatch_id) = number_after(stem, "_")?;
        let (rest, engine) = number_after(rest, "_shader_engine_")?;
        let (prefix, agent) = number_after(rest, "")?;
        Some((prefix, Some(agent), Some(engine), Some(dispatch_id)))
    };
    let by_engine = || {
        let (prefix, engine) = number_after(stem, "se")?;
        (prefix.is_empty() || prefix.ends_with('_')).then_some((prefix, None, Some(engine), None))
    };
    let (prefix, agent, shader_engine, dispatch_id) =
        rocprofv3().or_else(by_engine).unwrap_or((stem, None, None, None));
    TraceName { prefix: prefix.strip_suffix('_').unwrap_or(prefix).to_owned(), agent, shader_engine, dispatch_id }
}

/// The prefix and id of `<prefix>_<chip>_code_object_id_<id>.out`.
pub fn code_object(name: &str) -> Option<(String, CodeObjectId)> {
    let (rest, id) = number_after(without_suffix(name, ".out")?, "_code_object_id_")?;
    Some((rest.rsplit_once('_').map_or("", |(prefix, _chip)| prefix).to_owned(), id))
}

/// The agent and dispatch of `ui_output_agent_<agent>_dispatch_<dispatch>`.
pub fn viewer_folder(path: &Path) -> Option<(u64, i64)> {
    let (rest, dispatch_id) = number_after(path.file_name()?.to_str()?, "_dispatch_")?;
    let (_, agent) = number_after(rest, "_agent_")?;
    Some((agent, dispatch_id))
}

/// `source_<n>_<name>`
pub fn is_source_copy(name: &str) -> bool {
    let number = name.strip_prefix("source_").and_then(|rest| rest.split_once('_'));
    number.is_some_and(|(number, _)| number.parse::<u32>().is_ok())
}

/// The prefix of a file of records that has one of the usual names.
pub fn records_prefix(name: &str) -> Option<String> {
    const KINDS: &[&str] = &[
        "results.json",
        "results.db",
        "agent_info.csv",
        "kernel_trace.csv",
        "counter_collection.csv",
        "counter_collection_trace.csv",
        "pc_sampling_host_trap.csv",
        "pc_sampling_host_trap_trace.csv",
        "pc_sampling_stochastic.csv",
        "pc_sampling_stochastic_trace.csv",
    ];
    // rocprof-compute keeps the halves of one table in these.
    if ["pmc_perf.csv", "timestamps.csv"].iter().any(|half| name.eq_ignore_ascii_case(half)) {
        return Some(String::new());
    }
    let rest = KINDS.iter().find_map(|kind| without_suffix(name, kind))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_suffix('_') }.map(str::to_owned)
}

/// An agent handle is a node number plus an offset that each process draws at random. So handles that lie further
/// apart than a machine has nodes come from different processes.
pub fn same_process(a: Option<u64>, b: Option<u64>) -> bool {
    const MOST_NODES: u64 = 128;
    a.zip(b).map_or(a == b, |(a, b)| a.abs_diff(b) < MOST_NODES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_may_look_like_the_rest_of_a_name() {
        let name = trace("run_7_shader_engine_1_2_911_shader_engine_3_40");
        assert_eq!(name.prefix, "run_7_shader_engine_1_2");
        assert_eq!((name.agent, name.shader_engine, name.dispatch_id), (Some(911), Some(3), Some(40)));
        assert_eq!(code_object("a_b_gfx942_code_object_id_12.OUT"), Some(("a_b".to_owned(), 12)));
    }

    #[test]
    fn only_a_whole_word_names_the_engine() {
        assert_eq!((trace("gemm_v0_se5").prefix.as_str(), trace("gemm_v0_se5").shader_engine), ("gemm_v0", Some(5)));
        assert_eq!((trace("phase2").prefix.as_str(), trace("phase2").shader_engine), ("phase2", None));
    }
}
