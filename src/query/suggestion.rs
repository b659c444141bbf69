//! What a mistyped name was meant to be.

/// `; did you mean …?`, or nothing if no name is near.
pub fn did_you_mean<T: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = T>) -> String {
    let typed = typed.to_lowercase();
    let distance = |name: &T| strsim::damerau_levenshtein(&typed, name.as_ref().trim_end_matches("()"));
    let nearest = known.into_iter().min_by_key(distance).filter(|name| distance(name) <= typed.len().div_ceil(4));
    nearest.map(|name| format!("; did you mean `{}`?", name.as_ref())).unwrap_or_default()
}
