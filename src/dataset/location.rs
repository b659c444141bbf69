//! Tells the URL of a bucket from the path of a folder.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::folder::Folder;
use super::store::Store;

/// The scheme and the rest, if it is a URL. Python's `pathlib` leaves only one slash after `s3:`.
pub(super) fn split_url(path: &Path) -> Option<(&str, &str)> {
    let (scheme, rest) = path.to_str()?.split_once(":/")?;
    let is_scheme = scheme.len() > 1
        && scheme.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter));
    let rest = rest.strip_prefix('/').or((scheme == "s3").then_some(rest))?;
    is_scheme.then_some((scheme, rest))
}

pub(super) fn open(path: &Path, may_create: bool) -> Result<Arc<dyn Store>> {
    Ok(match split_url(path) {
        None if may_create => Arc::new(Folder::open_or_create(path)?),
        None => Arc::new(Folder::open(path)?),
        #[cfg(feature = "query")]
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("s3") => Arc::new(super::Bucket::open(rest, may_create)?),
        // The rest of a URL can hold a password.
        Some((scheme, _)) => bail!(
            "{scheme}:// is not supported: a dataset is a folder or s3://BUCKET/PREFIX. For another store that speaks \
             S3, set AWS_ENDPOINT_URL too"
        ),
    })
}
