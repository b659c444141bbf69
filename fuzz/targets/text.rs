//! One text file: any of rocprof's CSV files, `rocminfo`'s output or rocprofv2's note of a kernel.

#![no_main]

use wavelake::import::records::Format;
use wavelake::import::{csv, kernel_txt, listing};
use wavelake_fuzz::{read_records, write};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (text, folder) = (String::from_utf8_lossy(input), tempfile::tempdir().unwrap());
    let file = write(&folder, b"input", input).unwrap();
    kernel_txt::read(&text);
    match Format::recognise(input, &text) {
        Some(Format::Csv(csv::Format::Listing)) => {
            let (rows, _) = csv::listing(&file).unwrap_or_default();
            rows.iter().for_each(|row| _ = listing::frames(&row.source));
        }
        Some(format @ (Format::Csv(_) | Format::Rocminfo)) => {
            csv::guids(&file);
            read_records(&file, format);
        }
        _ => {}
    }
});
