//! Finds the code objects in a file: the file itself, or the entries of the offload bundles that it holds.

use std::io::Read;

use bytes::Bytes;
use itertools::Itertools;
use object::{Object, ObjectSection};

use super::elf;
use super::error::{Allowance, Error, part};
use crate::model::limits;

const PLAIN_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const HOST_SECTION: &str = ".hip_fatbin";
const WHAT: &str = "offload bundle";

/// An AMDGPU ELF file, found in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Embedded {
    pub bytes: Bytes,
    /// Where it starts in that file. `None` if it was compressed.
    pub offset: Option<u64>,
}

/// Whether a file that starts so is worth giving to [`extract`]. 24 bytes are enough.
pub fn may_hold_code(head: &[u8]) -> bool {
    [elf::MAGIC, PLAIN_MAGIC, COMPRESSED_MAGIC].iter().any(|magic| head.starts_with(magic))
}

/// Every code object in a file, in the file's order. A host program without any gives none.
pub fn extract(bytes: Bytes) -> Result<Vec<Embedded>, Error> {
    let mut decompressed_bytes = 0;
    let within_limit = |found: Result<Embedded, Error>| {
        let found = found?;
        decompressed_bytes += if found.offset.is_none() { found.bytes.len() as u64 } else { 0 };
        if decompressed_bytes > limits::MOST_DECOMPRESSED_BYTES { Err(Error::TooLarge) } else { Ok(found) }
    };
    embedded(bytes).map(within_limit).collect()
}

/// Like [`extract`], but it holds one bundle at a time, and yields what precedes an error.
pub fn embedded(bytes: Bytes) -> impl Iterator<Item = Result<Embedded, Error>> {
    let (mut bundles, first) = match bundles_in(&bytes) {
        Ok(bundles) => (bundles, elf::is_amdgpu(&bytes).then(|| Ok(Embedded { bytes, offset: Some(0) }))),
        Err(error) => (Bundles::default(), Some(Err(error))),
    };
    first.into_iter().chain(std::iter::from_fn(move || bundles.next_bundle()).flatten_ok())
}

fn bundles_in(file: &Bytes) -> Result<Bundles, Error> {
    if !may_hold_code(file) {
        return Err(Error::unrecognised(file));
    }
    if !file.starts_with(elf::MAGIC) {
        return Ok(Bundles { rest: file.clone(), offset: 0, allowance: Allowance::of(file) });
    }
    let section = match elf::open(file) {
        Ok(host) => host.section_by_name(HOST_SECTION).and_then(|section| section.file_range()),
        Err(Error::OtherMachine) => None,
        Err(error) => return Err(error),
    };
    let (offset, size) = section.unwrap_or_default();
    Ok(Bundles { rest: file.slice_ref(part(WHAT, file, offset, size)?), offset, allowance: Allowance::of(file) })
}

/// Bundles in a row, with zeros between them. The linker leaves one for each source file.
#[derive(Default)]
struct Bundles {
    rest: Bytes,
    /// Of `rest`, in the file.
    offset: u64,
    allowance: Allowance,
}

/// The code objects of one bundle, and its length.
struct Bundle {
    objects: Vec<Embedded>,
    size: usize,
}

impl Bundles {
    fn next_bundle(&mut self) -> Option<Result<Vec<Embedded>, Error>> {
        self.skip(self.rest.iter().position(|&byte| byte != 0)?);
        let bundle = if self.rest.starts_with(COMPRESSED_MAGIC) {
            read_compressed(&self.rest, &mut self.allowance)
        } else {
            read_plain(&self.rest, Some(self.offset))
        };
        self.skip(bundle.as_ref().map_or(self.rest.len(), |bundle| bundle.size));
        Some(bundle.map(|bundle| bundle.objects))
    }

    fn skip(&mut self, size: usize) {
        self.rest = self.rest.slice(size..);
        self.offset += size as u64;
    }
}

/// Reads a header's fields in turn.
struct Fields<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl<'a> Fields<'a> {
    fn take(&mut self, size: u64) -> Result<&'a [u8], Error> {
        let field = part(WHAT, self.bytes, self.position, size)?;
        self.position += size;
        Ok(field)
    }

    /// Little-endian, of at most 8 bytes.
    fn integer(&mut self, size: u64) -> Result<u64, Error> {
        Ok(self.take(size)?.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }
}

fn read_plain(bundle: &Bytes, bundle_offset: Option<u64>) -> Result<Bundle, Error> {
    let mut fields = Fields { bytes: bundle, position: 0 };
    if fields.take(PLAIN_MAGIC.len() as u64)? != PLAIN_MAGIC {
        return Err(Error::damaged(WHAT, "its magic is wrong"));
    }
    let (mut objects, mut end) = (Vec::new(), 0);
    for _ in 0..fields.integer(8)? {
        let (offset, size, name_size) = (fields.integer(8)?, fields.integer(8)?, fields.integer(8)?);
        fields.take(name_size)?;
        let entry = part(WHAT, bundle, offset, size)?;
        end = end.max(offset + size);
        // Other entries are the host's, which is empty, and bitcode or SPIR-V.
        if elf::is_amdgpu(entry) {
            objects.push(Embedded { bytes: bundle.slice_ref(entry), offset: bundle_offset.map(|base| base + offset) });
        }
    }
    if objects.iter().map(|object| object.bytes.len() as u64).sum::<u64>() > end {
        return Err(Error::damaged(WHAT, "its entries overlap"));
    }
    Ok(Bundle { objects, size: end.max(fields.position) as usize })
}

fn read_compressed(bundle: &[u8], allowance: &mut Allowance) -> Result<Bundle, Error> {
    let mut fields = Fields { bytes: bundle, position: COMPRESSED_MAGIC.len() as u64 };
    let (version, method) = (fields.integer(2)? as u16, fields.integer(2)? as u16);
    let (stored_size, plain_size) = match version {
        1 => (None, fields.integer(4)?),
        2 => (Some(fields.integer(4)?), fields.integer(4)?),
        3 => (Some(fields.integer(8)?), fields.integer(8)?),
        number => return Err(Error::Unsupported { what: "version", number }),
    };
    let _hash = fields.take(8)?;
    allowance.draw(plain_size)?;
    // Version 1 does not give its size, so only the compressed stream knows where it ends.
    let stored = part(WHAT, bundle, 0, stored_size.unwrap_or(bundle.len() as u64))?;
    let mut stream = stored.get(fields.position as usize..).unwrap_or_default();
    let plain = decompress(method, &mut stream, plain_size)?;
    let size = if stored_size.is_some() { stored.len() } else { stored.len() - stream.len() };
    Ok(Bundle { size, ..read_plain(&plain.into(), None)? })
}

/// Advances `stream` past the compressed data. Memory grows with what comes out, not with the size that is claimed.
fn decompress(method: u16, stream: &mut &[u8], size: u64) -> Result<Vec<u8>, Error> {
    let damaged = |cause| Error::damaged(WHAT, cause);
    let decoder: Box<dyn Read> = match method {
        0 => Box::new(flate2::bufread::ZlibDecoder::new(stream)),
        1 => {
            let mut decoder = zstd::Decoder::with_buffer(stream).map_err(damaged)?.single_frame();
            // The bundler matches over long distances, with windows past what zstd accepts by default.
            decoder.window_log_max(31).map_err(damaged)?;
            Box::new(decoder)
        }
        number => return Err(Error::Unsupported { what: "compression method", number }),
    };
    let mut plain = Vec::new();
    decoder.take(size + 1).read_to_end(&mut plain).map_err(damaged)?;
    if plain.len() as u64 != size {
        return Err(Error::damaged(WHAT, format!("it does not decompress to the {size} bytes that it claims")));
    }
    Ok(plain)
}
