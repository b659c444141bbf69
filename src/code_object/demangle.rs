//! C++ names as people read them, spelled as LLVM's tools spell them or as GNU's do.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::{fmt, thread};

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};
use regex::{Captures, Regex};

use super::descriptor;
use crate::model::limits;

/// Enough for templates nested 60 deep. The crate's default stops at 10, which template libraries pass.
const MAX_DEPTH: u32 = 600;
/// A level takes 13 KB in an unoptimised build.
const STACK_BYTES: usize = 32 << 20;

/// A kernel descriptor gives its kernel's name. What cannot be demangled comes back as it is.
pub fn demangle(symbol: &str) -> String {
    let symbol = symbol.strip_suffix(descriptor::SUFFIX).unwrap_or(symbol);
    spell_out(symbol, DemangleOptions::new()).map_or_else(|| symbol.to_owned(), respell)
}

/// A function's name without its namespaces and arguments, which demanglers spell differently and the profiler can cut.
pub fn base_name(name: &str) -> String {
    let name = demangle(name).replace("(anonymous namespace)", "");
    let unqualified = name.split(['<', '(']).next().unwrap_or_default().trim_end().rsplit([' ', ':']).next();
    unqualified.unwrap_or_default().to_owned()
}

/// The spelling in rocprofv3's listings. `None` for what is not mangled.
pub fn demangle_as_gnu(symbol: &str) -> Option<String> {
    // GNU leaves out the return types of enclosing functions, and the crate can only leave out all.
    let (full, bare) =
        (spell_out(symbol, DemangleOptions::new())?, spell_out(symbol, DemangleOptions::new().no_return_type())?);
    let return_type = full.split_once(bare.split('<').next()?).map_or("", |(before, _)| before);
    Some(format!("{return_type}{bare}"))
}

fn on_large_stack(work: impl FnOnce() -> Option<String> + Send) -> Option<String> {
    thread::scope(|scope| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok()?.join().ok()?)
}

fn spell_out(symbol: &str, options: DemangleOptions) -> Option<String> {
    static RULES: LazyLock<Rules> = LazyLock::new(|| compile(CORRECTIONS));
    // Without the prefix, a kernel called `f` would read as the type `float`.
    if !symbol.starts_with("_Z") {
        return None;
    }
    let name = on_large_stack(|| {
        let parsed = Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(MAX_DEPTH)).ok()?;
        let mut name = BoundedName(String::new());
        parsed.structured_demangle(&mut name, &options.recursion_limit(MAX_DEPTH)).ok()?;
        Some(name.0)
    })?;
    Some(apply(&RULES, name))
}

/// Back references let a short symbol stand for a name of any length.
struct BoundedName(String);

impl fmt::Write for BoundedName {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > limits::NAME_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

/// What the crate writes, and what both GNU and LLVM write in its place.
const CORRECTIONS: &[(&str, &str)] = &[
    // An empty parameter pack.
    (r", ([>)])", "$1"),
    // A parameter's own `const` is never mangled, so this one belongs to the lambda.
    (r"(\{lambda\([^{}<>(),]*(?:<[^{}<>()]*>)?) const([,)][^{}]*#[0-9]+\})", "$1$2 const"),
    (r"\(unsigned int\)([0-9]+)", "${1}u"),
    (r"\(long\)(-?[0-9]+)", "${1}l"),
    (r"\(unsigned long\)([0-9]+)", "${1}ul"),
    (r"\(long long\)(-?[0-9]+)", "${1}ll"),
    (r"\(unsigned long long\)([0-9]+)", "${1}ull"),
];

/// What GNU writes, and what LLVM writes in its place.
const SPELLINGS: &[(&str, &str)] = &[(r"> >", ">>"), (r"__vector\(([0-9]+)\)", "vector[$1]")];

/// A lambda or an unnamed type with no other inside it: its kind, parameters and number.
const UNNAMED: &str = r"\{(lambda|unnamed)(?: type)?([^{}#]*)#([0-9]+)\}";

type Rules = Vec<(Regex, &'static str)>;

fn compile(rules: &[(&str, &'static str)]) -> Rules {
    rules.iter().map(|&(pattern, text)| (Regex::new(pattern).expect("the pattern is valid"), text)).collect()
}

fn apply(rules: &Rules, mut name: String) -> String {
    for (pattern, text) in rules {
        while let Cow::Owned(changed) = pattern.replace_all(&name, *text) {
            name = changed;
        }
    }
    name
}

fn respell(name: String) -> String {
    static RULES: LazyLock<Rules> = LazyLock::new(|| compile(SPELLINGS));
    static UNNAMED_RULE: LazyLock<Regex> = LazyLock::new(|| Regex::new(UNNAMED).expect("the pattern is valid"));

    let mut name = apply(&RULES, name);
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
