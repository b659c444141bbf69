//! The code objects that belong to no capture yet: those the user gave, and loose ones among the inputs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};

use super::GivenCode;
use super::object_file::ObjectFile;
use crate::discover::{Capture, Discovery, InputFile};
use crate::model::{CodeObjectId, Diagnostic, LoadAddress};

pub struct Candidates {
    pub(super) given: Vec<Given>,
    loose_files: Vec<LooseFile>,
    /// For each loose file that is no dump, the nearest folder that also holds a capture.
    homes: foldhash::HashSet<PathBuf>,
    loose: OnceLock<Loose>,
}

pub(super) struct Given {
    pub id: Option<CodeObjectId>,
    pub address: Option<LoadAddress>,
    /// A bundle holds several.
    pub objects: Vec<Arc<ObjectFile>>,
}

struct LooseFile {
    file: InputFile,
    /// Its nearness to the capture that is nearest.
    nearness: usize,
    /// It belongs to a traced capture, and can lend its code to samples of the same program.
    is_dump: bool,
}

#[derive(Default)]
struct Loose {
    /// By loaded size, each with its position in `loose_files`.
    objects: BTreeMap<u64, Vec<(usize, Arc<ObjectFile>)>>,
    problems: Vec<(usize, Diagnostic)>,
}

impl Candidates {
    pub fn new(given: &[GivenCode], discovery: &Discovery) -> Result<Self> {
        let read = |given: &GivenCode| -> Result<Given> {
            crate::inputs::remember(&given.path);
            let file = InputFile::new(&given.path, true).with_context(|| given.path.display().to_string())?;
            Ok(Given { id: given.id, address: given.address, objects: ObjectFile::read_some(&file)? })
        };
        let above_captures: foldhash::HashSet<&Path> =
            discovery.captures.iter().flat_map(|capture| capture.folder.ancestors()).collect();
        let home = |file: &InputFile| file.folder.ancestors().find_map(|folder| above_captures.get(folder).copied());
        let place = |file: &InputFile, is_dump| LooseFile {
            is_dump,
            file: file.clone(),
            nearness: home(file).map_or(0, |folder| folder.components().count()),
        };
        // Sampling alone dumps no code objects.
        let may_borrow = |capture: &Capture| {
            capture.code_objects.is_empty() && capture.records.iter().any(|record| record.format.has_addresses())
        };
        let lenders = if discovery.captures.iter().any(may_borrow) { discovery.captures.as_slice() } else { &[] };
        let dumps = lenders.iter().flat_map(|capture| capture.code_objects.values()).map(|file| place(file, true));
        Ok(Self {
            given: given.iter().map(read).collect::<Result<_>>().context("--code-object")?,
            loose_files: discovery.loose_code.iter().map(|file| place(file, false)).chain(dumps).collect(),
            homes: discovery.loose_code.iter().filter_map(|file| home(file).map(Path::to_owned)).collect(),
            loose: OnceLock::new(),
        })
    }

    /// Whether any is worth a survey of the capture's traces. One with dumps of its own looks only beside itself.
    pub(super) fn concern(&self, capture: &Capture) -> bool {
        let lies_beside = || capture.folder.ancestors().any(|folder| self.homes.contains(folder));
        !self.given.is_empty()
            || if capture.code_objects.is_empty() { !self.loose_files.is_empty() } else { lies_beside() }
    }

    /// First the capture's own, then those that lie nearer to another capture. In a tree of many runs, each run thus
    /// finds the kernel that was saved beside it. With no size to go by, only its own are worth trying.
    pub(super) fn loose_for(&self, capture: &Capture, size: Option<u64>) -> [Vec<Arc<ObjectFile>>; 2] {
        let sizes = size.map_or(0..=u64::MAX, |size| size..=size);
        let mut tiers = [Vec::new(), Vec::new()];
        for (position, object) in self.loose().objects.range(sizes).flat_map(|(_, objects)| objects) {
            let is_own = self.lies_with(*position, capture);
            // A trace whose own dump is missing shows too little to tell another run's dump from it.
            let is_foreign_dump = self.loose_files[*position].is_dump && !capture.traces.is_empty();
            if (is_own || size.is_some()) && !is_foreign_dump {
                tiers[usize::from(!is_own)].push(Arc::clone(object));
            }
        }
        tiers
    }

    /// About the loose files beside a capture that could not be read.
    pub(super) fn problems(&self, capture: &Capture) -> impl Iterator<Item = Diagnostic> {
        let near = self
            .loose()
            .problems
            .iter()
            .filter(|(position, _)| self.lies_with(*position, capture) && !self.loose_files[*position].is_dump);
        near.map(|(_, problem)| problem.clone())
    }

    fn lies_with(&self, position: usize, capture: &Capture) -> bool {
        let loose = &self.loose_files[position];
        capture.nearness(&loose.file.folder) == loose.nearness
    }

    /// They are opened only if some capture lacks code.
    fn loose(&self) -> &Loose {
        self.loose.get_or_init(|| {
            let mut loose = Loose::default();
            for (position, LooseFile { file, .. }) in self.loose_files.iter().enumerate() {
                let objects = ObjectFile::read_all(file).map_err(|problem| loose.problems.push((position, problem)));
                for object in objects.unwrap_or_default() {
                    loose.objects.entry(object.object.loaded_size()).or_default().push((position, object));
                }
            }
            loose
        })
    }
}
