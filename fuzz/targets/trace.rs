//! Raw traces of every generation, with stitching and the analyses. An input has two parts: machine code and a trace.

#![no_main]

use wavelake::isa::{self, Target};
use wavelake::trace::{self, Decoder};
use wavelake_fuzz::{Code, analyse, parts};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [(_, machine_code), (_, bytes)] = parts(input)[..] else { return };
    let surveyed = trace::survey(bytes, |_| {});
    let Some(generation) = trace::identify(bytes) else { return };
    let target = *Target::ALL.iter().rfind(|target| target.generation() == generation).unwrap();
    let code = Code::new(&isa::disassemble(target, machine_code, 0).collect::<Vec<_>>());
    let decoder = Decoder::new(bytes, &code);
    assert_eq!(decoder.as_ref().err(), surveyed.as_ref().err());
    if let Ok(decoder) = decoder {
        analyse(decoder.with_batch_bytes(64 << (input.len() % 8)), generation);
    }
});
