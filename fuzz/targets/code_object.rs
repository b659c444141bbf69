//! ELF files and offload bundles, with their symbols, descriptors, metadata, marker names and DWARF.

#![no_main]

use bytes::Bytes;
use wavelake::code_object::{self, CodeObject, FunctionSpan};
use wavelake::isa;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // What is no code object serves as a symbol.
    if let Ok(symbol) = str::from_utf8(input) {
        code_object::demangle(symbol);
        code_object::demangle_as_gnu(symbol);
    }
    let found = code_object::embedded(Bytes::copy_from_slice(input)).flatten();
    for object in found.filter_map(|found| CodeObject::parse(found.bytes).ok()) {
        assert!(object.functions().is_sorted_by(|left, right| left.range.end <= right.range.start));
        assert!(object.entry_points().all(|vaddr| object.is_entry_point(vaddr)));
        object.marker_names().inspect(|names| _ = names.meaning(u32::MAX));
        object.functions().iter().take(8).for_each(|function| examine(&object, function));
    }
});

fn examine(object: &CodeObject, function: &FunctionSpan) {
    assert_eq!(object.function_at(function.range.start), Some(function));
    assert_eq!(object.code(function).unwrap().len() as u64, function.range.end - function.range.start);
    if let Some(resources) = object.resources(function) {
        isa::occupancy_limit(object.target_name(), &resources, 256, resources.static_lds_bytes);
    }
    function.range.clone().step_by(36).take(8).for_each(|vaddr| _ = object.frames(vaddr));
}
