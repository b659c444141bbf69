//! What the compiler reports of each kernel, in the MessagePack notes of a code object.

use foldhash::HashMap;
use object::LittleEndian;
use object::read::elf::SectionHeader;
use serde::Deserialize;

use super::descriptor;
use super::elf::Image;
use crate::model::KernelResources;

const NOTE_OWNER: &[u8] = b"AMDGPU";
const NOTE_TYPE: u32 = 32;
/// Real notes nest five deep.
const MAX_DEPTH: usize = 32;

#[derive(Deserialize)]
struct Note {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Kernel>,
}

#[derive(Deserialize)]
struct Kernel {
    #[serde(rename = ".symbol")]
    descriptor_symbol: String,
    #[serde(rename = ".vgpr_count")]
    vgprs: Option<u32>,
    #[serde(rename = ".agpr_count")]
    agprs: Option<u32>,
    #[serde(rename = ".sgpr_count")]
    sgprs: Option<u32>,
    #[serde(rename = ".group_segment_fixed_size")]
    static_lds_bytes: Option<u32>,
    #[serde(rename = ".private_segment_fixed_size")]
    scratch_bytes: Option<u32>,
    #[serde(rename = ".wavefront_size")]
    wave_size: Option<u32>,
}

/// By kernel symbol.
#[derive(Default)]
pub struct Metadata(HashMap<String, KernelResources>);

impl Metadata {
    /// A file linked from several has a note for each. The kernels of a damaged note are left to their descriptors.
    pub fn read(image: &Image) -> Self {
        let Ok(file) = image.file() else { return Self::default() };
        let sections = file.elf_section_table().iter();
        let notes = sections
            .filter_map(|section| section.notes(LittleEndian, file.data()).ok().flatten())
            .flat_map(|notes| notes.map_while(Result::ok))
            .filter(|note| note.name() == NOTE_OWNER && note.n_type(LittleEndian).0 == NOTE_TYPE);
        Self(notes.filter_map(|note| parse(note.desc())).flat_map(|note| note.kernels).map(Kernel::entry).collect())
    }

    pub fn resources(&self, symbol: &str) -> Option<KernelResources> {
        self.0.get(symbol).copied()
    }
}

fn parse(bytes: &[u8]) -> Option<Note> {
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(bytes);
    deserializer.set_max_depth(MAX_DEPTH);
    Note::deserialize(&mut deserializer).ok()
}

impl Kernel {
    fn entry(self) -> (String, KernelResources) {
        let Self { descriptor_symbol, vgprs, agprs, sgprs, static_lds_bytes, scratch_bytes, wave_size } = self;
        let symbol = descriptor_symbol.strip_suffix(descriptor::SUFFIX).unwrap_or(&descriptor_symbol).to_owned();
        (symbol, KernelResources { vgprs, agprs, sgprs, static_lds_bytes, scratch_bytes, wave_size, cu_mode: false })
    }
}
