//! A code object that the user supplies.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::model::{CodeObjectId, LoadAddress};

/// Written `[ID=]FILE[@ADDRESS]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GivenCode {
    pub id: Option<CodeObjectId>,
    pub path: PathBuf,
    pub address: Option<LoadAddress>,
}

impl FromStr for GivenCode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A file's own name may hold `=` and `@`.
        let is_file = |text: &str| Path::new(text).exists();
        let numbered =
            text.split_once('=').filter(|_| !is_file(text)).and_then(|(id, rest)| Some((id.parse().ok()?, rest)));
        let (id, rest) = numbered.map_or((None, text), |(id, rest)| (Some(id), rest));
        let Some((path, address)) = rest.rsplit_once('@').filter(|_| !is_file(rest)) else {
            return Ok(Self { id, path: rest.into(), address: None });
        };
        let parsed = match address.to_ascii_lowercase().strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => address.parse(),
        };
        let address = parsed.map_err(|_| format!("`{address}` is not a load address, such as 0x7f0000001000"))?;
        Ok(Self { id, path: path.into(), address: Some(address) })
    }
}
