//! Choosing which of many points to draw.

use super::Point;

/// At most `most` of the items, evenly spread, with the first and the last.
pub fn evenly<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    let count = items.len().min(most);
    (0..count).map(move |i| &items[i * (items.len() - 1) / (count - 1).max(1)])
}

/// At most `most` of the items, in their order: one for each cell of a grid over their places, as
/// fine as that allows. Crowds lose points, and outliers stay.
pub fn thin<T>(items: Vec<T>, most: usize, place: impl Fn(&T) -> [f64; 2]) -> Vec<T> {
    if items.len() <= most {
        return items;
    }
    let places: Vec<[f64; 2]> = items.iter().map(place).collect();
    let [x, y] = [0, 1].map(|axis| Ruler::new(places.iter().map(|place| place[axis])));
    let mut kept: Vec<(usize, [u8; 2])> =
        places.iter().map(|&[a, b]| [x.cell(a), y.cell(b)]).enumerate().collect();
    let mut cells = 256;
    while kept.len() > most.max(1) {
        let mut taken = vec![false; (cells + 1) * (cells + 1)];
        kept.retain(|(_, cell)| {
            let [column, row] = cell.map(|index| usize::from(index) * cells / 256);
            !std::mem::replace(&mut taken[column * cells + row], true)
        });
        cells = cells * 3 / 4;
    }
    let mut kept = kept.into_iter().map(|entry| entry.0).peekable();
    let is_kept = |entry: &(usize, T)| kept.next_if_eq(&entry.0).is_some();
    items.into_iter().enumerate().filter(is_kept).map(|entry| entry.1).collect()
}

/// 256 cells: half of them by value, half by rank, so that one wild value hides nothing.
struct Ruler {
    low: f64,
    high: f64,
    ranks: Vec<f64>,
}

impl Ruler {
    fn new(values: impl Iterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
        let mut ranks: Vec<f64> = evenly(&values, 127).copied().collect();
        ranks.sort_by(f64::total_cmp);
        let low = values.iter().copied().fold(f64::INFINITY, f64::min);
        Self { low, high: values.iter().copied().fold(low, f64::max), ranks }
    }

    fn cell(&self, value: f64) -> u8 {
        let by_value = (128.0 * (value - self.low) / (self.high - self.low)).clamp(0.0, 128.0);
        by_value as u8 + self.ranks.partition_point(|&rank| rank < value) as u8
    }
}

/// At most `most` evenly spaced quantiles of `values`, scattered up to `reach` above and below
/// `row` in proportion to their density, so that they fill the outline of a violin.
pub fn cloud(values: &[f64], row: f64, reach: f64, most: usize) -> Vec<Point> {
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    sorted.sort_by(f64::total_cmp);
    let sorted: Vec<f64> = evenly(&sorted, most).copied().collect();
    let quartile = |k: usize| sorted.get(k * sorted.len() / 4).copied().unwrap_or(0.0);
    let window = Some((quartile(3) - quartile(1)) / 3.0).filter(|w| w.is_finite()).unwrap_or(0.0);
    let neighbours = |value: f64| {
        let first = sorted.partition_point(|&other| other < value - window);
        sorted.partition_point(|&other| other <= value + window) - first - 1
    };
    let crowd = sorted.iter().map(|&value| neighbours(value)).max().unwrap_or(0).max(4) as f64;
    let point = |(i, &value): (usize, &f64)| {
        // Multiples of the golden ratio keep neighbours apart.
        let side = 2.0 * (i as f64 * 0.618_033_988_75 + 0.5).fract() - 1.0;
        Point::at(value, row + side * reach * neighbours(value) as f64 / crowd)
    };
    sorted.iter().enumerate().map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_an_outlier_and_the_crowd_beside_it() {
        let mut places: Vec<[f64; 2]> =
            (0..50_000).map(|i| [f64::from(i), f64::from(i * 7919 % 1000)]).collect();
        places[31_234][1] = 1e9;
        let kept = thin(places, 400, |&place| place);
        assert!((150..=400).contains(&kept.len()), "{}", kept.len());
        assert!(kept.contains(&[31_234.0, 1e9]));
    }
}
