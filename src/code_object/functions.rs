//! Divides the executable bytes into functions, from the symbols and the kernel descriptors.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::descriptor::{self, Descriptor};
use super::elf::{Elf, Image, WORD_BYTES};
use crate::model::Vaddr;

/// Firmware that preloads a kernel's arguments skips this much code, which loads them where the firmware does not.
pub const PRELOAD_PROLOGUE_BYTES: u64 = 256;

/// A kernel, a device function, or a stretch of code with no symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionSpan {
    /// Mangled.
    pub symbol: Option<String>,
    pub range: Range<Vaddr>,
    pub is_kernel: bool,
}

pub struct Functions {
    pub spans: Vec<FunctionSpan>,
    /// By entry address. A file that was made for another loader than ROCm's can lack descriptors.
    kernels: HashMap<Vaddr, Option<Descriptor>>,
}

/// What the symbols say of one address.
#[derive(Default)]
struct Start<'a> {
    name: &'a [u8],
    /// 0 if no symbol gives it.
    size: u64,
    is_global: bool,
}

impl Functions {
    pub fn read(image: &Image) -> Self {
        let (mut starts, mut kernels) = (BTreeMap::new(), HashMap::default());
        if let Ok(file) = image.file() {
            starts = function_symbols(image, &file);
            for (entry, name, descriptor) in descriptors(image, &file) {
                starts.entry(entry).or_default().name = name;
                kernels.insert(entry, Some(descriptor));
            }
        }
        if kernels.is_empty() {
            kernels.extend(starts.iter().filter(|(_, start)| start.is_global).map(|(&vaddr, _)| (vaddr, None)));
        }
        let mut functions = Self { spans: Vec::new(), kernels };
        for region in &image.regions {
            functions.divide(&region.range, &starts);
        }
        functions
    }

    /// A function ends where its symbol says, or else where the next begins. What is left over has no name.
    fn divide(&mut self, region: &Range<Vaddr>, starts: &BTreeMap<Vaddr, Start>) {
        let unnamed =
            |range: Range<Vaddr>| (!range.is_empty()).then_some(FunctionSpan { symbol: None, range, is_kernel: false });
        let mut covered = region.start;
        let mut starts = starts.range(region.clone()).filter(|(vaddr, _)| vaddr.is_multiple_of(WORD_BYTES)).peekable();
        while let Some((&vaddr, start)) = starts.next() {
            let limit = starts.peek().map_or(region.end, |&(&next, _)| next);
            let own_end = vaddr.saturating_add(start.size).checked_next_multiple_of(WORD_BYTES);
            let end = own_end.filter(|_| start.size > 0).map_or(limit, |end| end.min(limit));
            self.spans.extend(unnamed(covered..vaddr));
            self.spans.push(FunctionSpan {
                symbol: (!start.name.is_empty()).then(|| String::from_utf8_lossy(start.name).into_owned()),
                range: vaddr..end,
                is_kernel: self.kernels.contains_key(&vaddr),
            });
            covered = end;
        }
        self.spans.extend(unnamed(covered..region.end));
    }

    pub fn descriptor(&self, entry: Vaddr) -> Option<&Descriptor> {
        self.kernels.get(&entry)?.as_ref()
    }

    pub fn entry_points(&self) -> impl Iterator<Item = Vaddr> {
        let starts = self.spans.iter().filter(|span| span.is_kernel).map(|span| span.range.start);
        let possible = starts.flat_map(|start| [start, start.saturating_add(PRELOAD_PROLOGUE_BYTES)]);
        possible.filter(|&vaddr| self.is_entry_point(vaddr)).dedup()
    }

    pub fn is_entry_point(&self, vaddr: Vaddr) -> bool {
        let before_prologue = vaddr.checked_sub(PRELOAD_PROLOGUE_BYTES).and_then(|entry| self.descriptor(entry));
        self.kernels.contains_key(&vaddr) || before_prologue.is_some_and(Descriptor::preloads_arguments)
    }
}

/// Of several names for one address, a global one wins. Labels, which have no type, begin no function.
fn function_symbols<'a>(image: &Image, file: &Elf<'a>) -> BTreeMap<Vaddr, Start<'a>> {
    let mut starts = BTreeMap::<Vaddr, Start>::new();
    for symbol in file.symbols().chain(file.dynamic_symbols()).filter(|symbol| symbol.kind() == SymbolKind::Text) {
        let Some(vaddr) = image.code_address(&symbol) else { continue };
        let start = starts.entry(vaddr).or_default();
        start.size = start.size.max(symbol.size());
        if start.name.is_empty() || (symbol.is_global() && !start.is_global) {
            start.name = symbol.name_bytes().unwrap_or_default();
            start.is_global = symbol.is_global();
        }
    }
    starts
}

/// Each kernel's entry, name and descriptor.
fn descriptors<'a>(image: &Image, file: &Elf<'a>) -> Vec<(Vaddr, &'a [u8], Descriptor)> {
    // Only the linker fills in a descriptor's entry. Until then the name leads to it.
    let unlinked = file.symbols().filter(|_| image.is_relocatable);
    let by_name: HashMap<_, _> =
        unlinked.filter_map(|symbol| Some((symbol.name_bytes().ok()?, image.code_address(&symbol)?))).collect();

    let objects = file.symbols().chain(file.dynamic_symbols()).filter(|symbol| symbol.kind() == SymbolKind::Data);
    objects
        .filter_map(|symbol| {
            let name = symbol.name_bytes().ok()?.strip_suffix(descriptor::SUFFIX.as_bytes())?;
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            let offset = usize::try_from(symbol.address().checked_sub(section.address())?).ok()?;
            let descriptor = Descriptor::new(section.data().ok()?.get(offset..)?)?;
            let entry = if image.is_relocatable { *by_name.get(name)? } else { descriptor.entry(symbol.address()) };
            Some((entry, name, descriptor))
        })
        .collect()
}
