//! Files that went through a spreadsheet, a script or Windows.

use ::csv::{QuoteStyle, ReaderBuilder, WriterBuilder};

use super::*;

/// Writes `text` again after `change` has had each row.
fn saved(text: &str, separator: u8, quoting: QuoteStyle, change: impl Fn(&mut Vec<String>)) -> String {
    let mut writer = WriterBuilder::new().delimiter(separator).quote_style(quoting).from_writer(Vec::new());
    for record in ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).records() {
        let mut row = record.unwrap().iter().map(str::to_owned).collect();
        change(&mut row);
        writer.write_record(row).unwrap();
    }
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

#[test]
fn samples_stay_the_same() {
    let with = |separator, change| saved(HOST_TRAP, separator, QuoteStyle::Necessary, change);
    let unchanged: fn(&mut Vec<String>) = |_| {};
    let (header, rows) = HOST_TRAP.split_once('\n').unwrap();
    let texts = [
        format!("sep=;\r\nSamples of Monday;;\r\n\r\n{}", with(b';', unchanged).replace('\n', "\r\n;;;;;\r\n")),
        format!("\u{feff}{}\r{}", header.to_uppercase(), rows.replace('\n', "\r")),
        format!("{}\n{}", header.to_lowercase().replace('_', " "), rows.trim_end()),
        saved(HOST_TRAP, b',', QuoteStyle::Always, |row| row.reverse()),
        with(b',', |row| row.extend([String::new(), String::new()])),
        with(b',', |row| row.insert(0, "note".into())),
        HOST_TRAP.lines().map(|line| format!("\"{}\"\r\n", line.replace('"', "\"\""))).collect(),
        HOST_TRAP.replace("65535", "\"65,535\"").replace(",7\n", ",7.0\n").replace("v1, ", "v1,\u{a0}"),
    ];
    let utf16 = format!("\u{feff}{}", with(b'\t', unchanged)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let scratch = ingested(&bytes);
        assert_eq!(scratch.rows(SAMPLES), HOST_TRAP_ROWS, "{}", String::from_utf8_lossy(&bytes));
        assert_eq!(scratch.rows(FINDINGS), [""; 0]);
    }
}

#[test]
fn rounded_times_and_masks_are_reported() {
    for full in ["1.84467E+19", "18446744073709552000", "18446744073709500000"] {
        let scratch =
            ingested(HOST_TRAP.replace("18446744073709551615", full).replace("810971234567891", "8.1097E+14"));
        assert!(scratch.rows(SAMPLES)[0].starts_with("810970000000000,18446744073709551615,"), "{full}");
        assert_eq!(scratch.rows(FINDINGS), ["rounded_numbers,2"]);
    }
}

#[test]
fn times_cut_to_fifteen_digits_are_reported() {
    let file = |last_digit| {
        let rows = (1..=5).map(|n| format!("346444441301{n}20{last_digit},1,s_nop 0\n")).collect::<String>();
        format!("Sample_Timestamp,Exec_Mask,Instruction\n{rows}")
    };
    assert_eq!(ingested(file(0)).rows(FINDINGS), ["rounded_numbers,5"]);
    assert_eq!(ingested(file(1)).rows(FINDINGS), [""; 0]);
}

#[test]
fn the_files_own_numbers_say_what_a_mark_means() {
    let header = "Dispatch_ID;GPU_ID;Kernel_Name;sq waves;VALUBusy;Notes";
    let scratch = ingested(format!("{header}\n1;2;k;16.384;12,5;slow\n2;2;k;1.048.576;1,250;\n"));
    let expected = ["1,SQ_WAVES,16384.0", "1,VALUBusy,12.5", "2,SQ_WAVES,1048576.0", "2,VALUBusy,1.25"];
    assert_eq!(scratch.rows(COUNTERS), expected);
    assert_eq!(scratch.rows(FINDINGS), [""; 0]);

    let message = refused(format!("{header}\n1;2;k;16.384;12;\n"));
    assert!(message.contains("line 2: sq waves is \"16.384\"") && message.contains("thousands"), "{message}");
}

#[test]
fn a_header_of_counters_can_be_longer_than_what_recognition_reads() {
    let names = (0..2000).map(|instance| format!("TCC_HIT[{instance}],")).collect::<String>();
    let scratch = ingested(format!("{names}Dispatch_ID,GPU_ID,Kernel_Name\n{}0,2,k\n", "2,".repeat(2000)));
    assert_eq!(scratch.rows(COUNTERS), ["0,TCC_HIT,4000.0"]);
}
