//! Link flows whose costs follow them as flow is moved from one route to another.

use crate::cost::Curves;

pub(super) struct Roads<'a> {
    pub curves: &'a Curves,
    pub flows: Vec<f64>,
    pub costs: Vec<f64>,
    pub slopes: Vec<f64>,
}

impl<'a> Roads<'a> {
    pub fn new(curves: &'a Curves, flows: Vec<f64>) -> Self {
        let links = curves.0.iter().zip(&flows);
        let (costs, slopes) = links.map(|(curve, &flow)| curve.cost_and_slope(flow)).unzip();
        Self { curves, flows, costs, slopes }
    }

    #[inline]
    pub fn set(&mut self, link: usize, flow: f64) {
        self.flows[link] = flow.max(0.0);
        (self.costs[link], self.slopes[link]) = self.curves.0[link].cost_and_slope(flow);
    }

    #[inline]
    pub fn cost_and_slope(&self, links: &[u32]) -> (f64, f64) {
        links.iter().fold((0.0, 0.0), |(cost, slope), &link| {
            (cost + self.costs[link as usize], slope + self.slopes[link as usize])
        })
    }

    /// Moves `amount` onto the links and returns their new cost and slope.
    #[inline]
    fn add(&mut self, links: &[u32], amount: f64) -> (f64, f64) {
        links.iter().map(|&link| link as usize).fold((0.0, 0.0), |(cost, slope), link| {
            self.set(link, self.flows[link] + amount);
            (cost + self.costs[link], slope + self.slopes[link])
        })
    }

    /// Moves flow from the links `from` to the links `to` by a Newton step towards equal costs,
    /// and returns the amount, which lies from `least` (at most 0) to `most` (at least 0).
    ///
    /// A flat stretch of a steep curve makes Newton overshoot. The step is then taken back until
    /// the difference in cost has at least halved.
    pub fn balance(&mut self, from: &[u32], to: &[u32], least: f64, most: f64) -> f64 {
        let (old, new) = (self.cost_and_slope(from), self.cost_and_slope(to));
        let (saving, noise) = (old.0 - new.0, f64::EPSILON * (old.0 + new.0));
        let mut target = (saving / (old.1 + new.1)).clamp(least, most);
        if saving.abs() <= noise || target == 0.0 {
            return 0.0;
        }
        let (mut moved, mut short, mut beyond) = (0.0, 0.0, f64::NAN);
        for _ in 0..100 {
            let (old, new) = (self.add(from, moved - target), self.add(to, target - moved));
            moved = target;
            let left = old.0 - new.0;
            let overshot = (left < 0.0) != (saving < 0.0);
            if left.abs() <= 0.5 * saving.abs() + 4.0 * noise || (!overshot && beyond.is_nan()) {
                break;
            }
            *(if overshot { &mut beyond } else { &mut short }) = moved;
            let newton = moved + left / (old.1 + new.1);
            let inside = (newton - short) * (beyond - newton) > 0.0;
            target = if inside { newton } else { 0.5 * (short + beyond) };
        }
        moved
    }
}

/// Removes the links that two lists share. `counts` has a 0 for each link, before and after.
pub(super) fn cancel_shared(from: &mut Vec<u32>, to: &mut Vec<u32>, counts: &mut [i32]) {
    from.iter().for_each(|&link| counts[link as usize] += 1);
    to.iter().for_each(|&link| counts[link as usize] -= 1);
    for (links, sign) in [(from, 1), (to, -1)] {
        let mut kept = 0;
        for at in 0..links.len() {
            let link = links[at];
            let own = counts[link as usize] * sign > 0;
            counts[link as usize] -= sign * i32::from(own);
            links[kept] = link;
            kept += usize::from(own);
        }
        links.truncate(kept);
    }
}
