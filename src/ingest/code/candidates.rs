//! The code objects that belong to no capture yet: those the user gave, and loose ones among the inputs.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use foldhash::HashMap;

use super::GivenCode;
use super::object_file::ObjectFile;
use crate::discover::{Capture, Discovery, InputFile};
use crate::model::{CodeObjectId, Diagnostic, LoadAddress};

pub struct Candidates {
    pub(super) given: Vec<Given>,
    loose_files: Vec<LooseFile>,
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
}

#[derive(Default)]
struct Loose {
    /// By loaded size, each with its position in `loose_files`.
    objects: HashMap<u64, Vec<(usize, Arc<ObjectFile>)>>,
    problems: Vec<(usize, Diagnostic)>,
}

impl Candidates {
    pub fn new(given: &[GivenCode], discovery: &Discovery) -> Result<Self> {
        let read = |given: &GivenCode| -> Result<Given> {
            let file = InputFile::new(&given.path, true).with_context(|| given.path.display().to_string())?;
            Ok(Given { id: given.id, address: given.address, objects: ObjectFile::read_some(&file)? })
        };
        let above_captures: foldhash::HashSet<&Path> =
            discovery.captures.iter().flat_map(|capture| capture.folder.ancestors()).collect();
        let place = |file: &InputFile| {
            let shared = file.folder.ancestors().find(|folder| above_captures.contains(folder));
            LooseFile { file: file.clone(), nearness: shared.map_or(0, |folder| folder.components().count()) }
        };
        Ok(Self {
            given: given.iter().map(read).collect::<Result<_>>().context("--code-object")?,
            loose_files: discovery.loose_code.iter().map(place).collect(),
            loose: OnceLock::new(),
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.given.is_empty() && self.loose_files.is_empty()
    }

    /// The loose code objects of a size: first the capture's own, then those that lie nearer to another capture.
    /// In a tree of many runs, each run thus finds the kernel that was saved beside it.
    pub(super) fn loose_of_size(&self, size: u64, capture: &Capture) -> [Vec<Arc<ObjectFile>>; 2] {
        let mut tiers = [Vec::new(), Vec::new()];
        for (position, object) in self.loose().objects.get(&size).into_iter().flatten() {
            tiers[usize::from(!self.lies_with(*position, capture))].push(Arc::clone(object));
        }
        tiers
    }

    /// About the loose files beside a capture that could not be read.
    pub(super) fn problems(&self, capture: &Capture) -> impl Iterator<Item = Diagnostic> {
        let near = self.loose().problems.iter().filter(|(position, _)| self.lies_with(*position, capture));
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
