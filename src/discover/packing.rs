//! Tells how a file is packed, and decompresses it within an allowance.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

use flate2::bufread::GzDecoder;

use super::{InputFile, names};
use crate::model::limits;

#[derive(Clone, Copy)]
pub enum Packing {
    Compressed(Codec),
    Tar,
    Zip,
}

#[derive(Clone, Copy)]
pub enum Codec {
    Gzip,
    Zstd,
}

impl Packing {
    pub fn of(file: &InputFile, head: &[u8]) -> Option<Self> {
        // Checkpoints, wheels and spreadsheets are zip files too.
        let meant_as_zip = || file.named || names::without_suffix(&file.name(), ".zip").is_some();
        match head {
            [0x1F, 0x8B, 8, ..] => Some(Self::Compressed(Codec::Gzip)),
            // `pzstd` starts with a frame that is to be skipped.
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50, 0x2A, 0x4D, 0x18, ..] => Some(Self::Compressed(Codec::Zstd)),
            [b'P', b'K', 3, 4, ..] if meant_as_zip() => Some(Self::Zip),
            _ => (head.get(257..262) == Some(b"ustar")).then_some(Self::Tar),
        }
    }
}

/// The frames of a compressed file, in a row. The crates' own readers of those refuse the zeros that `bsdtar` adds.
pub struct Frames<R: Read> {
    codec: Codec,
    current: Option<Frame<BufReader<R>>>,
}

enum Frame<R: BufRead> {
    Gzip(Box<GzDecoder<R>>),
    Zstd(zstd::Decoder<'static, R>),
}

impl<R: Read> Frames<R> {
    pub fn new(codec: Codec, source: R) -> io::Result<Self> {
        Ok(Self { codec, current: Frame::next(codec, BufReader::with_capacity(1 << 17, source))? })
    }
}

impl<R: BufRead> Frame<R> {
    fn next(codec: Codec, mut source: R) -> io::Result<Option<Self>> {
        while let zeros @ 1.. = source.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
            source.consume(zeros);
        }
        Ok(match codec {
            _ if source.fill_buf()?.is_empty() => None,
            Codec::Gzip => Some(Self::Gzip(Box::new(GzDecoder::new(source)))),
            Codec::Zstd => Some(Self::Zstd(zstd::Decoder::with_buffer(source)?.single_frame())),
        })
    }
}

impl<R: Read> Read for Frames<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = match &mut self.current {
                Some(Frame::Gzip(decoder)) => decoder.read(bytes)?,
                Some(Frame::Zstd(decoder)) => decoder.read(bytes)?,
                None => 0,
            };
            let source = match self.current.take_if(|_| count == 0 && !bytes.is_empty()) {
                Some(Frame::Gzip(decoder)) => decoder.into_inner(),
                Some(Frame::Zstd(decoder)) => decoder.finish(),
                None => return Ok(count),
            };
            self.current = Frame::next(self.codec, source)?;
        }
    }
}

/// What one file on disk may still expand to. All of its layers draw on it, also for what is only passed over.
#[derive(Clone, Default)]
pub struct Allowance(Rc<Cell<u64>>);

impl Allowance {
    pub fn of(file: &InputFile) -> Self {
        Self(Rc::new(Cell::new(limits::expanded(file.size, limits::UNPACKED_BYTES))))
    }

    pub fn meter<R: Read>(&self, source: R) -> Metered<R> {
        Metered { source, allowance: self.clone(), failure: None }
    }

    fn draw(&self, count: usize) -> io::Result<usize> {
        let left = self.0.get().checked_sub(count as u64);
        self.0.set(left.unwrap_or(0));
        left.map(|_| count).ok_or_else(|| {
            let (gib, times) = (limits::UNPACKED_BYTES >> 30, limits::EXPANSION);
            io::Error::other(format!(
                "it unpacks to more than the limit of {gib} GiB or {times} times its size; unpack it yourself"
            ))
        })
    }
}

pub struct Metered<R> {
    source: R,
    allowance: Allowance,
    /// A decoder reports damage only once. Repeating it tells an archive's damage from that of a file inside.
    failure: Option<(io::ErrorKind, String)>,
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if let Some((kind, message)) = &self.failure {
            return Err(io::Error::new(*kind, message.clone()));
        }
        let read = self.source.read(bytes).and_then(|count| self.allowance.draw(count));
        read.inspect_err(|error| self.failure = Some((error.kind(), error.to_string())))
    }
}
