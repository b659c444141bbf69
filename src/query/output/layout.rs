//! Shares a terminal's width among the columns of a table.

/// The spaces between columns.
pub(super) const GAP: usize = 2;

/// Text gives way down to the first of these widths before details are left out, and to the second before others are.
const COMFORTABLE: usize = 48;
pub(super) const NARROWEST: usize = 12;

#[derive(Clone, Copy, Debug)]
pub(super) struct Demand {
    /// Of the widest cell.
    pub width: usize,
    pub name_width: usize,
    /// Text can be shortened or wrapped. A number cannot.
    pub can_shrink: bool,
    pub is_detail: bool,
}

impl Demand {
    fn capped(self, cap: usize) -> usize {
        let whole = self.width.max(self.name_width);
        if self.can_shrink { whole.min(cap) } else { whole }
    }
}

/// The width of each column, or `None` for one that has no room.
pub(super) fn fit(demands: &[Demand], room: usize) -> Vec<Option<usize>> {
    let mut shown: Vec<usize> = (0..demands.len()).collect();
    let fits = |shown: &[usize], cap| {
        shown.iter().map(|&column| demands[column].capped(cap) + GAP).sum::<usize>() <= room.saturating_add(GAP)
    };
    while !fits(&shown, COMFORTABLE)
        && let Some(detail) = shown.iter().rposition(|&column| demands[column].is_detail)
    {
        shown.remove(detail);
    }
    while !fits(&shown, NARROWEST) && shown.len() > 1 {
        shown.pop();
    }
    let widest = demands.iter().map(|demand| demand.capped(room)).max().unwrap_or_default();
    let cap = (NARROWEST..=widest).rev().find(|&cap| fits(&shown, cap)).unwrap_or(NARROWEST);
    demands.iter().enumerate().map(|(column, demand)| shown.contains(&column).then(|| demand.capped(cap))).collect()
}
