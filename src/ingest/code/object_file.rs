//! A code object together with the input that it came from.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use crate::code_object::{self, CodeObject};
use crate::dataset;
use crate::discover::InputFile;
use crate::model::{Diagnostic, DiagnosticKind};

pub struct ObjectFile {
    pub object: CodeObject,
    pub file: InputFile,
    digest: OnceLock<String>,
}

impl ObjectFile {
    /// Every code object in a file. A host program may hold none.
    pub fn read_all(file: &InputFile) -> Result<Vec<Arc<Self>>, Diagnostic> {
        let bytes = Bytes::from_owner(file.contents()?);
        let parse = |embedded: code_object::Embedded| {
            let object = CodeObject::parse(embedded.bytes)?;
            Ok(Arc::new(Self { object, file: file.clone(), digest: OnceLock::new() }))
        };
        let objects = code_object::extract(bytes).and_then(|embedded| embedded.into_iter().map(parse).collect());
        objects.map_err(|error| file.problem(error.kind(), error))
    }

    /// The same for a file that is meant to hold code for a GPU.
    pub fn read_some(file: &InputFile) -> Result<Vec<Arc<Self>>, Diagnostic> {
        let objects = Self::read_all(file)?;
        if objects.is_empty() {
            return Err(file.problem(DiagnosticKind::ForeignFile, "holds no code for an AMD GPU"));
        }
        Ok(objects)
    }

    /// With an unknown chip, any can.
    pub fn can_run_on(&self, chip: Option<&str>) -> bool {
        let target = self.object.target_name();
        chip.is_none_or(|chip| [chip, target].iter().any(|name| name.ends_with("generic")) || chip == target)
    }

    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| dataset::digest(self.object.bytes()))
    }
}
