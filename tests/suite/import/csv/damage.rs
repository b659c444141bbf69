//! Cut, mangled and overlong files.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use wavelake::import::InputFile;
use wavelake::import::csv::{self, Format, MAX_LINE_BYTES};
use wavelake::model::{Diagnostic, DiagnosticKind, Sample, Site};

use super::*;

const STOCHASTIC: &str = "\"Sample_Timestamp\",\"Exec_Mask\",\"Dispatch_Id\",\"Instruction\",\"Instruction_Comment\",\
    \"Correlation_Id\",\"Wave_Issued_Instruction\",\"Instruction_Type\",\"Stall_Reason\",\"Wave_Count\"\n\
    123456789012345,18446744073709551615,1,\"s_waitcnt vmcnt(0)\",\"a.hip:1\",1,0,\
    \"ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_NO_INST\",\
    \"ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_WAITCNT\",4\n\
    99999999,255,2,\"v_mov_b32 v0, 1\",\"\",2,1,\"ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_VALU\",\
    \"ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_OTHER_WAIT\",8\n";

type Read = (Vec<(Sample, Site)>, Vec<Diagnostic>);

fn input(scratch: &Scratch, text: &[u8]) -> InputFile {
    scratch.write("in/file.csv", text);
    InputFile::new(&scratch.path("in/file.csv"), true).unwrap()
}

fn read_samples(scratch: &Scratch, text: &[u8]) -> anyhow::Result<Read> {
    let file = input(scratch, text);
    let (mut samples, mut findings) = (Vec::new(), csv::runs(&file, Format::Samples)?.remove(0).diagnostics);
    findings.extend(csv::samples(&file, None, &mut |batch| {
        let placed = |sample: &Sample| (Sample { site: 0, ..*sample }, batch.sites[sample.site as usize].clone());
        samples.extend(batch.samples.iter().map(placed));
        Ok(())
    })?);
    Ok((samples, findings))
}

fn mangled(text: &str, from: usize, random: &mut ChaCha8Rng) -> Vec<u8> {
    const BYTES: &[u8] = b"\",;\n\r 09.Ex-[\xff";
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(from..bytes.len());
        let byte = BYTES[random.random_range(0..BYTES.len())];
        bytes.splice(at..at + random.random_range(0..2), std::iter::repeat_n(byte, random.random_range(0..3)));
    }
    bytes
}

#[test]
fn a_file_cut_anywhere_keeps_its_whole_records_and_says_so() {
    let scratch = Scratch::empty();
    for text in [HOST_TRAP, STOCHASTIC] {
        let (all, _) = read_samples(&scratch, text.as_bytes()).unwrap();
        for length in text.find('\n').unwrap() + 1..text.len() {
            let (samples, findings) = read_samples(&scratch, &text.as_bytes()[..length]).unwrap();
            assert_eq!(samples, all[..text[..=length].matches('\n').count() - 1], "{length}");
            let in_a_line = !text[length - 1..=length].contains('\n');
            let cuts = findings.iter().filter(|finding| finding.kind == DiagnosticKind::CutFile).count();
            assert_eq!(cuts, usize::from(in_a_line), "{length}");
        }
    }
}

#[test]
fn a_cut_end_time_is_no_record() {
    let scratch = ingested(
        "Dispatch_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n\
         1,k,SQ_WAVES,4,1000,1500\n2,k,SQ_WAVES,4,2000,25",
    );
    assert_eq!(scratch.rows(COUNTERS), ["1,SQ_WAVES,4.0"]);
    assert_eq!(scratch.rows(FINDINGS), ["cut_file,1"]);
}

#[test]
fn a_cut_counter_value_is_no_record() {
    let start = "\"Dispatch_Id\",\"Kernel_Name\",\"Counter_Name\",\"Counter_Value\"\n1,\"k\",\"SQ_WAVES\",4.000000\n";
    let [cut, whole] = ["10", "1024.000000"].map(|value| ingested(format!("{start}2,\"k\",\"SQ_WAVES\",{value}")));
    assert_eq!(cut.rows(COUNTERS), ["1,SQ_WAVES,4.0"]);
    assert_eq!(cut.rows(FINDINGS), ["cut_file,1"]);
    assert_eq!(whole.rows(COUNTERS), ["1,SQ_WAVES,4.0", "2,SQ_WAVES,1024.0"]);
}

/// A header without quotes sends every line the general way.
#[test]
fn both_ways_to_read_a_sample_agree_on_mangled_lines() {
    let (scratch, mut random) = (Scratch::empty(), ChaCha8Rng::seed_from_u64(1));
    for text in [HOST_TRAP, STOCHASTIC].repeat(300) {
        let bytes = mangled(text, text.find('\n').unwrap() + 1, &mut random);
        let bare = [b" ".as_slice(), &bytes].concat();
        let [quick, general] = [&bytes, &bare].map(|bytes| read_samples(&scratch, bytes).ok());
        assert_eq!(quick, general, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn mangled_counters_give_only_values_of_known_launches() {
    let text = "Dispatch_ID,GPU_ID,Kernel_Name,XCC_Index,TCC_HIT[0],TCC_HIT[1],Start_Timestamp,End_Timestamp\n\
                1,2,\"k(int, int)\",0,1.5,2,10,20\n1,2,\"k(int, int)\",1,3,4,10,20\n2,2,l,0,5,6e3,30,40\n";
    let (scratch, mut random) = (Scratch::empty(), ChaCha8Rng::seed_from_u64(2));
    for _ in 0..500 {
        let file = input(&scratch, &mangled(text, 0, &mut random));
        let Ok(runs) = csv::runs(&file, Format::Counters) else { continue };
        csv::counters(&file, None, &mut |counter| {
            assert!(runs[0].dispatches.iter().any(|dispatch| dispatch.id == counter.dispatch_id));
            Ok(())
        })
        .unwrap();
    }
}

#[test]
fn chunks_keep_their_order_and_line_numbers() {
    let (header, source) = (HOST_TRAP.lines().next().unwrap(), "x".repeat(4000));
    let rows = (0..2500).map(|time| format!("{time},1,1,\"s_nop 0\",\"{source}\",1\r\n")).collect::<String>();
    let text = format!("{header}\r\n{rows}total,1,1,,,1\r\n");
    assert!(text.len() > 2 * MAX_LINE_BYTES);
    let (samples, findings) = read_samples(&Scratch::empty(), text.as_bytes()).unwrap();
    assert!(samples.iter().map(|(sample, _)| sample.time_ns).eq(0..2500));
    let [finding] = findings.as_slice() else { panic!("{findings:?}") };
    assert!(finding.message.contains("line 2502: Sample_Timestamp is \"total\""), "{finding}");
}

/// The sites drift, so that chunks meet old ones, new ones, and ones that a chunk beside them has met too.
#[test]
fn samples_keep_their_sites_across_chunks() {
    let source = |time: i64| {
        format!("{}.hip:{}", "x".repeat(if time == 2000 { 1 << 20 } else { 4000 }), 1 + time / 90 + time % 7)
    };
    let row =
        |time| format!("{time},1,1,{0}s_nop 0{0},\"{1}\",1\n", if time % 50 == 0 { "" } else { "\"" }, source(time));
    let text = format!("{}\n{}", HOST_TRAP.lines().next().unwrap(), (0..2500).map(row).collect::<String>());
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let (samples, findings) = one_thread.install(|| read_samples(&Scratch::empty(), text.as_bytes())).unwrap();
    assert_eq!((samples.len(), findings), (2500, vec![]));
    assert!(samples.iter().all(|(sample, site)| site.source == source(sample.time_ns)));

    let stored =
        ingested(text).rows("select line from pc_samples join code using (capture_id, code_id) order by time_ns");
    assert!(stored.into_iter().eq((0..2500).map(|time| (1 + time / 90 + time % 7).to_string())));
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let header = HOST_TRAP.lines().next().unwrap();
    assert!(refused(format!("{header}\n{}", "x".repeat(MAX_LINE_BYTES))).contains("limit of 4 MiB"));
    assert!(refused(format!("{header}\n12:30,1,1,s_nop,,1\n")).contains("line 2: Sample_Timestamp is \"12:30\""));
    assert!(refused("Sample_Timestamp,Instruction\n1,s_nop\n").contains("lacks the column Exec_Mask"));
    for header in ["Dispatch_Id,Agent_Id,Grid_Size_X,Workgroup_Size_X", "Index,gpu-id,grd,wgr"] {
        assert!(refused(format!("{header}\n1,2,64,64\n")).contains("lacks the column Kernel_Name"));
    }
    assert!(refused("Addr,Instruction,Hitcount\n0x100,s_nop 0,1\n").contains("lacks the column Latency"));
}

#[test]
fn a_header_alone_is_reported_once() {
    let (samples, findings) = read_samples(&Scratch::empty(), HOST_TRAP.lines().next().unwrap().as_bytes()).unwrap();
    assert_eq!(samples, []);
    assert_eq!(findings.iter().map(|finding| finding.kind).collect::<Vec<_>>(), [DiagnosticKind::NoRecords]);
}
