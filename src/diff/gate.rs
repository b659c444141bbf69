//! Judges whether a kernel got slower. The traced waves have no say: which ones are traced changes their mean.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use super::levels::{Comparison, MEASURES, Measure, Noise};
use super::rows::{Row, Section};
use super::side::Kernel;
use crate::model::{Enumeration, enumeration};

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

pub(super) struct Judgement {
    pub verdict: Verdict,
    measure: Option<&'static Measure>,
    levels: [Option<f64>; 2],
    noise: Option<Noise>,
    /// What the measure leaves out or cannot tell.
    pub remarks: Vec<String>,
}

pub(super) fn judge(sides: [Option<&Kernel>; 2], threshold: Threshold) -> Judgement {
    for measure in &MEASURES {
        if let [Some(before), Some(after)] = sides
            && let Some(Comparison { levels, noise, remarks }) = measure.compare([before, after])
        {
            let change = (levels[1] - levels[0]) / levels[0];
            let verdict = match () {
                () if change.abs() <= threshold.percent / 100.0 => Verdict::Steady,
                () if noise.is_some_and(|noise| change.abs() <= noise.share) => Verdict::Inconclusive,
                () if change > 0.0 => Verdict::Slower,
                () => Verdict::Faster,
            };
            return Judgement { verdict, measure: Some(measure), levels: levels.map(Some), noise, remarks };
        }
    }
    let means = |measure: &Measure| sides.map(|kernel| measure.mean(kernel?));
    let first_of = |side: usize| MEASURES.iter().find(|measure| means(measure)[side].is_some());
    let verdict = match sides {
        [None, _] => Verdict::New,
        [_, None] => Verdict::Vanished,
        _ if first_of(0).is_some() => Verdict::Unmeasured,
        _ => Verdict::Unjudged,
    };
    let measure = first_of(0).or_else(|| first_of(1));
    Judgement { measure, levels: measure.map_or([None; 2], means), ..Judgement::without_measure(verdict) }
}

impl Judgement {
    pub fn without_measure(verdict: Verdict) -> Self {
        Self { verdict, measure: None, levels: [None; 2], noise: None, remarks: Vec::new() }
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
