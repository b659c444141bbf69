//! AMD's decoder, through the C interface that its headers publish.

use std::ffi::{c_char, c_void};
use std::path::Path;

use anyhow::{Result, ensure};
use wavelake::model::{CodeObjectId, Pc, Program, Vaddr};

type Status = u32;
const SUCCESS: Status = 0;
const ERROR: Status = 1;
const OUT_OF_RESOURCES: Status = 2;
const WAVE_RECORD: u32 = 3;

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct AmdPc {
    address: u64,
    code_object_id: u64,
}

#[repr(C)]
struct AmdInstruction {
    category_and_stall: u32,
    duration: i32,
    time: i64,
    pc: AmdPc,
}

#[repr(C)]
struct AmdWave {
    place_and_reserved: [u32; 4],
    begin_time: i64,
    end_time: i64,
    state_count: u64,
    instruction_count: u64,
    states: *const c_void,
    instructions: *const AmdInstruction,
}

type DataCallback = unsafe extern "C" fn(*mut *const u8, *mut u64, *mut c_void) -> u64;
type RecordCallback = unsafe extern "C" fn(u32, *const c_void, u64, *mut c_void) -> Status;
type CodeCallback = unsafe extern "C" fn(*mut c_char, *mut u64, *mut u64, AmdPc, *mut c_void) -> Status;
type Parse = unsafe extern "C" fn(DataCallback, RecordCallback, CodeCallback, *mut c_void) -> Status;

/// The size and text of every instruction that a trace can ask for.
pub struct Listing(foldhash::HashMap<AmdPc, (u8, String)>);

impl Listing {
    /// `as_traced` gives the addresses under which AMD's decoder may know an instruction.
    pub fn new(program: &Program, as_traced: impl Fn(CodeObjectId, Vaddr) -> Vec<Pc>) -> Self {
        let mut lines = foldhash::HashMap::default();
        for (_, function) in program.functions() {
            for instruction in &function.instructions {
                for pc in as_traced(function.code_object_id, instruction.vaddr) {
                    let pc = match pc {
                        Pc::InObject(code_object_id, address) => AmdPc { address, code_object_id },
                        Pc::Loaded(address) => AmdPc { address, code_object_id: 0 },
                    };
                    lines.insert(pc, (instruction.size, instruction.text.clone()));
                }
            }
        }
        Self(lines)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub instructions: u64,
    /// Those with an address. Only counted on request, so that timed runs do nothing but decode.
    pub placed: u64,
}

struct Call<'a> {
    unread: &'a [u8],
    listing: &'a Listing,
    count_placed: bool,
    counts: Counts,
}

pub struct AmdDecoder {
    parse: Parse,
    _library: libloading::Library,
}

impl AmdDecoder {
    pub fn load(path: &Path) -> Result<Self> {
        // SAFETY: the user names AMD's library, in which this symbol has this type. It stays loaded while we hold it.
        unsafe {
            let library = libloading::Library::new(path)?;
            Ok(Self { parse: *library.get::<Parse>("rocprof_trace_decoder_parse_data")?, _library: library })
        }
    }

    pub fn decode(&self, trace: &[u8], listing: &Listing, count_placed: bool) -> Result<Counts> {
        let mut call = Call { unread: trace, listing, count_placed, counts: Counts::default() };
        // SAFETY: the callbacks take the last argument for the `Call` that it is, and run only during this call.
        let status = unsafe { (self.parse)(give_data, take_records, give_code, (&raw mut call).cast()) };
        ensure!(status == SUCCESS, "AMD's decoder failed with status {status}");
        Ok(call.counts)
    }
}

unsafe extern "C" fn give_data(buffer: *mut *const u8, size: *mut u64, call: *mut c_void) -> u64 {
    // SAFETY: the decoder passes back our `Call`, and two places to write to.
    unsafe {
        let data = std::mem::take(&mut (*call.cast::<Call>()).unread);
        (*buffer, *size) = (data.as_ptr(), data.len() as u64);
        data.len() as u64
    }
}

unsafe extern "C" fn take_records(kind: u32, records: *const c_void, count: u64, call: *mut c_void) -> Status {
    if kind != WAVE_RECORD {
        return SUCCESS;
    }
    // SAFETY: the decoder passes back our `Call`, and `count` waves that each point to their instructions.
    unsafe {
        let call = &mut *call.cast::<Call>();
        for wave in std::slice::from_raw_parts(records.cast::<AmdWave>(), count as usize) {
            call.counts.instructions += wave.instruction_count;
            if call.count_placed && wave.instruction_count > 0 {
                let instructions = std::slice::from_raw_parts(wave.instructions, wave.instruction_count as usize);
                call.counts.placed += instructions.iter().filter(|record| record.pc.address != 0).count() as u64;
            }
        }
    }
    SUCCESS
}

unsafe extern "C" fn give_code(
    text: *mut c_char,
    size: *mut u64,
    room: *mut u64,
    pc: AmdPc,
    call: *mut c_void,
) -> Status {
    // SAFETY: the decoder passes back our `Call`, two places to write to, and `*room` bytes at `text`.
    unsafe {
        let Some((bytes, line)) = (*call.cast::<Call>()).listing.0.get(&pc) else { return ERROR };
        if room.replace(line.len() as u64) < line.len() as u64 {
            return OUT_OF_RESOURCES;
        }
        text.copy_from_nonoverlapping(line.as_ptr().cast(), line.len());
        *size = (*bytes).into();
    }
    SUCCESS
}
