//! Shares a terminal's width among the columns of a table.

/// The spaces between columns.
pub(super) const GAP: usize = 2;

/// Text gives way down to the first of these widths before details are left out, and to the second before others are.
const COMFORTABLE: usize = 48;
pub(super) const NARROWEST: usize = 12;

/// Bars give way before text has to be narrower than this.
const BESIDE_BARS: usize = 24;
pub(super) const BAR_WIDTH: usize = 6;

/// The room that a column gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slot {
    pub width: usize,
    /// It takes the end of the width, after a space.
    pub has_bar: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Demand {
    /// Of the widest cell.
    pub width: usize,
    pub name_width: usize,
    /// Text can be shortened or wrapped. A number cannot.
    pub can_shrink: bool,
    pub is_detail: bool,
    /// It says what a row is about, so the numbers before it give way first.
    pub is_subject: bool,
    pub has_bar: bool,
}

impl Demand {
    fn capped(self, cap: usize) -> usize {
        let whole = (self.width + if self.has_bar { BAR_WIDTH + 1 } else { 0 }).max(self.name_width);
        if self.can_shrink { whole.min(cap) } else { whole }
    }
}

/// `None` for a column that has no room.
pub(super) fn fit(demands: &[Demand], room: usize) -> Vec<Option<Slot>> {
    let mut shown: Vec<(usize, Demand)> = demands.iter().copied().enumerate().collect();
    let fits = |shown: &[(usize, Demand)], cap| {
        shown.iter().map(|(_, demand)| demand.capped(cap) + GAP).sum::<usize>() <= room.saturating_add(GAP)
    };
    while !fits(&shown, COMFORTABLE)
        && let Some(detail) = shown.iter().rposition(|(_, demand)| demand.is_detail)
    {
        shown.remove(detail);
    }
    while !fits(&shown, BESIDE_BARS)
        && let Some((_, demand)) = shown.iter_mut().rfind(|(_, demand)| demand.has_bar)
    {
        demand.has_bar = false;
    }
    while !fits(&shown, NARROWEST) && shown.len() > 1 {
        let number = shown.iter().rposition(|(_, demand)| !demand.is_subject);
        let enough_left = shown.iter().filter(|(_, demand)| !demand.is_subject).count() > 2;
        shown.remove(number.filter(|_| enough_left).unwrap_or(shown.len() - 1));
    }
    let widest = demands.iter().map(|demand| demand.capped(room)).max().unwrap_or_default();
    let cap = (NARROWEST..=widest).rev().find(|&cap| fits(&shown, cap)).unwrap_or(NARROWEST);
    let mut slots = vec![None; demands.len()];
    for (column, demand) in shown {
        slots[column] = Some(Slot { width: demand.capped(cap), has_bar: demand.has_bar });
    }
    slots
}
