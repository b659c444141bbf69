//! The filters that every canned query takes.

use std::fmt;

use datafusion::common::ScalarValue;
use itertools::Itertools;

use crate::dataset::Capture;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Filters {
    /// Only kernels whose name or symbol contains this, in any case; * matches any text, ^ the start and $ the end
    #[arg(long, value_name = "PATTERN")]
    pub kernel: Option<String>,

    /// Only captures with this label; repeat it to ask for several at once
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = parse_label)]
    pub labels: Vec<(String, String)>,

    /// Only the capture with this id, which `summary` shows; repeat it for more captures
    #[arg(long = "capture", value_name = "ID")]
    pub captures: Vec<i64>,
}

pub fn parse_label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

impl Filters {
    /// As options, and as arguments in SQL.
    pub const NAMES: [&str; 3] = ["kernel", "label", "capture"];

    /// The view that [`Self::condition`] applies to. Every canned query joins it.
    pub(super) const VIEW: &str = "chosen_kernels";

    /// SQL with placeholders for [`Self::values`].
    pub(super) fn condition(&self) -> Option<String> {
        let mut conditions = Vec::new();
        if self.kernel.is_some() {
            conditions.push(r"(kernel ilike $kernel escape '\' or symbol ilike $kernel escape '\')".to_owned());
        }
        if !self.captures.is_empty() {
            let placeholders = (0..self.captures.len()).map(|n| format!("$capture_{n}")).join(", ");
            conditions.push(format!("capture_id in ({placeholders})"));
        }
        conditions.extend((0..self.labels.len()).map(|n| {
            format!("capture_id in (select capture_id from labels where key = $key_{n} and value = $value_{n})")
        }));
        (!conditions.is_empty()).then(|| conditions.join("\n    and "))
    }

    pub(super) fn values(&self) -> Vec<(String, ScalarValue)> {
        let kernel = self.kernel.iter().map(|pattern| ("kernel".to_owned(), like_pattern(pattern).into()));
        let captures = self.captures.iter().enumerate().map(|(n, &id)| (format!("capture_{n}"), id.into()));
        let labels = self.labels.iter().enumerate().flat_map(|(n, (key, value))| {
            [(format!("key_{n}"), key.as_str().into()), (format!("value_{n}"), value.as_str().into())]
        });
        kernel.chain(captures).chain(labels).collect()
    }

    /// Decided from the manifest, so that the files of other captures are never opened.
    pub fn admits(&self, capture: &Capture) -> bool {
        (self.captures.is_empty() || self.captures.contains(&capture.id))
            && self.labels.iter().all(|(key, value)| capture.labels.get(key) == Some(value))
    }
}

/// As they would be typed.
impl fmt::Display for Filters {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernel = self.kernel.iter().map(|pattern| format!("--kernel {pattern}"));
        let labels = self.labels.iter().map(|(key, value)| format!("--label {key}={value}"));
        let captures = self.captures.iter().map(|id| format!("--capture {id}"));
        write!(formatter, "{}", kernel.chain(labels).chain(captures).format(" "))
    }
}

/// Rewrites what `--kernel` takes as a pattern for a whole name, in a language whose wildcard is `anything`.
/// `…` is a wildcard too, so that a name can be pasted as a table shortened it.
pub fn translate_kernel_pattern(pattern: &str, anything: &str, escape: impl Fn(&str) -> String) -> String {
    let (start, pattern) = pattern.strip_prefix('^').map_or((anything, pattern), |rest| ("", rest));
    let (end, pattern) = pattern.strip_suffix('$').map_or((anything, pattern), |rest| ("", rest));
    format!("{start}{}{end}", pattern.split(['*', '…']).map(escape).join(anything))
}

fn like_pattern(pattern: &str) -> String {
    translate_kernel_pattern(pattern, "%", |text| text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_"))
}
