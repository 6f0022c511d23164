//! What a link costs at a given flow.

use crate::Network;
use crate::sum::compensated;

/// Whose costs an equilibrium balances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    /// Each driver's own.
    User,
    /// Everybody's: a driver also pays for the delay caused to others.
    System,
}

/// The Bureau of Public Roads function `time · (1 + b · (v / capacity)^power) + fixed`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Curve {
    time: f64,
    b: f64,
    capacity: f64,
    /// 0 for every curve that is flat.
    power: f64,
    fixed: f64,
}

impl Curve {
    #[inline]
    fn delay(&self, flow: f64) -> f64 {
        let ratio = flow / self.capacity;
        self.b
            * match self.power {
                4.0 => (ratio * ratio) * (ratio * ratio),
                0.0 => 1.0,
                1.0 => ratio,
                power if f64::from(power as i32) == power => ratio.powi(power as i32),
                power => ratio.powf(power),
            }
    }

    #[inline]
    pub fn cost(&self, flow: f64) -> f64 {
        self.cost_and_slope(flow).0
    }

    /// Negative flow, which rounding can leave, reads as 0.
    #[inline]
    pub fn cost_and_slope(&self, flow: f64) -> (f64, f64) {
        let flow = flow.max(0.0);
        let delay = self.delay(flow);
        let slope = match self.power {
            1.0 => self.time * self.b / self.capacity,
            power if flow > 0.0 => (self.time * power * delay / flow).min(f64::MAX),
            _ => 0.0,
        };
        (self.time * (1.0 + delay) + self.fixed, slope)
    }

    /// The time spent on the link, without toll and distance.
    pub fn time(&self, flow: f64) -> f64 {
        self.time * (1.0 + self.delay(flow))
    }

    fn integral(&self, flow: f64) -> f64 {
        self.time * (flow + flow * self.delay(flow) / (self.power + 1.0)) + self.fixed * flow
    }
}

/// The curve of each link.
#[derive(Clone, Debug)]
pub(crate) struct Curves(pub Vec<Curve>);

impl Curves {
    pub fn new(network: &Network, goal: Goal) -> Self {
        let curves = network.links().iter().map(|link| {
            let flat = link.free_flow_time == 0.0 || link.b == 0.0;
            let power = if flat { 0.0 } else { link.power };
            Curve {
                time: link.free_flow_time,
                // t + v · t′ is the same function with another b.
                b: if goal == Goal::System { link.b * (1.0 + power) } else { link.b },
                capacity: link.capacity,
                power,
                fixed: network.header().fixed_cost(link),
            }
        });
        Self(curves.collect())
    }

    pub fn costs(&self, flows: &[f64]) -> Vec<f64> {
        self.0.iter().zip(flows).map(|(curve, &flow)| curve.cost(flow)).collect()
    }

    pub fn empty_costs(&self) -> Vec<f64> {
        self.0.iter().map(|curve| curve.cost(0.0)).collect()
    }

    /// The function that the equilibrium minimises (Beckmann, McGuire and Winsten, 1956).
    pub fn objective(&self, flows: &[f64]) -> f64 {
        compensated(self.0.iter().zip(flows).map(|(curve, &flow)| curve.integral(flow)))
    }
}
