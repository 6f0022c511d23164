//! The outlines of a surface's levels, by marching squares.

use std::collections::BTreeMap;

use super::frame::{multiples, round_step};

/// Heights over a grid.
#[derive(Clone, Debug)]
pub struct Surface {
    /// What the heights are.
    pub label: String,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    /// One row for each y.
    pub heights: Vec<Vec<f64>>,
}

/// A node of the grid with a border of one node around it: (column, row).
type Node = (usize, usize);

impl Surface {
    /// Round heights from the lowest up, of which the first covers the whole surface.
    pub(super) fn levels(&self) -> Vec<f64> {
        let heights = || self.heights.iter().flatten().copied().filter(|z| z.is_finite());
        let (Some(low), Some(high)) = (heights().reduce(f64::min), heights().reduce(f64::max))
        else {
            return Vec::new();
        };
        if high - low <= 1e-9 * high.abs() {
            return vec![low];
        }
        let step = round_step((high - low) / 8.9);
        [low].into_iter().chain(multiples(step, low, high).filter(|&z| z > low)).collect()
    }

    /// Closed rings around the parts at or above `level`. Holes run the other way round.
    pub(super) fn rings(&self, level: f64) -> Vec<Vec<[f64; 2]>> {
        let is_high = |node: Node| self.height(node).is_some_and(|height| height >= level);
        // From each crossed edge, as (high node, low node), to the next one along the outline.
        let mut next = BTreeMap::new();
        for (i, j) in (0..=self.x.len()).flat_map(|i| (0..=self.y.len()).map(move |j| (i, j))) {
            let corners = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)];
            let corner = |k: usize| corners[k % 4];
            for k in (0..4).filter(|&k| is_high(corner(k)) && !is_high(corner(k + 1))) {
                let back = (k + 2..k + 4).find(|&k| is_high(corner(k))).unwrap_or(k + 4);
                next.insert((corner(k), corner(k + 1)), (corner(back), corner(back - 1)));
            }
        }
        let mut rings = Vec::new();
        while let Some((&start, _)) = next.first_key_value() {
            let edges = std::iter::successors(Some(start), |edge| next.remove(edge));
            rings.push(edges.map(|(high, low)| self.crossing(high, low, level)).collect());
        }
        rings
    }

    fn height(&self, (i, j): Node) -> Option<f64> {
        let height = *self.heights.get(j.checked_sub(1)?)?.get(i.checked_sub(1)?)?;
        (height.is_finite() && i <= self.x.len() && j <= self.y.len()).then_some(height)
    }

    fn crossing(&self, high: Node, low: Node, level: f64) -> [f64; 2] {
        let place = |(i, j): Node| [self.x[i - 1], self.y[j - 1]];
        let Some((above, below)) = self.height(high).zip(self.height(low)) else {
            return place(high);
        };
        let (from, to, share) = (place(high), place(low), (above - level) / (above - below));
        [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_level_of_a_bowl_is_a_square_with_a_round_hole() {
        let grid: Vec<f64> = (-20..=20).map(|i| f64::from(i) / 10.0).collect();
        let heights = grid.iter().map(|y| grid.iter().map(|x| x * x + y * y).collect()).collect();
        let bowl = Surface { label: String::new(), x: grid.clone(), y: grid, heights };
        let area = |ring: &Vec<[f64; 2]>| {
            ring.windows(2).map(|p| p[0][0] * p[1][1] - p[1][0] * p[0][1]).sum::<f64>() / 2.0
        };
        let area: f64 = bowl.rings(1.0).iter().map(area).sum();
        assert!((area.abs() - (16.0 - std::f64::consts::PI)).abs() < 0.02, "{area}");
    }
}
