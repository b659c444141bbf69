//! What the names of a folder's files say.

use std::sync::LazyLock;

use regex::Regex;

pub const LISTING: &str = "code.json";
pub const INDEX: &str = "filenames.json";
pub const OCCUPANCY: &str = "occupancy.json";
pub const REALTIME: &str = "realtime.json";

/// Whether the folder's reader takes records from it. That leaves out `code.json`, which also serves raw traces.
pub fn is_measurement(name: &str) -> bool {
    [INDEX, OCCUPANCY, REALTIME].contains(&name) || engine(name).is_some()
}

pub fn wave_engine(name: &str) -> Option<i64> {
    static WAVE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^se[0-9]+_sm[0-9]+_sl[0-9]+_wv[0-9]+\.json$").expect("the pattern is valid"));
    number(name.strip_prefix("se").filter(|_| WAVE.is_match(name))?.split('_').next()?)
}

pub fn counter_engine(name: &str) -> Option<i64> {
    number(name.strip_prefix("se")?.strip_suffix("_perfcounter.json")?)
}

/// The engine, and the file's position among that engine's.
pub fn marker_engine(name: &str) -> Option<(i64, i64)> {
    engine_and_part(name.strip_prefix("shaderdata_")?)
}

/// The same for the memory instructions of the neighbouring SIMD.
pub fn other_simd_engine(name: &str) -> Option<(i64, i64)> {
    engine_and_part(name.strip_prefix("other_simd_se")?)
}

fn engine_and_part(rest: &str) -> Option<(i64, i64)> {
    let (engine, part) = rest.strip_suffix(".json")?.split_once('_')?;
    number(engine).zip(number(part))
}

/// Of a file that belongs to one.
pub fn engine(name: &str) -> Option<i64> {
    wave_engine(name)
        .or_else(|| counter_engine(name))
        .or_else(|| Some(marker_engine(name).or(other_simd_engine(name))?.0))
}

pub fn number(digits: &str) -> Option<i64> {
    digits.parse::<u32>().ok().map(i64::from)
}
