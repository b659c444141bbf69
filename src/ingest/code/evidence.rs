//! What a capture shows of the code that ran, against which a code object is tried.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::CodeBook;
use super::object_file::ObjectFile;
use crate::discover::{Capture, InputFile};
use crate::ingest::facts::Facts;
use crate::model::{CodeObjectId, CodeObjectLoad, CodeSource, LoadAddress, Pc, TraceBatch, TraceReader, Vaddr};
use crate::trace::{self, Decoder};

/// A trial stops after this many instructions. Wrong code shows within a few dozen, unless it differs only at the end.
const LONGEST_TRIAL: usize = 4 << 20;

/// What a capture's traces say of their code.
pub struct Surveys<'a> {
    pub loads: BTreeMap<CodeObjectId, CodeObjectLoad>,
    /// Each entry point, with the first trace in which a traced wave starts there.
    pub entries: BTreeMap<Pc, &'a InputFile>,
}

impl<'a> Surveys<'a> {
    pub fn of(capture: &'a Capture) -> Self {
        // A trace that cannot be read is reported when it is decoded.
        let survey = |file: &'a InputFile| {
            let contents = file.contents().ok()?;
            Some((file, trace::survey(&contents, |position| contents.release(position..position)).ok()?))
        };
        let surveyed: Vec<_> = capture.traces.par_iter().filter_map(|trace| survey(&trace.file)).collect();
        let mut surveys = Self { loads: BTreeMap::new(), entries: BTreeMap::new() };
        for (file, survey) in surveyed.into_iter().rev() {
            surveys.loads.extend(survey.loads.into_iter().map(|load| (load.id, load)));
            surveys.entries.extend(survey.entries.into_iter().map(|entry| (entry, file)));
        }
        surveys
    }

    /// The lowest id that no code object has, in the traces or in the book.
    pub fn free_id(&self, book: &CodeBook) -> CodeObjectId {
        (1..).find(|&id| !self.loads.contains_key(&id) && book.object(id).is_none()).unwrap_or_default()
    }
}

/// All that is known of one code object.
#[derive(Default)]
pub struct Evidence<'a> {
    pub size: Option<u64>,
    /// Where traced waves start, each with a trace that has one.
    pub entries: Vec<(Pc, &'a InputFile)>,
    /// Instructions that a listing or a sample shows, with their text if it does.
    pub instructions: BTreeSet<(Vaddr, Option<String>)>,
}

/// For each code object that ran and is not in the book. Going through the samples takes time, so that is left out
/// unless `worth_sampling` says that there is a candidate of some size.
pub fn gather<'a>(
    book: &CodeBook,
    surveys: &Surveys<'a>,
    facts: &Facts,
    worth_sampling: impl Fn(u64) -> bool,
) -> BTreeMap<CodeObjectId, Evidence<'a>> {
    let mut wanted = BTreeMap::<_, Evidence>::new();
    let is_lacking = |id: CodeObjectId| id != 0 && book.object(id).is_none();
    for (&entry, &trace) in &surveys.entries {
        if let Pc::InObject(id, _) = entry {
            wanted.entry(id).or_default().entries.push((entry, trace));
        }
    }
    if book.capture.traces.is_empty() || wanted.keys().any(|&id| is_lacking(id)) {
        for (id, vaddr, text) in book.listings().ran() {
            wanted.entry(id).or_default().instructions.insert((vaddr, Some(text.to_owned())));
        }
    }
    if facts.code_objects.values().any(|object| is_lacking(object.id) && worth_sampling(object.load_size)) {
        add_sampled(facts, &mut wanted);
    }
    wanted.retain(|&id, _| is_lacking(id));
    for (id, evidence) in &mut wanted {
        evidence.size =
            surveys.loads.get(id).map(|load| load.size).or(facts.code_objects.get(id).map(|object| object.load_size));
    }
    wanted
}

fn add_sampled(facts: &Facts, wanted: &mut BTreeMap<CodeObjectId, Evidence>) {
    let Some(source) = facts.sources.iter().find(|source| !source.run.sample_methods.is_empty()) else { return };
    // What is wrong with the samples is reported when they are stored.
    let _ = source.record.format.samples(&source.record.file, &source.run, &mut |batch| {
        for site in &batch.sites {
            if let Some(Pc::InObject(id, vaddr)) = site.pc.map(|pc| facts.sampled_pc(pc)) {
                wanted.entry(id).or_default().instructions.insert((vaddr, site.text.clone()));
            }
        }
        Ok(())
    });
}

/// Tries one code object alone.
pub struct Trial<'a> {
    book: CodeBook<'a>,
    id: CodeObjectId,
    file: &'a ObjectFile,
}

impl<'a> Trial<'a> {
    pub fn new(book: &CodeBook<'a>, id: CodeObjectId, file: &'a Arc<ObjectFile>, address: Option<LoadAddress>) -> Self {
        let mut book = book.blank();
        book.shelve(id, Arc::clone(file), address);
        Self { book, id, file }
    }

    /// Whether waves can start there.
    pub fn has_entry(&self, entry: Pc) -> bool {
        self.book.resolve(entry).is_some_and(|(_, vaddr)| self.file.object.is_entry_point(vaddr))
    }

    /// Stitching cannot see operands, so a listing's text has to agree as well.
    pub fn bears_out(&self, evidence: &Evidence) -> bool {
        let shows = |(vaddr, text): &(Vaddr, Option<String>)| {
            let Some((function, position)) = self.book.locate(Pc::InObject(self.id, *vaddr)) else { return false };
            text.as_ref()
                .is_none_or(|text| text.split_whitespace().eq(function.instructions[position].text.split_whitespace()))
        };
        let mut traces = evidence.entries.iter().map(|&(_, trace)| trace).unique_by(|trace| &trace.location);
        evidence.instructions.iter().all(shows) && traces.all(|trace| self.stitches(trace))
    }

    fn stitches(&self, trace: &InputFile) -> bool {
        let Ok(contents) = trace.contents() else { return false };
        let Ok(mut decoder) = Decoder::new(&contents, &self.book) else { return false };
        let (mut batch, mut instructions) = (TraceBatch::default(), 0);
        while instructions < LONGEST_TRIAL && !decoder.has_mismatch() && decoder.read(&mut batch) {
            contents.release(decoder.position()..decoder.position());
            let own =
                batch.runs.iter().filter(|run| run.wave.entry.is_some_and(|entry| self.book.resolve(entry).is_some()));
            instructions += own.map(|run| run.instructions.len()).sum::<usize>();
        }
        decoder.finish().mismatched_waves == 0
    }
}
