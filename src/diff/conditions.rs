//! Finds what, besides the code, differs between the two sides.

use itertools::Itertools;

use super::side::{Kernel, Timing};
use crate::query::output::text::shortened;

/// Longer kernel names are shortened in a warning.
const NAME_WIDTH: usize = 60;

/// A sentence for each.
pub(super) fn differences(sides: [&Kernel; 2]) -> Vec<String> {
    let differs = |subject: &str, of: fn(&Timing) -> &Option<String>| {
        let [before, after] = sides.map(|kernel| kernel.timings.iter().flat_map(of).sorted().dedup().join(", "));
        (before != after && !before.is_empty() && !after.is_empty())
            .then(|| format!("{subject}: {before} before, {after} after"))
    };
    let has_grids = sides.iter().all(|kernel| kernel.timings.iter().any(|timing| timing.grid_size.is_some()));
    let one_sided = |what: &str, has: fn(&Kernel) -> bool| match sides.map(has) {
        [true, false] => Some(format!("there are {what} only before, so they are not compared")),
        [false, true] => Some(format!("there are {what} only after, so they are not compared")),
        _ => None,
    };
    let has_builds = |kernel: &&Kernel| {
        let active = kernel.timings.iter().filter(|timing| timing.complete_waves > 0 || timing.samples.is_some());
        !active.map(|timing| &timing.variant).all_equal()
    };
    let builds = "a side has several builds, and loops and instructions are those of its busiest";
    let remarks = [
        differs("the GPU differs", |it| &it.gpu).or_else(|| differs("the GPU differs", |it| &it.product)),
        match has_grids {
            true => differs("the launch size differs, in work-items", |it| &it.grid_size),
            false => differs("the launch size differs, in waves of an engine", |it| &it.engine_waves),
        },
        differs("the workgroup size differs", |it| &it.workgroup_size),
        differs("the traced CU differs, which moves all figures per wave", |it| &it.traced_cu),
        differs("the timing rules differ", |it| &it.timing_rules),
        one_sided("whole traced waves", Kernel::is_traced),
        one_sided("PC samples", |kernel| kernel.sampled().next().is_some()),
        sides.iter().any(has_builds).then(|| builds.to_owned()),
    ];
    remarks.into_iter().flatten().collect()
}

/// Says each remark once, with the kernels that it is about.
pub(super) fn gathered(remarks: Vec<(String, &str)>) -> impl Iterator<Item = String> {
    remarks.into_iter().into_group_map().into_iter().sorted().map(|(remark, kernels)| {
        let first = shortened(kernels.first().copied().unwrap_or_default(), NAME_WIDTH);
        match kernels.len() - 1 {
            0 => format!("{first}: {remark}"),
            more => format!("{first} and {more} more: {remark}"),
        }
    })
}
