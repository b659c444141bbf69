//! Demangling.

use wavelake::code_object::demangle;

use super::Workshop;

const TEMPLATES: &str = r#"
template <class... T> struct Pack {};
template <auto... V> struct Values {};
template <class T, class... Rest> __attribute__((global)) void kernel(T*, Rest...) {}
template <int N> struct Nest { using type = Pack<typename Nest<N - 1>::type>; };
template <> struct Nest<0> { using type = int; };
namespace { struct Hidden {}; }
using float4 = float __attribute__((ext_vector_type(4)));
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);

template __attribute__((global)) void kernel(_Float16*, __bf16, float4);
template __attribute__((global)) void kernel(Values<1, -2, 3u, -4l, 5ul, 6ll, 7ull, true>*);
template __attribute__((global)) void kernel(Nest<40>::type*);
inline void launch(void** out) {
    auto first = [](int) {};
    auto second = [](int) {};
    out[0] = (void*)kernel<Pack<decltype(first), decltype(second), Hidden>>;
}
auto keep = launch;
"#;

#[test]
fn names_equal_llvms() {
    let shop = Workshop::new();
    let Some(object) = shop.compile(shop.write("names.hip", TEMPLATES), "gfx942", &[]) else { return };
    let symbols: Vec<_> = object.functions().iter().filter_map(|function| function.symbol.as_deref()).collect();
    assert_eq!(symbols.len(), 4);
    let Some(theirs) = shop.llvm("llvm-cxxfilt", &symbols) else { return };
    assert_eq!(symbols.into_iter().map(demangle).collect::<Vec<_>>(), theirs.lines().collect::<Vec<_>>());
}

#[test]
fn a_descriptor_gives_its_kernels_name() {
    assert_eq!(demangle("_Z4copyPDF16b.kd"), "copy(std::bfloat16_t*)");
    assert_eq!(demangle("triton_kernel.kd"), "triton_kernel");
}

#[test]
fn what_cannot_be_demangled_stays_as_it_is() {
    let too_deep = format!("_Z1f{}i{}", "1aI".repeat(5000), "E".repeat(5000));
    // Each parameter is a template of the one before, twice.
    let doubling = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().map(|last| format!("S_IS{last}_S{last}_E"));
    let too_long = format!("_Z1f1aIiE{}", doubling.collect::<String>());
    for symbol in ["f", "_Z9cut", &too_deep, &too_long] {
        assert_eq!(demangle(symbol), symbol);
    }
}
