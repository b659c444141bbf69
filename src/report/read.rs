//! Fills the listings from the dataset.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::listing::{Cause, Cost, Facts, Frame, Instruction, Kernel, Listings, Loop, LoopTotals, Reason, Site};
use super::rows;
use crate::model;
use crate::query::output::text::printable;
use crate::query::{Filters, Session};

/// Rows about instructions, by their kernel's variant and their site.
pub(super) struct BySite<T>(HashMap<String, HashMap<Site, Vec<T>>>);

impl<T: DeserializeOwned> BySite<T> {
    pub fn read(session: &mut Session, file: &str, filters: &Filters, kernels: &HashSet<String>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Row<T> {
            variant: String,
            home: i64,
            place: i64,
            #[serde(flatten)]
            rest: T,
        }
        let mut variants = HashMap::<_, HashMap<_, Vec<_>>>::new();
        for row in rows::filtered(session, file, filters)?.records::<Row<T>>() {
            let Row { variant, home, place, rest } = row?;
            if kernels.contains(&variant) {
                variants.entry(variant).or_default().entry((home, place)).or_default().push(rest);
            }
        }
        Ok(Self(variants))
    }

    fn has(&self, variant: &str, site: Site) -> bool {
        self.0.get(variant).is_some_and(|sites| sites.contains_key(&site))
    }

    pub fn take(&mut self, variant: &str, site: Site) -> Vec<T> {
        self.0.get_mut(variant).and_then(|sites| sites.remove(&site)).unwrap_or_default()
    }
}

#[derive(Deserialize)]
struct FunctionRow {
    variant: String,
    home: i64,
    capture_id: i64,
    kernel_id: Option<i64>,
}

#[derive(Deserialize)]
struct CodeRow {
    code_id: i64,
    place: i64,
    belongs: bool,
    vaddr: Option<i64>,
    text: Option<String>,
    function_name: Option<String>,
    function: Option<String>,
    file: Option<String>,
    line: Option<i64>,
}

#[derive(Deserialize)]
struct LoopRow {
    code_id: i64,
    first_code_id: i64,
    last_code_id: i64,
    file: Option<String>,
    first_line: Option<i64>,
    last_line: Option<i64>,
}

#[derive(Deserialize)]
struct CauseRow {
    own_home: Option<i64>,
    own_place: Option<i64>,
    cycles: i64,
}

#[derive(Deserialize)]
struct SourceRow {
    file: String,
    line: i64,
    text: String,
}

impl Listings {
    /// The costliest kernels. A limit of 0 gives all.
    pub fn read(session: &mut Session, filters: &Filters, limit: usize) -> Result<Self> {
        let mut answer = rows::filtered(session, include_str!("../../sql/report/kernels.sql"), filters)?;
        let mut facts: Vec<Facts> = answer.records().try_collect()?;
        if facts.is_empty() {
            bail!(session.why_empty(&answer, filters, "this needs a thread trace or PC samples")?);
        }
        let left_out = if limit == 0 { 0 } else { facts.len().saturating_sub(limit) };
        facts.truncate(facts.len() - left_out);

        let variants = facts.iter().map(|facts| facts.variant.clone()).collect();
        let functions = rows::filtered(session, include_str!("../../sql/report/functions.sql"), filters)?;
        let mut functions = rows::all::<FunctionRow>(functions)?.into_iter().into_group_map_by(|it| it.variant.clone());
        let mut reader = Reader {
            costs: BySite::read(session, include_str!("../../sql/report/costs.sql"), filters, &variants)?,
            reasons: BySite::read(session, include_str!("../../sql/report/reasons.sql"), filters, &variants)?,
            causes: BySite::read(session, include_str!("../../sql/report/causes.sql"), filters, &variants)?,
            loops: BySite::read(session, include_str!("../../sql/report/loop_totals.sql"), filters, &variants)?,
            texts: HashMap::new(),
            session,
        };
        let kernel = |facts: Facts| reader.kernel(&functions.remove(&facts.variant).unwrap_or_default(), facts);
        Ok(Self { kernels: facts.into_iter().map(kernel).try_collect()?, left_out, warning: answer.warning() })
    }
}

struct Reader<'a> {
    session: &'a mut Session,
    costs: BySite<Cost>,
    reasons: BySite<Reason>,
    causes: BySite<CauseRow>,
    loops: BySite<LoopTotals>,
    /// Long names repeat on every instruction.
    texts: HashMap<String, Rc<str>>,
}

impl Reader<'_> {
    fn kernel(&mut self, functions: &[FunctionRow], mut facts: Facts) -> Result<Kernel> {
        facts.name = printable(&facts.name).into_owned();
        let mut kernel = Kernel { facts, instructions: Vec::new(), loops: Vec::new(), sources: HashMap::new() };
        let mut positions = HashMap::new();
        for function in functions {
            let listed = self.add_code(&mut kernel, function, &mut positions)?;
            self.add_loops(&mut kernel, function, &listed)?;
        }
        for (&site, &position) in &positions {
            let cause = |row: CauseRow| Cause {
                at: row.own_home.zip(row.own_place).and_then(|own| positions.get(&own).copied()),
                cycles: row.cycles,
            };
            let causes = self.causes.take(&kernel.facts.variant, site);
            kernel.instructions[position].causes = causes.into_iter().map(cause).collect();
        }
        for capture in functions.iter().map(|function| function.capture_id).unique() {
            self.add_sources(&mut kernel, capture)?;
        }
        Ok(kernel)
    }

    /// Gives the site and the position of each `code_id` that it lists.
    fn add_code(
        &mut self,
        kernel: &mut Kernel,
        function: &FunctionRow,
        positions: &mut HashMap<Site, usize>,
    ) -> Result<HashMap<i64, (Site, usize)>> {
        let FunctionRow { ref variant, home, capture_id, kernel_id } = *function;
        let numbers = [("capture", capture_id), ("home", home), ("kernel", kernel_id.unwrap_or(-1))];
        let code = rows::bound(self.session, include_str!("../../sql/report/code.sql"), &numbers)?;
        let code = rows::all::<CodeRow>(code)?;
        let mut listed = HashMap::new();
        for frames in without_padding(&code, |place| self.costs.has(variant, (home, place))) {
            let Some(row) = frames.last() else { continue };
            let site = (home, row.place);
            let cost = self.costs.take(variant, site).pop();
            // A process can load the same code twice.
            if positions.contains_key(&site) || !(row.belongs || cost.is_some()) {
                continue;
            }
            positions.insert(site, kernel.instructions.len());
            listed.insert(row.code_id, (site, kernel.instructions.len()));
            let frames = frames.iter().filter(|frame| frame.function.is_some() || frame.file.is_some());
            kernel.instructions.push(Instruction {
                vaddr: row.vaddr,
                text: self.shared(row.text.as_deref().unwrap_or("(code not at hand)")),
                function: row.function_name.as_deref().map(|name| self.shared(name)),
                frames: frames.map(|frame| self.frame(frame)).collect(),
                cost: cost.unwrap_or_default(),
                reasons: self.reasons.take(variant, site),
                causes: Vec::new(),
            });
        }
        Ok(listed)
    }

    fn frame(&mut self, row: &CodeRow) -> Frame {
        let [function, file] = [&row.function, &row.file].map(|text| text.as_deref().map(|text| self.shared(text)));
        Frame { function, file, line: row.line }
    }

    fn add_loops(
        &mut self,
        kernel: &mut Kernel,
        function: &FunctionRow,
        listed: &HashMap<i64, (Site, usize)>,
    ) -> Result<()> {
        let numbers = [("capture", function.capture_id), ("home", function.home)];
        let loops = rows::bound(self.session, include_str!("../../sql/report/loops.sql"), &numbers)?;
        for row in rows::all::<LoopRow>(loops)? {
            let [Some(&(site, header)), Some(&(_, first)), Some(&(_, last))] =
                [row.code_id, row.first_code_id, row.last_code_id].map(|code_id| listed.get(&code_id))
            else {
                continue;
            };
            let crossed = kernel.loops.iter().filter(|other| other.first <= last && first <= other.last);
            let lane = crossed.map(|other| other.lane + 1).max().unwrap_or(0);
            let lines = [row.first_line, row.last_line].into_iter().flatten().dedup().join("-");
            let source = row.file.filter(|_| !lines.is_empty()).map(|file| format!("{}:{lines}", printable(&file)));
            let totals = self.loops.take(&function.variant, site).pop().unwrap_or_default();
            kernel.loops.push(Loop { site, header, first, last, lane, source, totals });
        }
        Ok(())
    }

    fn add_sources(&mut self, kernel: &mut Kernel, capture: i64) -> Result<()> {
        let frames = kernel.instructions.iter().flat_map(|instruction| &instruction.frames);
        let files: HashSet<_> = frames.filter_map(|frame| frame.file.as_ref()).collect();
        let lines = "select file, line, text from source_lines where capture_id = $capture";
        for row in rows::bound(self.session, lines, &[("capture", capture)])?.records::<SourceRow>() {
            let SourceRow { file, line, text } = row?;
            let file = self.shared(&file);
            if files.contains(&file) {
                let text = || printable(text.replace('\t', "    ").trim_end()).into_owned();
                kernel.sources.entry(file).or_default().entry(line).or_insert_with(text);
            }
        }
        Ok(())
    }

    fn shared(&mut self, text: &str) -> Rc<str> {
        match self.texts.get(text) {
            Some(known) => known.clone(),
            None => self.texts.entry(text.to_owned()).or_insert(printable(text).into()).clone(),
        }
    }
}

/// The rows of each instruction, less the padding that ends a function and never ran.
fn without_padding(code: &[CodeRow], ran: impl Fn(i64) -> bool) -> Vec<&[CodeRow]> {
    let (mut kept, mut function_after) = (Vec::new(), None);
    for frames in code.chunk_by(|a, b| a.code_id == b.code_id).rev() {
        let Some(row) = frames.last() else { continue };
        let is_last = function_after != Some(&row.function_name);
        if !is_last || ran(row.place) || !row.text.as_deref().is_some_and(model::Instruction::is_padding) {
            function_after = Some(&row.function_name);
            kept.push(frames);
        }
    }
    kept.reverse();
    kept
}
