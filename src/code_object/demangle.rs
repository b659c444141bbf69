//! C++ names as people read them.

use super::descriptor;

/// A kernel descriptor gives its kernel's name. What is not a mangled name comes back as it is.
pub fn demangle(symbol: &str) -> String {
    let symbol = symbol.strip_suffix(descriptor::SUFFIX).unwrap_or(symbol);
    demangle_cpp(symbol).unwrap_or_else(|| symbol.to_owned())
}

fn demangle_cpp(symbol: &str) -> Option<String> {
    // Without the prefix, a kernel called `f` would read as the type `float`.
    if !symbol.starts_with("_Z") {
        return None;
    }
    cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok()
}
