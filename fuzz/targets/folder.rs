//! A folder of rocprof's JSON files and databases, which may be packed. Each part of an input is a file.

#![no_main]

use wavelake::discover::{ViewerFolder, discover};
use wavelake::import::{code_json, snapshots, viewer};
use wavelake::isa;
use wavelake::model::{Generation, Instruction};
use wavelake_fuzz::{Code, analyse, parts, read_records, write};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    parts(input).iter().for_each(|(name, content)| _ = write(&folder, name, content));
    let discovery = discover(&[folder.path().to_owned()]);
    for capture in &discovery.captures {
        capture.records.iter().for_each(|record| read_records(&record.file, record.format));
        capture.viewer_folders.iter().for_each(read_viewer_folder);
    }
});

fn read_viewer_folder(folder: &ViewerFolder) {
    folder.snapshots().map(snapshots::read);
    folder.code_json().map(code_json::marker_names);
    let (opened, _) = viewer::Folder::open(&folder.files);
    let generation = folder.index().generation().unwrap_or(Generation::Gfx9);
    let (rows, _) = folder.code_json().map(code_json::read).unwrap_or_default();
    let instruction = |(vaddr, text): (u64, String)| Instruction {
        vaddr,
        size: 4,
        operation: isa::describe(generation, &text),
        text,
    };
    let instructions: Vec<_> = (0..).step_by(4).zip(rows.into_iter().map(|row| row.text)).map(instruction).collect();
    let code = Code::new(&instructions);
    opened.engines().into_iter().for_each(|engine| analyse(opened.reader(engine, &code), generation));
}
