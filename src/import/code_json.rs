//! `code.json`: the disassembly that rocprofv3 writes beside a decoded trace.

use serde::Deserialize;
use serde::de::{Deserializer, Error, IgnoredAny, SeqAccess, Visitor};

use super::listing::ListingRow;

/// The rows. There are none if no wave was traced.
pub fn read(bytes: &[u8]) -> serde_json::Result<Vec<ListingRow>> {
    #[derive(Deserialize)]
    struct File {
        code: Option<Vec<ListingRow>>,
    }
    Ok(serde_json::from_slice::<File>(bytes)?.code.unwrap_or_default())
}

/// Rows have grown with each release, so positions past the known ones are skipped.
impl<'de> Deserialize<'de> for ListingRow {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(RowVisitor)
    }
}

struct RowVisitor;

impl<'de> Visitor<'de> for RowVisitor {
    type Value = ListingRow;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a row of text, index, source, code object and address")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<ListingRow, A::Error> {
        fn next<'de, A: SeqAccess<'de>, T: Deserialize<'de>>(cells: &mut A) -> Result<T, A::Error> {
            cells.next_element()?.ok_or_else(|| A::Error::custom("a row ends before its address"))
        }
        let text: String = next(&mut cells)?;
        let (IgnoredAny, IgnoredAny) = (next(&mut cells)?, next(&mut cells)?);
        let (source, code_object_id, vaddr) = (next(&mut cells)?, next(&mut cells)?, next(&mut cells)?);
        while cells.next_element::<IgnoredAny>()?.is_some() {}
        Ok(ListingRow {
            text: text.trim().to_owned(),
            source,
            code_object_id,
            vaddr: Some(vaddr),
            ..ListingRow::default()
        })
    }
}
