//! A kernel's time on both sides, like for like, and the noise of their difference.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::side::{Kernel, SizeTimes};

/// The noise is so many standard errors of the difference.
const STANDARD_ERRORS: f64 = 2.0;

/// Captures whose spread is so many times that of their own launches are of different work.
const UNLIKE_FACTOR: f64 = 5.0;
/// True repeats drift apart however steady each one is, so launches count as spreading at least this much.
const LEAST_LAUNCH_SPREAD: f64 = 0.02;
/// What is assumed of captures with one launch each.
const UNKNOWN_LAUNCH_SPREAD: f64 = 0.1;

/// A warning lists at most so many launch sizes of a side.
const LISTED_SIZES: usize = 3;

/// How many values there were, their mean and their standard deviation.
type Moments = (i64, Option<f64>, Option<f64>);

pub(super) struct Measure {
    pub name: &'static str,
    pub unit: &'static str,
    of: fn(&SizeTimes) -> Moments,
}

/// The first that both sides have counts.
pub(super) static MEASURES: [Measure; 3] = [
    Measure { name: "dispatch time", unit: "ns", of: |it| (it.plain_calls, it.mean_plain_ns, it.stddev_plain_ns) },
    Measure {
        name: "serialized time",
        unit: "ns",
        of: |it| (it.serialized_calls, it.mean_serialized_ns, it.stddev_serialized_ns),
    },
    Measure { name: "engine span", unit: "cycles", of: |it| (it.spans, it.mean_span, it.stddev_span) },
];

pub(super) struct Comparison {
    pub levels: [f64; 2],
    pub noise: Option<Noise>,
    pub remarks: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Noise {
    /// Of the level before.
    pub share: f64,
    pub source: &'static str,
}

/// The work-items of a launch and of its workgroups.
type Size = (Option<i64>, Option<i64>);
type Weights = BTreeMap<Size, f64>;

/// The values of one launch size in one capture.
#[derive(Clone, Copy)]
struct Part<'a> {
    capture_id: i64,
    gpu: Option<&'a str>,
    size: Size,
    count: f64,
    mean: f64,
    deviation: Option<f64>,
}

impl Measure {
    /// Over all launches, whatever their size.
    pub fn mean(&self, kernel: &Kernel) -> Option<f64> {
        let parts = self.parts(kernel);
        level(&parts, &counts(&parts))
    }

    /// Each size that both sides have weighs as much as it did before. With no such size, all launches count alike.
    pub fn compare(&self, sides: [&Kernel; 2]) -> Option<Comparison> {
        let parts = sides.map(|kernel| self.parts(kernel));
        let own = parts.each_ref().map(|parts| counts(parts));
        let mut shared = own[0].clone();
        shared.retain(|size, _| own[1].contains_key(size));
        let weights = if shared.is_empty() { own.each_ref() } else { [&shared; 2] };
        let [before, after] = [0, 1].map(|side| Series::new(sides[side], &parts[side], weights[side]));
        let series = [&before?, &after?];

        let mut comparison =
            Comparison { levels: series.map(|it| it.level), noise: noise(series), remarks: Vec::new() };
        if series.iter().any(|side| side.has_unlike_repeats) {
            let paired = paired(series);
            let outcome = if paired.is_some() { "are paired by rank" } else { "cannot be paired, and count as noise" };
            comparison = paired.unwrap_or(comparison);
            comparison.remarks.push(format!(
                "captures of one launch size differ too much to be repeats; they {outcome}. \
                 If they are different benchmarks, compare each on its own"
            ));
        }
        if !shared.is_empty() {
            comparison.remarks.extend(["before", "after"].iter().zip(&own).filter_map(|it| left_out(it, &shared)));
        }
        Some(comparison)
    }

    fn parts<'a>(&self, kernel: &'a Kernel) -> Vec<Part<'a>> {
        let part = |times: &'a SizeTimes| {
            let (count, mean, deviation) = (self.of)(times);
            Some(Part {
                capture_id: times.capture_id,
                gpu: times.gpu.as_deref(),
                size: (times.grid_size, times.workgroup_size),
                count: count as f64,
                mean: mean.filter(|&mean| mean > 0.0 && count > 0)?,
                deviation,
            })
        };
        kernel.sizes.iter().filter_map(part).collect()
    }
}

fn counts(parts: &[Part]) -> Weights {
    let mut counts = Weights::new();
    parts.iter().for_each(|part| *counts.entry(part.size).or_default() += part.count);
    counts
}

/// The weighted mean of the sizes' means.
fn level(parts: &[Part], weights: &Weights) -> Option<f64> {
    let counts = counts(parts);
    let weighted = parts
        .iter()
        .filter_map(|part| Some((part.count * (weights.get(&part.size)? / counts.get(&part.size)?), part.mean)));
    let (all, sum) = weighted.fold((0.0, 0.0), |(all, sum), (weight, mean)| (all + weight, sum + weight * mean));
    (sum > 0.0).then(|| sum / all)
}

fn left_out((side, own): (&&str, &Weights), shared: &Weights) -> Option<String> {
    let sizes = own.keys().filter(|size| !shared.contains_key(size)).collect_vec();
    let mut listed = sizes.iter().take(LISTED_SIZES).map(|size| match size {
        (Some(grid), Some(workgroup)) => format!("{grid} in workgroups of {workgroup}"),
        (Some(grid), None) => grid.to_string(),
        (None, _) => "unknown".to_owned(),
    });
    let more =
        if sizes.len() > LISTED_SIZES { format!(" and {} more", sizes.len() - LISTED_SIZES) } else { String::new() };
    (!sizes.is_empty())
        .then(|| format!("launch sizes that ran only {side} are not judged: {}{more}", listed.join(", ")))
}

/// What one capture has of the sizes that count.
struct Capture<'a> {
    sizes: Vec<Size>,
    gpu: Option<&'a str>,
    level: f64,
    count: f64,
    /// Between its launches of one size, relative to their mean.
    launch_variance: Option<f64>,
}

impl<'a> Capture<'a> {
    fn new(parts: &[Part<'a>], weights: &Weights) -> Option<Self> {
        let variances = parts.iter().filter_map(|part| Some((part.deviation? / part.mean).powi(2)));
        Some(Self {
            sizes: counts(parts).into_keys().collect(),
            gpu: parts.first()?.gpu,
            level: level(parts, weights)?,
            count: parts.iter().map(|part| part.count).sum(),
            launch_variance: mean(variances),
        })
    }

    /// Captures of other launch sizes, or from another GPU, are no repeats of each other.
    fn kind(&self) -> (&[Size], Option<&str>) {
        (&self.sizes, self.gpu)
    }
}

/// A measure of one side. Spreads are the standard deviation of one capture, as a fraction of its level.
struct Series<'a> {
    level: f64,
    /// By kind, and then by level.
    captures: Vec<Capture<'a>>,
    repeat_spread: Option<f64>,
    engine_spread: Option<f64>,
    has_unlike_repeats: bool,
}

impl<'a> Series<'a> {
    fn new(kernel: &Kernel, parts: &[Part<'a>], weights: &Weights) -> Option<Self> {
        let parts = parts.iter().copied().filter(|part| weights.contains_key(&part.size)).collect_vec();
        let by_capture = parts.chunk_by(|a, b| a.capture_id == b.capture_id);
        let mut captures = by_capture.filter_map(|parts| Capture::new(parts, weights)).collect_vec();
        captures.sort_by(|a, b| a.kind().cmp(&b.kind()).then(a.level.total_cmp(&b.level)));
        let repeats = || captures.chunk_by(|a, b| a.kind() == b.kind()).filter(|repeats| repeats.len() > 1);
        let variances =
            repeats().flat_map(|repeats| std::iter::repeat_n(relative_variance(repeats), repeats.len() - 1));
        let engines = kernel.timings.iter().filter_map(|timing| timing.engine_spread).map(|spread| spread * spread);
        Some(Self {
            level: level(&parts, weights)?,
            repeat_spread: mean(variances).map(f64::sqrt),
            engine_spread: mean(engines).map(f64::sqrt),
            has_unlike_repeats: repeats().any(are_unlike),
            captures,
        })
    }
}

fn are_unlike(repeats: &[Capture]) -> bool {
    let own = mean(repeats.iter().filter_map(|capture| capture.launch_variance));
    let own = own.map_or(UNKNOWN_LAUNCH_SPREAD, |variance| variance.sqrt().max(LEAST_LAUNCH_SPREAD));
    relative_variance(repeats).sqrt() > UNLIKE_FACTOR * own
}

/// A side without a spread of its own is taken to be as noisy as the other.
fn noise(sides: [&Series; 2]) -> Option<Noise> {
    let from = |source, [before, after]: [Option<f64>; 2]| {
        let spreads = [before.or(after)?, after.or(before)?];
        let variances = spreads.iter().zip(sides).map(|(spread, side)| spread * spread / side.captures.len() as f64);
        Some(Noise { share: STANDARD_ERRORS * variances.sum::<f64>().sqrt(), source })
    };
    from("repeats", sides.map(|side| side.repeat_spread)).or_else(|| from("engines", sides.map(|it| it.engine_spread)))
}

/// Sets each capture against the one of its rank, with the weight that it had before. The noise is the standard error
/// of a ratio of sums, so a pair has as much say in it as in the change.
fn paired([before, after]: [&Series; 2]) -> Option<Comparison> {
    if !before.captures.iter().map(|it| &it.sizes).eq(after.captures.iter().map(|it| &it.sizes)) {
        return None;
    }
    let pairs = before.captures.iter().zip(&after.captures);
    let pairs = pairs.map(|(old, new)| [old.count * old.level, old.count * new.level]).collect_vec();
    let [old_sum, new_sum] = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<f64>());
    let squares: f64 = pairs.iter().map(|[old, new]| (new - old * new_sum / old_sum).powi(2)).sum();
    let (number, count) = (pairs.len() as f64, before.captures.iter().map(|it| it.count).sum::<f64>());
    let share = STANDARD_ERRORS * (squares * number / (number - 1.0)).sqrt() / old_sum;
    let noise = Some(Noise { share, source: "pairs" });
    Some(Comparison { levels: [old_sum / count, new_sum / count], noise, remarks: Vec::new() })
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    (count > 0.0).then(|| sum / count)
}

/// It takes at least two captures to mean anything.
fn relative_variance(repeats: &[Capture]) -> f64 {
    let levels = || repeats.iter().map(|capture| capture.level);
    let mean = mean(levels()).unwrap_or(f64::NAN);
    levels().map(|level| (level / mean - 1.0).powi(2)).sum::<f64>() / (repeats.len() as f64 - 1.0)
}
