//! The real captures, and larger inputs that repeat them under other names.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, ensure};
use itertools::Itertools;
use tempfile::TempDir;
use walkdir::WalkDir;
use wavelake::discover::Capture;
use wavelake::ingest::{Job, Options};
use wavelake::model::{CodeSource, Generation, LineIndex, TraceBatch, TraceReader};
use wavelake::trace::{self, Decoder};

use crate::amd::Counts;
use crate::process::{self, wavelake};

pub const USUAL_INSTRUCTIONS: u64 = 40_000_000;

pub struct Corpus {
    /// One for each folder, so that none borrows another's code objects.
    jobs: Vec<(PathBuf, Job)>,
    traces: OnceCell<Vec<RealTrace>>,
    repeated: RefCell<BTreeMap<u64, Rc<Repeated>>>,
}

/// A trace that has instructions, and the code of them all.
pub struct RealTrace {
    pub path: PathBuf,
    pub generation: Generation,
    pub instructions: u64,
}

/// The gfx9 traces that rocprofv3 wrote, each under many dispatch numbers.
pub struct Repeated {
    pub originals: Vec<PathBuf>,
    pub instructions: u64,
    pub trace_bytes: u64,
    pub input: TempDir,
    dataset: OnceCell<TempDir>,
}

impl Corpus {
    pub fn new(folders: Vec<PathBuf>) -> Result<Self> {
        let folders: Vec<_> = folders.iter().filter(|folder| folder.is_dir()).map(fs::canonicalize).try_collect()?;
        let folders = folders.into_iter();
        let jobs = folders
            .map(|folder| anyhow::Ok((folder.clone(), Job::new(&[folder], Options::default())?)))
            .try_collect()?;
        Ok(Self { jobs, traces: OnceCell::new(), repeated: RefCell::default() })
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.jobs.iter().map(|(folder, _)| folder.as_path())
    }

    pub fn captures(&self) -> impl Iterator<Item = &Capture> {
        self.jobs.iter().flat_map(|(_, job)| job.captures())
    }

    pub fn captures_with_code(&self) -> impl Iterator<Item = (&Capture, impl CodeSource)> {
        self.jobs.iter().flat_map(|(_, job)| job.captures().iter().map(|capture| (capture, job.code_book(capture))))
    }

    pub fn traces(&self) -> Result<&[RealTrace]> {
        get_or_make(&self.traces, || {
            let mut traces = Vec::new();
            for (capture, code) in self.captures_with_code() {
                for path in capture.traces.iter().map(|trace| trace.file.path.clone()) {
                    let bytes = fs::read(&path)?;
                    let Some(generation) = trace::identify(&bytes) else { continue };
                    let Counts { instructions, placed } = count(&mut Decoder::new(&bytes, &code)?);
                    if instructions > 0 && placed == instructions {
                        traces.push(RealTrace { path, generation, instructions });
                    }
                }
            }
            Ok(traces)
        })
        .map(Vec::as_slice)
    }

    /// Several parts use it, so it is kept.
    pub fn repeated(&self, size: u64) -> Result<Rc<Repeated>> {
        if !self.repeated.borrow().contains_key(&size) {
            self.repeated.borrow_mut().insert(size, Rc::new(self.repeat(size)?));
        }
        Ok(self.repeated.borrow()[&size].clone())
    }

    fn repeat(&self, size: u64) -> Result<Repeated> {
        let gfx9 = self.traces()?.iter().filter(|trace| trace.generation == Generation::Gfx9);
        let chosen = gfx9.filter(|trace| split_dispatch(&trace.path).is_some()).collect_vec();
        let once: u64 = chosen.iter().map(|trace| trace.instructions).sum();
        ensure!(once > 0, "no capture has gfx9 traces of rocprofv3 with their code objects");
        let (repeats, input) = ((size * USUAL_INSTRUCTIONS).div_ceil(once), crate::scratch()?);

        let mut trace_bytes = 0;
        for (number, original) in self.folders().enumerate() {
            let paths = chosen.iter().map(|trace| &trace.path).filter(|path| path.starts_with(original)).collect_vec();
            let folder = input.path().join(number.to_string());
            for (path, repeat) in paths.iter().cartesian_product(0..repeats) {
                let Some((stem, dispatch)) = split_dispatch(path) else { continue };
                trace_bytes += copy(path, &folder.join(format!("{stem}_{}.att", dispatch * repeats + repeat)))?;
            }
            if !paths.is_empty() {
                code_objects(original).try_for_each(|file| copy_into(&file, &folder))?;
            }
        }
        let originals = chosen.iter().map(|trace| trace.path.clone()).collect();
        Ok(Repeated { originals, instructions: once * repeats, trace_bytes, input, dataset: OnceCell::new() })
    }
}

impl Repeated {
    pub fn dataset(&self) -> Result<&Path> {
        let ingest = || {
            let dataset = crate::scratch()?;
            process::run(wavelake("ingest", self.input.path()).arg("-o").arg(dataset.path()))?;
            Ok(dataset)
        };
        get_or_make(&self.dataset, ingest).map(TempDir::path)
    }
}

fn get_or_make<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

pub fn count(decoder: &mut Decoder) -> Counts {
    let (mut batch, mut counts) = (TraceBatch::default(), Counts::default());
    while decoder.read(&mut batch) {
        counts.instructions += batch.instructions.len() as u64;
        counts.placed += batch.instructions.iter().filter(|record| record.line != LineIndex::UNKNOWN).count() as u64;
    }
    counts
}

fn split_dispatch(trace: &Path) -> Option<(&str, u64)> {
    let (stem, dispatch) = trace.file_stem()?.to_str()?.rsplit_once('_')?;
    Some((stem, dispatch.parse().ok()?))
}

pub fn files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.map(walkdir::DirEntry::into_path).filter(|path| path.is_file())
}

pub fn code_objects(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files(folder)
        .filter(|file| file.extension().is_some_and(|it| ["out", "hsaco", "co"].map(AsRef::as_ref).contains(&it)))
}

pub fn copy_into(file: &Path, folder: &Path) -> Result<()> {
    copy(file, &folder.join(file.file_name().unwrap_or_default())).map(drop)
}

/// Syncs it, so that a timed run does not wait for these writes when it syncs its own. Returns its size.
fn copy(from: &Path, to: &Path) -> Result<u64> {
    to.parent().map(fs::create_dir_all).transpose()?;
    let size = fs::copy(from, to)?;
    File::open(to)?.sync_all()?;
    Ok(size)
}
