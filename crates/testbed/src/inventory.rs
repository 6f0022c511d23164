//! Problems that manage a stock day by day.

use crate::draws::{Streams, exponential, poisson};

/// The mean cost of periods 21 to 120 under the policy s = x1, S = x1 + x2.
pub fn reorder_point(x: &[f64], streams: Streams) -> [f64; 2] {
    const WARM_UP: usize = 20;
    const PERIODS: usize = 120;
    let (reorder_below, order_up_to) = (x[0], x[0] + x[1]);
    let (mut demands, mut lead_times) = (streams.open(0), streams.open(1));
    let mut due = [0.0; PERIODS];
    let (mut stock, mut position, mut total) = (reorder_below, reorder_below, 0.0);
    for period in 0..PERIODS {
        stock += due[period];
        let demand = 100.0 * exponential(&mut demands);
        // A unit of demand is charged once, in the period in which it finds no stock.
        let short = (demand - stock).clamp(0.0, demand);
        stock -= demand;
        position -= demand;
        let mut cost = stock.max(0.0) + 4.0 * short;
        if position < reorder_below {
            let order = order_up_to - position;
            position = order_up_to;
            cost += 36.0 + 2.0 * order;
            if let Some(arriving) = due.get_mut(period + 1 + poisson(&mut lead_times, 6.0)) {
                *arriving += order;
            }
        }
        if period >= WARM_UP {
            total += cost;
        }
    }
    [total / (PERIODS - WARM_UP) as f64, 0.0]
}

/// The profit of 364 days, with prices x1 to start producing, x2 to go on and x3 to sell.
pub fn iron_ore(x: &[f64], streams: Streams) -> [f64; 2] {
    let mut shocks = streams.open(0);
    let (mut price, mut stock, mut profit, mut producing) = (100.0_f64, 0.0, 0.0, false);
    for _ in 0..364 {
        let pull = (100.0 - price).abs().sqrt().sqrt().copysign(100.0 - price);
        price = (price + pull + 7.5 * shocks.normal()).clamp(0.0, 200.0);
        producing = price >= x[usize::from(producing)] && stock < 7000.0;
        if producing {
            stock += 100.0;
            profit -= 100.0 * 100.0;
        }
        if price >= x[2] {
            profit += price * stock;
            stock = 0.0;
        }
        profit -= stock;
    }
    [profit, 0.0]
}

/// The mean cost of 1,000 days, ordering up to x1 for today and up to x2 for two days later.
pub fn dual_sourcing(x: &[f64], streams: Streams) -> [f64; 2] {
    const DAYS: usize = 1000;
    let mut demands = streams.open(0);
    let (mut stock, mut due_today, mut due_tomorrow, mut total) = (40.0, 0.0, 0.0, 0.0);
    for _ in 0..DAYS {
        let expedited = (x[0] - stock - due_today).max(0.0);
        let regular = (x[1] - stock - due_today - due_tomorrow - expedited).max(0.0);
        let demand = (30.0 + 10.0 * demands.normal()).max(0.0).round();
        stock += expedited + due_today - demand;
        (due_today, due_tomorrow) = (due_tomorrow, regular);
        total += 110.0 * expedited + 100.0 * regular + (5.0 * stock).max(-495.0 * stock);
    }
    [total / DAYS as f64, 0.0]
}
