//! One side of a diff, as the files in `sql/` measure it.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use foldhash::HashMap;
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::query::{Filters, Header, Session};

pub struct Side {
    /// By name.
    pub(super) kernels: BTreeMap<Option<String>, Kernel>,
    pub(super) warning: Option<String>,
    why_empty: Option<String>,
}

/// All that ran under one name.
#[derive(Default)]
pub(super) struct Kernel {
    /// In the order of their captures.
    pub timings: Vec<Timing>,
    /// Also in the order of their captures.
    pub sizes: Vec<SizeTimes>,
    pub figures: Vec<Figure>,
    pub reasons: Vec<Group>,
    pub opcodes: Vec<Group>,
    pub lines: Vec<Line>,
    /// The variant that `instructions` and `loops` are of.
    pub build: Option<String>,
    pub instructions: Vec<Instruction>,
    pub loops: Vec<Loop>,
}

/// One build of a kernel in one capture.
#[derive(Deserialize)]
pub(super) struct Timing {
    kernel: Option<String>,
    pub capture_id: i64,
    pub variant: String,
    pub calls: i64,
    pub complete_waves: i64,
    pub samples: Option<i64>,
    /// The standard deviation between the engines of a launch, as a fraction of their mean span.
    pub engine_spread: Option<f64>,
    pub gpu: Option<String>,
    pub product: Option<String>,
    pub timing_rules: Option<String>,
    pub traced_cu: Option<String>,
    pub grid_size: Option<String>,
    pub workgroup_size: Option<String>,
    /// The waves that an engine started. They stand for the grid where nothing gives that.
    pub engine_waves: Option<String>,
}

/// A row of `size_totals`.
#[derive(Deserialize)]
pub(super) struct SizeTimes {
    kernel: Option<String>,
    pub capture_id: i64,
    pub gpu: Option<String>,
    pub grid_size: Option<i64>,
    pub workgroup_size: Option<i64>,
    pub plain_calls: i64,
    pub mean_plain_ns: Option<f64>,
    pub stddev_plain_ns: Option<f64>,
    pub serialized_calls: i64,
    pub mean_serialized_ns: Option<f64>,
    pub stddev_serialized_ns: Option<f64>,
    pub spans: i64,
    pub mean_span: Option<f64>,
    pub stddev_span: Option<f64>,
}

#[derive(Deserialize)]
pub(super) struct Figure {
    kernel: Option<String>,
    pub section: String,
    pub item: String,
    pub unit: String,
    pub value: f64,
}

/// `cycles` and `hits` are per wave, and `samples` is a sum.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Cost {
    pub cycles: Option<f64>,
    pub hits: Option<f64>,
    pub samples: Option<f64>,
}

/// A stall reason or an opcode.
#[derive(Deserialize)]
pub(super) struct Group {
    kernel: Option<String>,
    pub item: String,
    #[serde(flatten)]
    pub cost: Cost,
}

#[derive(Deserialize)]
pub(super) struct Line {
    kernel: Option<String>,
    pub file: Option<String>,
    pub line: Option<i64>,
    pub text: Option<String>,
    #[serde(flatten)]
    pub cost: Cost,
}

/// `home` and `place` are as in the view `code_sites`.
#[derive(Deserialize)]
pub(super) struct Instruction {
    variant: String,
    pub home: i64,
    pub place: i64,
    pub vaddr: Option<i64>,
    pub text: Option<String>,
    pub file: Option<String>,
    pub line: Option<i64>,
    /// The header of its innermost loop, and that loop's depth.
    pub loop_place: Option<i64>,
    pub depth: Option<i64>,
    #[serde(flatten)]
    pub cost: Cost,
}

#[derive(Deserialize)]
pub(super) struct Loop {
    variant: String,
    pub home: i64,
    pub place: i64,
    pub vaddr: Option<i64>,
    pub depth: i64,
    pub file: Option<String>,
    pub lines: Option<String>,
    /// Of an iteration.
    pub cycles: Option<f64>,
    pub trips: Option<f64>,
}

impl Side {
    /// Measures the captures and kernels that the filters choose.
    pub fn measure(session: &mut Session, filters: &Filters) -> Result<Self> {
        let mut asker = Asker { session, filters, warning: None };
        let mut kernels = BTreeMap::<_, Kernel>::new();
        for timing in asker.ask::<Timing>(include_str!("sql/timings.sql"))? {
            kernels.entry(timing.kernel.clone()).or_default().timings.push(timing);
        }
        let mut sizes = asker.grouped(include_str!("sql/sizes.sql"), |it: &mut SizeTimes| it.kernel.take())?;
        let mut figures = asker.grouped(include_str!("sql/figures.sql"), |it: &mut Figure| it.kernel.take())?;
        let mut reasons = asker.grouped(include_str!("sql/reasons.sql"), |it: &mut Group| it.kernel.take())?;
        let mut opcodes = asker.grouped(include_str!("sql/opcodes.sql"), |it: &mut Group| it.kernel.take())?;
        let mut lines = asker.grouped(include_str!("sql/lines.sql"), |it: &mut Line| it.kernel.take())?;
        let mut instructions =
            asker.grouped(include_str!("sql/instructions.sql"), |it: &mut Instruction| Some(it.variant.clone()))?;
        let mut loops = asker.grouped(include_str!("sql/loops.sql"), |it: &mut Loop| Some(it.variant.clone()))?;
        for (name, kernel) in &mut kernels {
            let build = kernel.busiest_build();
            kernel.sizes = sizes.remove(name).unwrap_or_default();
            kernel.figures = figures.remove(name).unwrap_or_default();
            kernel.reasons = reasons.remove(name).unwrap_or_default();
            kernel.opcodes = opcodes.remove(name).unwrap_or_default();
            kernel.lines = lines.remove(name).unwrap_or_default();
            kernel.instructions = instructions.remove(&build).unwrap_or_default();
            kernel.loops = loops.remove(&build).unwrap_or_default();
            kernel.build = build;
        }
        let warning = asker.warning;
        let why_empty = kernels.is_empty().then(|| {
            let answer = session.filtered("select 1", filters)?;
            session.why_empty(&answer, filters, "no kernel ran")
        });
        Ok(Self { kernels, warning, why_empty: why_empty.transpose()? })
    }

    /// Fails if no kernel ran, and says why of the side with this name.
    pub fn require_kernels(&self, name: &str) -> Result<()> {
        self.why_empty.as_ref().map_or(Ok(()), |why| bail!("{name}: {why}"))
    }
}

impl Kernel {
    /// Different code cannot be aligned as one, so the build with the most waves, or else samples, stands for all.
    fn busiest_build(&self) -> Option<String> {
        let mut builds = BTreeMap::<_, (i64, i64)>::new();
        for timing in &self.timings {
            let (waves, samples) = builds.entry(&timing.variant).or_default();
            *waves = waves.saturating_add(timing.complete_waves);
            *samples = samples.saturating_add(timing.samples.unwrap_or(0));
        }
        builds.into_iter().max_by_key(|&(_, activity)| activity).map(|(variant, _)| variant.clone())
    }

    pub fn is_traced(&self) -> bool {
        self.opcodes.iter().any(|opcode| opcode.cost.cycles.is_some())
    }

    pub fn sampled(&self) -> impl Iterator<Item = &Timing> {
        self.timings.iter().filter(|timing| timing.samples.is_some())
    }
}

struct Asker<'a> {
    session: &'a mut Session,
    filters: &'a Filters,
    warning: Option<String>,
}

impl Asker<'_> {
    fn ask<T: DeserializeOwned>(&mut self, file: &str) -> Result<Vec<T>> {
        let mut answer = self.session.filtered(Header::parse(file)?.1, self.filters)?;
        let records = answer.records().try_collect()?;
        self.warning = answer.warning();
        Ok(records)
    }

    fn grouped<T: DeserializeOwned>(
        &mut self,
        file: &str,
        owner: impl Fn(&mut T) -> Option<String>,
    ) -> Result<HashMap<Option<String>, Vec<T>>> {
        let mut groups = HashMap::<_, Vec<T>>::default();
        for mut record in self.ask(file)? {
            groups.entry(owner(&mut record)).or_default().push(record);
        }
        Ok(groups)
    }
}
