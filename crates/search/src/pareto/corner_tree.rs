//! A tree that tells quickly whether any of its points dominates a given one.
//!
//! The points are put in k-d order and cut into blocks. Each level above holds the lowest corner
//! of every block of the level below. Only a block whose corner dominates a point can hold a point
//! that does, so leaves and branches take the same test, a block at a time in vector registers.

use pulp::Simd;

use super::front::Points;

const WIDTH: usize = 16;

/// One objective of the members of a block. Places without a member hold NaN.
type Lanes = [f64; WIDTH];

pub struct CornerTree {
    /// From the points up to a single block; in each, the objectives of one block after another.
    levels: Vec<Vec<Lanes>>,
}

impl CornerTree {
    /// The tree of `members`, which it leaves in k-d order.
    pub fn new(points: Points, members: &mut [usize]) -> Self {
        let objectives = points.objectives();
        let mut keyed: Vec<(u64, usize)> = members.iter().map(|&point| (0, point)).collect();
        arrange(points, &mut keyed, 0);
        members.iter_mut().zip(keyed).for_each(|(member, (_, point))| *member = point);

        let mut levels = Vec::new();
        let mut level = pack(members.len(), objectives, |i, j| points.value(members[i], j));
        while level.len() > objectives {
            let corner = |i, j| {
                let lanes: Lanes = level[i * objectives + j];
                lanes.into_iter().fold(f64::INFINITY, f64::min)
            };
            let above = pack(level.len() / objectives, objectives, corner);
            levels.push(std::mem::replace(&mut level, above));
        }
        levels.push(level);
        Self { levels }
    }

    /// Keeps those of `members` that no point of the tree dominates.
    pub fn drop_dominated(&self, points: Points, members: &mut Vec<usize>) {
        pulp::Arch::new().dispatch(Sifting { tree: self, points, members });
    }

    #[inline(always)]
    fn dominates<S: Simd>(
        &self,
        simd: S,
        point: &[f64],
        pending: &mut Vec<(usize, usize)>,
    ) -> bool {
        pending.clear();
        let (mut level, mut block) = (self.levels.len() - 1, 0);
        loop {
            let mut found = below(simd, &self.levels[level][block * point.len()..], point);
            if level == 0 && found != 0 {
                return true;
            }
            // The lowest block goes on top: it is the likeliest to end the search.
            while found != 0 {
                let lane = found.ilog2() as usize;
                pending.push((level - 1, block * WIDTH + lane));
                found ^= 1 << lane;
            }
            let Some(next) = pending.pop() else { return false };
            (level, block) = next;
        }
    }
}

/// A closure would not be inlined, and so not be compiled for the widest registers.
struct Sifting<'a> {
    tree: &'a CornerTree,
    points: Points<'a>,
    members: &'a mut Vec<usize>,
}

impl pulp::WithSimd for Sifting<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { tree, points, members } = self;
        let (mut point, mut pending) = (vec![0.0; points.objectives()], Vec::new());
        let mut kept = 0;
        for index in 0..members.len() {
            let member = members[index];
            for (objective, value) in point.iter_mut().enumerate() {
                *value = points.value(member, objective);
            }
            members[kept] = member;
            kept += usize::from(!tree.dominates(simd, &point, &mut pending));
        }
        members.truncate(kept);
    }
}

/// A bit for each member of a block that dominates `point`.
#[inline(always)]
fn below<S: Simd>(simd: S, block: &[Lanes], point: &[f64]) -> u32 {
    const BITS: Lanes = {
        let (mut bits, mut lane) = ([0.0; WIDTH], 0);
        while lane < WIDTH {
            bits[lane] = (1 << lane) as f64;
            lane += 1;
        }
        bits
    };
    let (zero, mut found) = (simd.splat_f64s(0.0), simd.splat_f64s(0.0));
    for (register, &bits) in S::as_simd_f64s(&BITS).0.iter().enumerate() {
        let (mut nowhere_above, mut somewhere_below) =
            (simd.less_than_or_equal_f64s(zero, zero), simd.less_than_f64s(zero, zero));
        for (lanes, &value) in block.iter().zip(point) {
            let (corner, value) = (S::as_simd_f64s(lanes).0[register], simd.splat_f64s(value));
            nowhere_above =
                simd.and_m64s(nowhere_above, simd.less_than_or_equal_f64s(corner, value));
            somewhere_below = simd.or_m64s(somewhere_below, simd.less_than_f64s(corner, value));
        }
        let dominating = simd.and_m64s(nowhere_above, somewhere_below);
        found = simd.add_f64s(found, simd.select_f64s(dominating, bits, zero));
    }
    simd.reduce_sum_f64s(found) as u32
}

/// Splits at powers of two, so that every block of every level is one box.
fn arrange(points: Points, keyed: &mut [(u64, usize)], depth: usize) {
    if keyed.len() > WIDTH {
        let (objective, middle) =
            (depth % points.objectives(), keyed.len().next_power_of_two() / 2);
        keyed.iter_mut().for_each(|(key, point)| *key = points.key(*point, objective));
        keyed.select_nth_unstable_by_key(middle, |(key, _)| *key);
        let (low, high) = keyed.split_at_mut(middle);
        arrange(points, low, depth + 1);
        arrange(points, high, depth + 1);
    }
}

fn pack(count: usize, objectives: usize, value: impl Fn(usize, usize) -> f64) -> Vec<Lanes> {
    let mut blocks = vec![[f64::NAN; WIDTH]; count.div_ceil(WIDTH).max(1) * objectives];
    for member in 0..count {
        for objective in 0..objectives {
            blocks[member / WIDTH * objectives + objective][member % WIDTH] =
                value(member, objective);
        }
    }
    blocks
}
