//! What a run measures: tallies of observations, levels over time, and who came and went.

const QUANTILES: [f64; 4] = [0.5, 0.9, 0.95, 0.99];

/// A statistic of a [`Tally`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Statistic {
    P50,
    P90,
    P95,
    P99,
    Std,
    Mean,
    Min,
    Max,
    Count,
    Sum,
}

impl Statistic {
    pub const ALL: [(&str, Self); 10] = [
        ("mean", Self::Mean),
        ("std", Self::Std),
        ("min", Self::Min),
        ("max", Self::Max),
        ("p50", Self::P50),
        ("p90", Self::P90),
        ("p95", Self::P95),
        ("p99", Self::P99),
        ("count", Self::Count),
        ("sum", Self::Sum),
    ];

    /// The statistics that never serving some customers would flatter.
    pub const GUARDED: [Self; 6] =
        [Self::Mean, Self::Max, Self::P50, Self::P90, Self::P95, Self::P99];

    /// Whether every observation has to be kept for it.
    pub fn needs_values(self) -> bool {
        self as u8 <= Self::Std as u8
    }

    pub fn dimension(self) -> Dimension {
        if self == Self::Count { Dimension::Plain } else { Dimension::Time }
    }
}

/// What a metric is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dimension {
    Plain,
    Time,
    PerTime,
}

impl Dimension {
    pub fn unit(self, time_unit: &str) -> Option<String> {
        match self {
            Self::Plain => None,
            Self::Time => Some(time_unit.into()),
            Self::PerTime => Some(format!("per {time_unit}")),
        }
    }
}

/// The statistics that were asked for, among those that need every observation kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needs(u8);

impl Needs {
    pub fn add(&mut self, statistic: Statistic) {
        if statistic.needs_values() {
            self.0 |= 1 << statistic as u8;
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn any(self) -> bool {
        self.0 != 0
    }

    fn has(self, statistic: usize) -> bool {
        self.0 >> statistic & 1 == 1
    }
}

/// The statistics of a tally. Those of nothing, and those not asked for, are NaN.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary([f64; 10]);

impl Summary {
    pub fn get(&self, statistic: Statistic) -> f64 {
        self.0[statistic as usize]
    }
}

/// Observations. They are kept only if a statistic needs them.
#[derive(Clone, Debug)]
pub(crate) struct Tally {
    count: u64,
    sum: f64,
    min: f64,
    max: f64,
    keeps: bool,
    values: Vec<f64>,
}

impl Default for Tally {
    fn default() -> Self {
        let (min, max) = (f64::INFINITY, f64::NEG_INFINITY);
        Self { count: 0, sum: 0.0, min, max, keeps: false, values: Vec::new() }
    }
}

impl Tally {
    /// Forgets the observations, and keeps the coming ones if `needs` calls for them.
    pub fn restart(&mut self, needs: Needs) {
        let mut values = std::mem::take(&mut self.values);
        values.clear();
        *self = Self { keeps: needs.any(), values, ..Self::default() };
    }

    #[inline]
    pub fn observe(&mut self, value: f64) {
        self.count += 1;
        self.sum += value;
        if value < self.min {
            self.min = value;
        }
        if value > self.max {
            self.max = value;
        }
        if self.keeps {
            self.values.push(value);
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn sum(&self) -> f64 {
        self.sum
    }

    /// How many observations are held in memory.
    pub fn kept(&self) -> usize {
        self.values.len()
    }

    pub fn absorb(&mut self, other: &Self) {
        self.count += other.count;
        self.sum += other.sum;
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        if self.keeps {
            self.values.extend(&other.values);
        }
    }

    pub fn summary(&mut self, needs: Needs) -> Summary {
        let mut summary = [f64::NAN; 10];
        summary[Statistic::Count as usize] = self.count as f64;
        summary[Statistic::Sum as usize] = self.sum;
        if self.count == 0 || self.sum.is_nan() {
            return Summary(summary);
        }
        summary[Statistic::Mean as usize] = self.sum / self.count as f64;
        summary[Statistic::Min as usize] = self.min;
        summary[Statistic::Max as usize] = self.max;
        if needs.has(Statistic::Std as usize) && self.count > 1 {
            let mean = summary[Statistic::Mean as usize];
            let squares: f64 = self.values.iter().map(|value| (value - mean).powi(2)).sum();
            summary[Statistic::Std as usize] = (squares / (self.count - 1) as f64).sqrt();
        }
        // Each selection leaves the larger values behind it, and the next looks only at those.
        let mut settled = 0;
        for (i, p) in QUANTILES.into_iter().enumerate().filter(|(i, _)| needs.has(*i)) {
            let position = p * (self.values.len() - 1) as f64;
            let rank = position as usize;
            let (_, &mut below, above) =
                self.values[settled..].select_nth_unstable_by(rank - settled, f64::total_cmp);
            let next = above.iter().copied().reduce(f64::min).unwrap_or(below);
            summary[i] = below + (position - rank as f64) * (next - below);
            settled = rank;
        }
        Summary(summary)
    }

    /// The summary in which the mean, maximum and quantiles are each the larger of two: over the
    /// observations alone, and over them together with the times so far of the `unfinished`.
    /// The tally is left holding both.
    pub fn guarded_summary(&mut self, needs: Needs, unfinished: &Self) -> Summary {
        let mut summary = self.summary(needs);
        if unfinished.count > 0 {
            self.absorb(unfinished);
            let together = self.summary(needs);
            for statistic in Statistic::GUARDED {
                summary.0[statistic as usize] = summary.get(statistic).max(together.get(statistic));
            }
        }
        summary
    }
}

/// A quantity that holds its value between changes, with its integral over time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Level {
    value: f64,
    since: f64,
    area: f64,
    max: f64,
}

impl Level {
    #[inline]
    pub fn set(&mut self, now: f64, value: f64) {
        self.area = self.area(now);
        (self.value, self.since) = (value, now);
        self.max = if self.max > value { self.max } else { value };
    }

    /// A level that has `value` from `now` on, and no past.
    pub fn starting(now: f64, value: f64) -> Self {
        Self { value, since: now, area: 0.0, max: value }
    }

    pub fn restart(&mut self, now: f64) {
        *self = Self::starting(now, self.value);
    }

    pub fn value(&self) -> f64 {
        self.value
    }

    pub fn max(&self) -> f64 {
        self.max
    }

    #[inline]
    pub fn area(&self, now: f64) -> f64 {
        self.area + self.value * (now - self.since)
    }
}

/// A level of whole numbers that changes at nearly every event, and so does the least it can.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Headcount {
    value: i64,
    /// The sum of each change times its time, so that the integral is `value` × now less this.
    moment: f64,
}

impl Headcount {
    #[inline(always)]
    pub fn add(&mut self, now: f64, change: i64) {
        self.value += change;
        self.moment += change as f64 * now;
    }

    pub fn restart(&mut self, now: f64) {
        self.moment = self.value as f64 * now;
    }

    pub fn value(&self) -> i64 {
        self.value
    }

    pub fn area(&self, now: f64) -> f64 {
        (self.value as f64 * now - self.moment).max(0.0)
    }
}

/// A metric of a [`Population`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PopulationMetric {
    Created,
    Disposed,
    InSystem,
    Lost,
    LostShare,
    TimeInSystem(Statistic),
}

impl PopulationMetric {
    /// Every metric, with its name after `entity.E.`.
    pub fn all() -> impl Iterator<Item = (String, Self)> {
        let counts = [
            ("created", Self::Created),
            ("disposed", Self::Disposed),
            ("in_system", Self::InSystem),
            ("lost", Self::Lost),
            ("lost_share", Self::LostShare),
        ];
        let times = Statistic::ALL.map(|(name, statistic)| {
            (format!("time_in_system.{name}"), Self::TimeInSystem(statistic))
        });
        counts.into_iter().map(|(name, metric)| (name.into(), metric)).chain(times)
    }

    pub fn dimension(self) -> Dimension {
        if let Self::TimeInSystem(statistic) = self {
            statistic.dimension()
        } else {
            Dimension::Plain
        }
    }

    /// Whether losing customers would flatter it.
    pub fn is_wait(self) -> bool {
        self.dimension() == Dimension::Time
    }
}

/// The entities of one kind.
#[derive(Clone, Debug, Default)]
pub(crate) struct Population {
    pub needs: Needs,
    pub created: u64,
    pub lost: u64,
    /// The time in the system of each who left.
    pub times: Tally,
    /// The time so far of each who is still there at the end.
    pub unfinished: Tally,
    summary: Summary,
}

impl Population {
    pub fn restart(&mut self) {
        (self.created, self.lost) = (0, 0);
        self.times.restart(self.needs);
        self.unfinished.restart(self.needs);
    }

    pub fn finish(&mut self) {
        self.summary = self.times.guarded_summary(self.needs, &self.unfinished);
    }

    fn disposed(&self) -> f64 {
        self.summary.get(Statistic::Count)
    }

    pub fn metric(&self, metric: PopulationMetric) -> f64 {
        match metric {
            PopulationMetric::Created => self.created as f64,
            PopulationMetric::Disposed => self.disposed(),
            PopulationMetric::InSystem => self.unfinished.count as f64,
            PopulationMetric::Lost => self.lost as f64,
            PopulationMetric::LostShare => self.lost as f64 / self.disposed(),
            PopulationMetric::TimeInSystem(statistic) => self.summary.get(statistic),
        }
    }
}
