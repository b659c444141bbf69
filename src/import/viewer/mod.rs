//! `ui_output_*`: a thread trace as rocprofv3 decoded it for the viewer, read as if it were being decoded now.

mod files;
mod index;
mod lines;
mod names;
mod occupancy;
mod reader;
mod rows;
mod side;
mod wave;

use std::collections::{BTreeMap, BTreeSet};

pub use files::{Files, Listing};
pub use index::Index;
pub use names::{INDEX, LISTING, is_measurement, wave_engine};

use super::InputFile;
use crate::model::{CodeSource, Diagnostic, DiagnosticKind, Generation, TraceReader};
use lines::Addresses;
use occupancy::OccupancyFile;
use side::RealtimeFile;

#[derive(Default)]
pub struct Folder {
    generation: Option<Generation>,
    addresses: Addresses,
    /// The files that belong to one engine.
    files: BTreeMap<i64, Vec<InputFile>>,
    occupancy: Option<OccupancyFile>,
    realtime: Option<RealtimeFile>,
}

impl Folder {
    /// Any of the files can be missing or cut.
    pub fn open(files: &Files) -> (Self, Vec<Diagnostic>) {
        let (mut folder, mut findings) = (Self::default(), Vec::new());
        // Whoever lists the code reports a listing that cannot be read.
        if let Some(listing) = files.listing() {
            let (rows, _) = listing.read();
            if rows.iter().any(|row| row.vaddr.is_none()) {
                let message = "is rocprofv2's, whose decoded waves are not read; ingest the .att files instead";
                return (folder, vec![listing.file.problem(DiagnosticKind::NoRecords, message)]);
            }
            folder.addresses = Addresses::new(rows);
        }
        folder.generation = files.index().generation();
        findings.extend_from_slice(&files.index().findings);
        folder.occupancy =
            files.get(names::OCCUPANCY).map(|file| OccupancyFile::read(file, &folder.addresses, &mut findings));
        folder.realtime = files.get(names::REALTIME).map(|file| RealtimeFile::read(file, &mut findings));
        for (name, file) in files.iter() {
            if let Some(engine) = names::engine(name) {
                folder.files.entry(engine).or_default().push(file.clone());
            }
        }
        (folder, findings)
    }

    /// Those of which the folder holds any record, in ascending order.
    pub fn engines(&self) -> Vec<i64> {
        let occupied = self.occupancy.iter().flat_map(OccupancyFile::engines);
        self.files.keys().copied().chain(occupied).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn reader<'a>(&'a self, engine: i64, code: &'a dyn CodeSource) -> impl TraceReader + Send + 'a {
        reader::Reader::new(self, engine, code)
    }
}
