//! How much input is too much. `docs/limits.md` says what happens past each limit.

/// Files and folders in one ingest, those in archives included.
pub const FILES: u64 = 100_000_000;
/// Sets another limit on files, since each takes memory until the ingest ends.
pub const FILES_VARIABLE: &str = "WAVELAKE_MAX_FILES";
/// Below a path that the user named, and within an archive.
pub const FOLDER_DEPTH: usize = 100;
/// Of a path that an archive or a code object holds.
pub const PATH_BYTES: usize = 4096;

/// Enough for a compressed file in a compressed tar file in a zip file.
pub const ARCHIVE_NESTING: usize = 4;
/// Of one entry of a tar file, with its long names and attributes.
pub const TAR_HEADER_BYTES: u64 = 4 << 20;

/// How many times its size a compressed file may come to. Real ones shrink some tens of times.
pub const EXPANSION: u64 = 1000;
/// What even the smallest archive may come to, on disk.
pub const UNPACKED_BYTES: u64 = 1 << 30;
/// What even the smallest bundle or debug information may come to, in memory.
pub const DECOMPRESSED_BYTES: u64 = 256 << 20;
/// What even the largest may not pass.
pub const MOST_DECOMPRESSED_BYTES: u64 = 8 << 30;

/// Of a symbol, mangled or not.
pub const NAME_BYTES: usize = 1 << 20;
/// Of functions that are inlined into each other.
pub const INLINE_DEPTH: usize = 500;

pub const JSON_VALUE_BYTES: usize = 64 << 20;
/// In one file of records.
pub const PROCESSES: usize = 10_000;
/// What SQLite may spend on one query, for each byte of the database.
pub const DATABASE_STEPS: u64 = 32;

pub const SOURCE_BYTES: u64 = 64 << 20;
/// Of the files that are read whole: `rocminfo`'s output, rocprofv2's note of a kernel and `snapshots.json`.
pub const NOTE_BYTES: u64 = 16 << 20;

/// What `packed` bytes may come to, which is at least `least`.
pub fn expanded(packed: u64, least: u64) -> u64 {
    packed.saturating_mul(EXPANSION).max(least)
}
