//! Judges whether a kernel got slower. The traced waves have no say: which ones are traced changes their mean.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use super::rows::{Row, Section};
use super::side::{Kernel, Timing};
use crate::model::{Enumeration, enumeration};

/// The noise is so many standard errors of the difference.
const STANDARD_ERRORS: f64 = 2.0;

/// By how much a kernel may get slower. It is written as a percentage, such as `5%`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Threshold {
    percent: f64,
}

impl FromStr for Threshold {
    type Err = &'static str;

    /// A bare `0.5` could be a fraction or a percentage.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let percent = text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
        let percent = percent.filter(|percent| percent.is_finite() && percent.is_sign_positive());
        percent.map(|percent| Self { percent }).ok_or("expected a percentage of 0 or more with its sign, such as 5%")
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}%", self.percent)
    }
}

enumeration! {
    pub enum Verdict {
        Slower = "slower",
        Vanished = "vanished",
        /// It was timed before, and now is not, or only in another way.
        Unmeasured = "unmeasured",
        Inconclusive = "inconclusive",
        Faster = "faster",
        Steady = "steady",
        New = "new",
        /// It was not timed before.
        Unjudged = "unjudged",
    }
}

impl Verdict {
    pub fn fails(self) -> bool {
        matches!(self, Self::Slower | Self::Vanished | Self::Unmeasured)
    }
}

struct Measure {
    name: &'static str,
    unit: &'static str,
    /// How many values there were, and their mean.
    of: fn(&Timing) -> (i64, Option<f64>),
}

/// The first that both sides have counts.
const MEASURES: [Measure; 3] = [
    Measure { name: "dispatch time", unit: "ns", of: |it| (it.plain_calls, it.mean_plain_ns) },
    Measure { name: "serialized time", unit: "ns", of: |it| (it.serialized_calls, it.mean_serialized_ns) },
    Measure { name: "engine span", unit: "cycles", of: |it| (it.spans, it.mean_span) },
];

pub(super) struct Judgement {
    pub verdict: Verdict,
    measure: Option<&'static Measure>,
    levels: [Option<f64>; 2],
    noise: Option<Noise>,
}

#[derive(Clone, Copy)]
struct Noise {
    /// Of the level before.
    share: f64,
    source: &'static str,
}

pub(super) fn judge(sides: [Option<&Kernel>; 2], threshold: Threshold) -> Judgement {
    let series = |measure| sides.map(|kernel| Series::new(kernel?, measure));
    for measure in &MEASURES {
        if let [Some(before), Some(after)] = series(measure) {
            let (change, noise) = ((after.level - before.level) / before.level, noise([&before, &after]));
            let verdict = match () {
                () if change.abs() <= threshold.percent / 100.0 => Verdict::Steady,
                () if noise.is_some_and(|noise| change.abs() <= noise.share) => Verdict::Inconclusive,
                () if change > 0.0 => Verdict::Slower,
                () => Verdict::Faster,
            };
            return Judgement { verdict, measure: Some(measure), levels: [before.level, after.level].map(Some), noise };
        }
    }
    let first_of = |side: usize| MEASURES.iter().find(|measure| series(measure)[side].is_some());
    let verdict = match sides {
        [None, _] => Verdict::New,
        [_, None] => Verdict::Vanished,
        _ if first_of(0).is_some() => Verdict::Unmeasured,
        _ => Verdict::Unjudged,
    };
    let measure = first_of(0).or_else(|| first_of(1));
    let levels = measure.map_or([None; 2], |measure| series(measure).map(|series| Some(series?.level)));
    Judgement { verdict, measure, levels, noise: None }
}

impl Judgement {
    pub fn without_measure(verdict: Verdict) -> Self {
        Self { verdict, measure: None, levels: [None; 2], noise: None }
    }

    pub fn change(&self) -> Option<f64> {
        let [before, after] = self.levels;
        Some((after? - before?) / before?)
    }

    pub fn lacks_noise(&self) -> bool {
        self.change().is_some() && self.noise.is_none()
    }

    pub fn by_urgency(&self, other: &Self) -> Ordering {
        let size = |it: &Self| it.change().map_or(0.0, f64::abs);
        self.verdict.cmp(&other.verdict).then(size(other).total_cmp(&size(self)))
    }

    pub fn row(&self) -> Row {
        let (item, unit) = self.measure.map_or(("", ""), |measure| (measure.name, measure.unit));
        Row {
            status: Some(self.verdict.name()),
            noise_share: self.noise.map(|noise| noise.share),
            noise_from: self.change().map(|_| self.noise.map_or("one measurement", |noise| noise.source)),
            ..Row::new(Section::Kernels, item, unit, self.levels)
        }
    }
}

/// A measure of one side. Spreads are the standard deviation of one capture, as a fraction of its level.
struct Series {
    level: f64,
    captures: usize,
    repeat_spread: Option<f64>,
    engine_spread: Option<f64>,
}

impl Series {
    fn new(kernel: &Kernel, measure: &Measure) -> Option<Self> {
        let by_capture = kernel.timings.chunk_by(|a, b| a.capture_id == b.capture_id);
        let captures = by_capture.filter_map(|timings| {
            let sizes = timings.iter().map(|it| (&it.grid_size, &it.workgroup_size, &it.gpu)).sorted().collect_vec();
            Some((sizes, level(timings, measure)?))
        });
        // Captures of other launch sizes, or from another GPU, are no repeats of each other.
        let alike = captures.sorted_by(|a, b| a.0.cmp(&b.0)).collect_vec();
        let variances = alike.chunk_by(|a, b| a.0 == b.0).flat_map(|repeats| {
            let levels = repeats.iter().map(|&(_, level)| level).collect_vec();
            std::iter::repeat_n(relative_variance(&levels), levels.len() - 1)
        });
        let engines = kernel.timings.iter().filter_map(|timing| timing.engine_spread).map(|spread| spread * spread);
        Some(Self {
            level: level(&kernel.timings, measure)?,
            captures: alike.len(),
            repeat_spread: mean(&variances.collect_vec()).map(f64::sqrt),
            engine_spread: mean(&engines.collect_vec()).map(f64::sqrt),
        })
    }
}

fn level(timings: &[Timing], measure: &Measure) -> Option<f64> {
    let parts = timings.iter().map(measure.of).filter_map(|(count, mean)| Some((count as f64, mean?)));
    let (count, sum) = parts.fold((0.0, 0.0), |(all, sum), (count, mean)| (all + count, sum + count * mean));
    (sum > 0.0).then(|| sum / count)
}

/// A side without a spread of its own is taken to be as noisy as the other.
fn noise(sides: [&Series; 2]) -> Option<Noise> {
    let from = |source, [before, after]: [Option<f64>; 2]| {
        let spreads = [before.or(after)?, after.or(before)?];
        let variances = spreads.iter().zip(sides).map(|(spread, side)| spread * spread / side.captures as f64);
        Some(Noise { share: STANDARD_ERRORS * variances.sum::<f64>().sqrt(), source })
    };
    from("repeats", sides.map(|side| side.repeat_spread)).or_else(|| from("engines", sides.map(|it| it.engine_spread)))
}

fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// It takes at least two values to mean anything.
fn relative_variance(values: &[f64]) -> f64 {
    let mean = mean(values).unwrap_or(f64::NAN);
    values.iter().map(|value| (value / mean - 1.0).powi(2)).sum::<f64>() / (values.len() as f64 - 1.0)
}
