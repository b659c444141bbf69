//! Column chunks of integers and of enumerations: the choice of encoding, the dictionary and the statistics.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use arrow::array::{Array, ArrowPrimitiveType, Int64Array, PrimitiveArray, UInt8Array};
use bytes::Bytes;
use foldhash::HashMap;
use itertools::Itertools;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::file::writer::{SerializedPageWriter, SerializedRowGroupWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::pages;

pub const PAGE_ROWS: usize = 48_000;

/// Past this, a chunk's later pages hold deltas. One more page of new values still fits 16-bit indices.
const DICTIONARY_LIMIT: usize = 1 << 14;

/// How many values decide a chunk's encoding.
const SAMPLE: usize = 4096;

pub struct IntegerChunk {
    pages: Pages,
    dictionary: Dictionary,
    /// Settled by the first values, until the dictionary is full.
    use_deltas: Option<bool>,
    /// The least and the greatest value outside the dictionary.
    bounds: Option<(i64, i64)>,
}

impl IntegerChunk {
    pub fn new(descriptor: ColumnDescPtr) -> Self {
        Self { pages: Pages::new(descriptor), dictionary: Dictionary::new(), use_deltas: None, bounds: None }
    }

    /// A whole chunk of a column that cannot be null.
    pub fn constant(descriptor: ColumnDescPtr, value: i64, rows: usize, compressor: &mut Compressor) -> Result<Self> {
        let mut chunk = Self::new(descriptor);
        chunk.dictionary.index(value);
        let mut body = Vec::new();
        pages::runs(&mut body, [(0, rows)], 1);
        chunk.pages.push(&body, rows, Encoding::RLE_DICTIONARY, compressor)?;
        Ok(chunk)
    }

    /// Adds a page of at most [`PAGE_ROWS`].
    pub fn write(&mut self, array: &Int64Array, compressor: &mut Compressor) -> Result<()> {
        let (mut body, values) = self.pages.begin(array);
        let use_deltas = *self.use_deltas.get_or_insert_with(|| mostly_rises(&values));
        if use_deltas || self.dictionary.values.len() > DICTIONARY_LIMIT {
            let bounds = pages::deltas(&mut body, &values);
            self.bounds = bounds.map_or(self.bounds, |bounds| widened(self.bounds, &bounds));
            return self.pages.push(&body, array.len(), Encoding::DELTA_BINARY_PACKED, compressor);
        }
        match pages::long_runs(&values) {
            Some(runs) => {
                let runs = runs.into_iter().map(|(value, length)| (self.dictionary.index(value), length)).collect_vec();
                pages::runs(&mut body, runs, self.dictionary.values.len());
            }
            None => {
                let indices = self.dictionary.indices(&values);
                pages::indices(&mut body, &indices, self.dictionary.values.len());
            }
        }
        self.pages.push(&body, array.len(), Encoding::RLE_DICTIONARY, compressor)
    }

    pub fn bytes(&self) -> usize {
        self.pages.bytes
    }

    pub fn append_to<W: Write + Send>(
        self,
        group: &mut SerializedRowGroupWriter<W>,
        compressor: &mut Compressor,
    ) -> Result<()> {
        let entries = &self.dictionary.values;
        let (min, max) = widened(self.bounds, entries).unzip();
        let statistics = ValueStatistics::new(min, max, None, Some(self.pages.nulls), false);
        let dictionary = entries.iter().flat_map(|value| value.to_le_bytes()).collect_vec();
        let statistics = statistics.with_backwards_compatible_min_max(true).into();
        self.pages.append_to(group, &dictionary, entries.len(), statistics, compressor)
    }
}

/// True of times, positions and addresses, and not of durations or of an id that stays for many rows.
fn mostly_rises(values: &[i64]) -> bool {
    let steps = values.iter().take(SAMPLE).tuple_windows();
    let (rises, others) = steps.fold((0, 0), |(rises, others), (a, b)| {
        // A fall is stronger evidence than a repeat.
        (rises + usize::from(b > a), others + usize::from(b == a) + 16 * usize::from(b < a))
    });
    4 * rises > others
}

fn widened(bounds: Option<(i64, i64)>, values: &[i64]) -> Option<(i64, i64)> {
    let start = bounds.or(values.first().map(|&first| (first, first)))?;
    Some(values.iter().fold(start, |(min, max), &value| (min.min(value), max.max(value))))
}

/// Numbers the distinct values in the order in which they come.
struct Dictionary {
    values: Vec<i64>,
    indices: HashMap<i64, u16>,
    /// The last index that was found for each pattern of low bits. It spares nearly all hashing.
    recent: Box<[u16; Self::RECENT]>,
}

impl Dictionary {
    const RECENT: usize = 4096;

    fn new() -> Self {
        Self { values: Vec::new(), indices: HashMap::default(), recent: Box::new([0; Self::RECENT]) }
    }

    fn indices(&mut self, values: &[i64]) -> Vec<u16> {
        let mut indices = vec![0; values.len()];
        let mut done = 0;
        loop {
            // With no call in it, this loop keeps the dictionary's tables in registers.
            let pairs = indices[done..].iter_mut().zip(&values[done..]);
            done += pairs.map_while(|(index, &value)| self.guess(value).map(|guess| *index = guess)).count();
            let Some(&value) = values.get(done) else { return indices };
            self.index(value);
        }
    }

    #[inline]
    fn guess(&self, value: i64) -> Option<u16> {
        let guess = self.recent[value as usize % Self::RECENT];
        (self.values.get(usize::from(guess)) == Some(&value)).then_some(guess)
    }

    fn index(&mut self, value: i64) -> u16 {
        let index = *self.indices.entry(value).or_insert_with(|| {
            self.values.push(value);
            (self.values.len() - 1) as u16
        });
        self.recent[value as usize % Self::RECENT] = index;
        index
    }
}

/// Its dictionary is the list of names, so the keys are written as they are.
pub struct EnumerationChunk {
    pages: Pages,
    names: &'static [&'static str],
}

impl EnumerationChunk {
    pub fn new(descriptor: ColumnDescPtr, names: &'static [&'static str]) -> Self {
        Self { pages: Pages::new(descriptor), names }
    }

    pub fn write(&mut self, keys: &UInt8Array, compressor: &mut Compressor) -> Result<()> {
        let (mut body, values) = self.pages.begin(keys);
        match pages::long_runs(&values) {
            Some(runs) => {
                pages::runs(&mut body, runs.into_iter().map(|(key, length)| (key.into(), length)), self.names.len())
            }
            None => pages::indices(&mut body, &values, self.names.len()),
        }
        self.pages.push(&body, keys.len(), Encoding::RLE_DICTIONARY, compressor)
    }

    pub fn bytes(&self) -> usize {
        self.pages.bytes
    }

    pub fn append_to<W: Write + Send>(
        self,
        group: &mut SerializedRowGroupWriter<W>,
        compressor: &mut Compressor,
    ) -> Result<()> {
        let plain = |name: &&'static str| (name.len() as u32).to_le_bytes().into_iter().chain(name.bytes());
        let dictionary = self.names.iter().flat_map(plain).collect_vec();
        let statistics = Statistics::byte_array(None, None, None, Some(self.pages.nulls), false);
        self.pages.append_to(group, &dictionary, self.names.len(), statistics, compressor)
    }
}

/// The compressed data pages of a chunk. They wait because its dictionary must come first.
struct Pages {
    descriptor: ColumnDescPtr,
    pages: Vec<CompressedPage>,
    bytes: usize,
    nulls: u64,
}

impl Pages {
    fn new(descriptor: ColumnDescPtr) -> Self {
        Self { descriptor, pages: Vec::new(), bytes: 0, nulls: 0 }
    }

    /// Returns the start of a page's body, and the values that must follow: those that are not null.
    fn begin<'a, T: ArrowPrimitiveType>(&mut self, array: &'a PrimitiveArray<T>) -> (Vec<u8>, Cow<'a, [T::Native]>) {
        let mut body = Vec::with_capacity(3 * array.len());
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
        if self.descriptor.max_def_level() > 0 {
            pages::definition_levels(&mut body, array.len(), nulls);
        }
        self.nulls += array.null_count() as u64;
        let values: &[_] = array.values();
        (body, nulls.map_or(values.into(), |nulls| nulls.valid_indices().map(|row| values[row]).collect()))
    }

    fn push(&mut self, body: &[u8], rows: usize, encoding: Encoding, compressor: &mut Compressor) -> Result<()> {
        let buf = compressor.compress(body)?;
        self.bytes += buf.len();
        let page = Page::DataPage {
            buf,
            num_values: rows as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        self.pages.push(CompressedPage::new(page, body.len()));
        Ok(())
    }

    /// The dictionary, in `PLAIN` encoding, is left out if no page refers to it.
    fn append_to<W: Write + Send>(
        self,
        group: &mut SerializedRowGroupWriter<W>,
        dictionary: &[u8],
        entries: usize,
        statistics: Statistics,
        compressor: &mut Compressor,
    ) -> Result<()> {
        let mut sink = TrackedWrite::new(Vec::new());
        let mut writer = SerializedPageWriter::new(&mut sink);
        let mut encodings = self.pages.iter().map(CompressedPage::encoding).chain([Encoding::RLE]).collect_vec();
        let has_dictionary = encodings.contains(&Encoding::RLE_DICTIONARY);
        let (mut data_offset, mut uncompressed_size, mut rows) = (0, 0, 0);
        if has_dictionary {
            let buf = compressor.compress(dictionary)?;
            let page =
                Page::DictionaryPage { buf, num_values: entries as u32, encoding: Encoding::PLAIN, is_sorted: false };
            let written = writer.write_page(CompressedPage::new(page, dictionary.len()))?;
            (data_offset, uncompressed_size) = (written.bytes_written, written.uncompressed_size);
            encodings.push(Encoding::PLAIN);
        }
        for page in self.pages {
            rows += u64::from(page.num_values());
            uncompressed_size += writer.write_page(page)?.uncompressed_size;
        }
        let bytes = Bytes::from(sink.into_inner()?);
        let metadata = ColumnChunkMetaData::builder(self.descriptor)
            .set_compression(compressor.codec())
            .set_encodings(encodings)
            .set_num_values(rows as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size(uncompressed_size as i64)
            .set_dictionary_page_offset(has_dictionary.then_some(0))
            .set_data_page_offset(data_offset as i64)
            .set_statistics(statistics)
            .build()?;
        let chunk = ColumnCloseResult {
            bytes_written: bytes.len() as u64,
            rows_written: rows,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        Ok(group.append_column(&bytes, chunk)?)
    }
}

/// Compresses ready-made pages, or leaves them as they are.
pub struct Compressor(Option<zstd::bulk::Compressor<'static>>);

impl Compressor {
    /// A reader sets up zstd for each column chunk, which takes longer than reading a short one.
    pub fn for_rows(rows: usize) -> Result<Self> {
        const FEWEST_ROWS: usize = 4096;
        const ZSTD_LEVEL: i32 = 1;
        Ok(Self((rows >= FEWEST_ROWS).then(|| zstd::bulk::Compressor::new(ZSTD_LEVEL)).transpose()?))
    }

    fn codec(&self) -> Compression {
        if self.0.is_some() { Compression::ZSTD(Default::default()) } else { Compression::UNCOMPRESSED }
    }

    fn compress(&mut self, body: &[u8]) -> Result<Bytes> {
        let compressed = self.0.as_mut().map(|zstd| zstd.compress(body)).transpose()?;
        // zstd's buffer has room for the worst case, which is too much to keep.
        Ok(Bytes::copy_from_slice(compressed.as_deref().unwrap_or(body)))
    }
}
