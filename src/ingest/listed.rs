//! Totals that the profiler summed itself. They stand in where the waves behind them are not at hand.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::code::{self, HitCode, Unlisted};
use super::dispatches::TracedLaunch;
use super::sample_totals::SampleTotals;
use super::store::Store;
use super::streams::Covered;
use super::untraced::UntracedTotals;
use crate::discover::{Capture, ViewerFolder};
use crate::import::listing::ListingRow;
use crate::import::viewer::Listing;
use crate::model::{AgentRef, Diagnostic, Dispatch};

/// Parsed, they take about three times as much.
const MOST_HELD_BYTES: u64 = 16 << 20;

/// While these are held, each is parsed at most once. The rest of a large capture's are parsed for each use.
pub fn hold_listings(capture: &Capture) -> Vec<Arc<Listing>> {
    let mut bytes = 0;
    let listings = capture.viewer_folders.iter().filter_map(|folder| folder.files.listing());
    let fits = |listing: &Arc<Listing>| {
        bytes += listing.file.size;
        bytes <= MOST_HELD_BYTES
    };
    listings.take_while(fits).collect()
}

/// Adds the totals to `untraced` and `samples`, and returns the launches that they are of.
pub fn read(
    store: &Store,
    hit: &mut HitCode,
    untraced: &mut UntracedTotals,
    samples: &mut SampleTotals,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<TracedLaunch> {
    let mut launches = Vec::new();
    let covered = Covered::by(store.streams);
    for folder in &store.capture.viewer_folders {
        // rocprofv3's totals are of the raw traces beside them. rocprofv2 keeps those for only some engines.
        let from_rocprofv3 = folder.agent.is_some() || !folder.files.is_empty();
        if from_rocprofv3 && covered.all_of(folder) {
            continue;
        }
        let rows = code::listing_rows(folder, store.capture, diagnostics);
        let mut hits_by_kernel = BTreeMap::<Option<i64>, i64>::new();
        for row in rows.iter().filter(|row| row.label().is_none() && (row.ran() || row.vaddr.is_none())) {
            let place = hit.place(row.pc(), || unlisted(row));
            if let Some(totals) = row.totals.filter(|totals| totals.hits > 0) {
                untraced.entry(folder.dispatch_id).or_default().listed.push((place.code_id, totals, place.operation));
                let hits = hits_by_kernel.entry(place.kernel_id).or_default();
                *hits = hits.saturating_add(totals.hits);
            }
            if let Some(counts) = &row.samples {
                samples.add_listed(folder.dispatch_id, &place, counts);
            }
        }
        if let Some((kernel_id, _)) = hits_by_kernel.into_iter().max_by_key(|&(id, hits)| (id.is_some(), hits)) {
            launches.push(launch(folder, kernel_id));
        }
    }
    launches
}

fn unlisted(row: &ListingRow) -> Unlisted {
    Unlisted {
        pc: row.pc(),
        index: row.index,
        text: Some(row.text.clone()),
        source: row.source.clone(),
        kernel_id: None,
    }
}

fn launch(folder: &ViewerFolder, kernel_id: Option<i64>) -> TracedLaunch {
    let dispatch =
        Dispatch { id: folder.dispatch_id, agent: folder.agent.map(AgentRef::Handle), ..Dispatch::default() };
    TracedLaunch { dispatch, kernel_id }
}
