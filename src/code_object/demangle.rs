//! C++ names as people read them, spelled as LLVM's tools spell them.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::{fmt, thread};

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};
use regex::{Captures, Regex};

use super::descriptor;

/// Back references let a short symbol stand for a name of any length.
const MAX_NAME_BYTES: usize = 1 << 20;
/// Enough for templates nested 60 deep. The crate's default stops at 10, which template libraries pass.
const MAX_DEPTH: u32 = 600;
/// A level takes 13 KB in an unoptimised build.
const STACK_BYTES: usize = 32 << 20;

/// A kernel descriptor gives its kernel's name. What cannot be demangled comes back as it is.
pub fn demangle(symbol: &str) -> String {
    let symbol = symbol.strip_suffix(descriptor::SUFFIX).unwrap_or(symbol);
    // Without the prefix, a kernel called `f` would read as the type `float`.
    let name = symbol.starts_with("_Z").then(|| on_large_stack(|| demangle_as_gnu(symbol))).flatten();
    name.map_or_else(|| symbol.to_owned(), respell)
}

fn on_large_stack(work: impl FnOnce() -> Option<String> + Send) -> Option<String> {
    thread::scope(|scope| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok()?.join().ok()?)
}

fn demangle_as_gnu(symbol: &str) -> Option<String> {
    let parsed = Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(MAX_DEPTH)).ok()?;
    let mut name = BoundedName(String::new());
    parsed.structured_demangle(&mut name, &DemangleOptions::new().recursion_limit(MAX_DEPTH)).ok()?;
    Some(name.0)
}

struct BoundedName(String);

impl fmt::Write for BoundedName {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_NAME_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

/// What GNU writes, and what LLVM writes in its place.
const SPELLINGS: &[(&str, &str)] = &[
    // An empty parameter pack.
    (r", ([>)])", "$1"),
    (r"> >", ">>"),
    (r"__vector\(([0-9]+)\)", "vector[$1]"),
    (r"\(unsigned int\)([0-9]+)", "${1}u"),
    (r"\(long\)(-?[0-9]+)", "${1}l"),
    (r"\(unsigned long\)([0-9]+)", "${1}ul"),
    (r"\(long long\)(-?[0-9]+)", "${1}ll"),
    (r"\(unsigned long long\)([0-9]+)", "${1}ull"),
];

/// A lambda or an unnamed type with no other inside it: its kind, parameters and number.
const UNNAMED: &str = r"\{(lambda|unnamed)(?: type)?([^{}#]*)#([0-9]+)\}";

fn respell(mut name: String) -> String {
    fn compile(pattern: &str) -> Regex {
        Regex::new(pattern).expect("the pattern is valid")
    }
    static RULES: LazyLock<Vec<(Regex, &str)>> =
        LazyLock::new(|| SPELLINGS.iter().map(|&(gnu, llvm)| (compile(gnu), llvm)).collect());
    static UNNAMED_RULE: LazyLock<Regex> = LazyLock::new(|| compile(UNNAMED));

    for (gnu, llvm) in RULES.iter() {
        while let Cow::Owned(changed) = gnu.replace_all(&name, *llvm) {
            name = changed;
        }
    }
    while let Cow::Owned(changed) = UNNAMED_RULE.replace_all(&name, respell_unnamed) {
        name = changed;
    }
    name
}

/// GNU counts 1, 2, 3 where LLVM has nothing, 0, 1.
fn respell_unnamed(found: &Captures) -> String {
    let (_, [kind, parameters, number]) = found.extract();
    let number = number.parse::<u64>().ok().and_then(|number| number.checked_sub(2));
    format!("'{kind}{}'{parameters}", number.map(|number| number.to_string()).unwrap_or_default())
}
