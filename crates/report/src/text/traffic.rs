//! Assignments, certificates and fetched networks.

use simprove::core::text::{counted, readable};
use simprove::traffic::{AssignResult, Certificate, CertifyResult, Description, Fetched, Paradigm};

use super::{Page, Table};
use crate::number::plain;

/// How many of the busiest links are shown.
const BUSIEST: usize = 5;

/// What `simprove assign` prints.
pub fn assign(result: &AssignResult) -> String {
    let mut page = Page::default();
    page.block(&heading(&result.scenario));
    let aim = aim(result.paradigm);
    page.block(&format!(
        "{} {aim} after {} of {} ({} ms)",
        if result.converged { "Certified" } else { "Short of the" },
        counted(result.iterations as usize, "iteration"),
        result.solver,
        readable(1e3 * result.seconds, 2),
    ));
    let mut table = scores(&result.certificate);
    table.row(["total travel time", &readable(result.total_travel_time, 10)]);
    page.table(&table);
    if !result.busiest_links.is_empty() {
        let mut table = Table::new(["link", "flow", "capacity", "time", "when empty"]);
        for link in result.busiest_links.iter().take(BUSIEST) {
            let numbers = [link.flow, link.capacity, link.time, link.free_flow_time].map(plain);
            table.row([format!("{} → {}", link.from, link.to)].into_iter().chain(numbers));
        }
        page.block("Where most time is lost").table(&table);
    }
    page.notes(&result.notes);
    page.finish()
}

/// What `simprove certify` prints.
pub fn certify(result: &CertifyResult) -> String {
    let mut page = Page::default();
    page.block(&heading(&result.scenario));
    match &result.certificate.reason {
        None => page.block("Feasible: the flows pass every test of carrying the trips"),
        Some(reason) => {
            page.block("Not feasible, so no gap is given").paragraph(&format!("Why: {reason}."))
        }
    };
    page.table(&scores(&result.certificate)).notes(&result.notes);
    page.finish()
}

/// What `simprove fetch` prints.
pub fn fetched(fetched: &Fetched) -> String {
    let mut page = Page::default();
    page.block(&match fetched.downloaded {
        0 => format!("{} was in the cache, and its checksums match", fetched.name),
        files => format!("{}: downloaded and checked {}", fetched.name, counted(files, "file")),
    });
    for path in [&fetched.net, &fetched.trips].into_iter().chain(&fetched.flows) {
        page.line(&path.to_string_lossy());
    }
    if let Some((toll, distance)) = fetched.toll_factor.zip(fetched.distance_factor) {
        page.block("Its costs need factors that are not in the files");
        page.line(&format!("--toll-factor {toll} --distance-factor {distance}"));
    }
    page.block("Credit").paragraph(fetched.credit).block("Terms").paragraph(fetched.terms);
    page.finish()
}

fn heading(scenario: &Description) -> String {
    let Description { name, zones, links, trips, toll_factor, distance_factor, .. } = scenario;
    let (zones, links) = (counted(*zones as usize, "zone"), counted(*links, "link"));
    let factors = [("toll", toll_factor), ("distance", distance_factor)].into_iter();
    let factors = factors.filter(|factor| *factor.1 != 0.0);
    let factors: String =
        factors.map(|(what, factor)| format!(", {what} factor {factor}")).collect();
    format!("{name}: {zones}, {links}, {} trips{factors}", plain(*trips))
}

/// What a solver of this kind seeks.
pub(crate) fn aim(paradigm: Paradigm) -> &'static str {
    match paradigm {
        Paradigm::Heuristic | Paradigm::StaticUe => "user equilibrium",
        Paradigm::StaticSo => "system optimum",
        Paradigm::Sue => "stochastic user equilibrium",
    }
}

fn scores(certificate: &Certificate) -> Table {
    let mut table = Table::new(["", "value"]);
    for (name, value) in named_scores(certificate) {
        table.row([name, &value]);
    }
    table
}

/// The scores that a certificate has, each with its name.
pub(crate) fn named_scores(certificate: &Certificate) -> Vec<(&'static str, String)> {
    let bound = certificate.beckmann_bound;
    let rows = [
        ("gap to the system optimum", certificate.so_relative_gap, 3),
        ("fixed-point residual", certificate.sue_fixed_point_residual, 3),
        ("its standard error", certificate.sue_residual_se, 3),
        ("its sampling floor", certificate.sue_residual_floor, 3),
        (
            match certificate.so_relative_gap.or(certificate.sue_fixed_point_residual) {
                Some(_) => "gap to the user equilibrium",
                None => "relative gap",
            },
            Some(certificate.relative_gap),
            3,
        ),
        ("average excess cost", Some(certificate.average_excess_cost), 3),
        ("Beckmann objective", Some(certificate.beckmann_objective), 13),
        ("its lower bound", bound.map(|bound| bound.lower), 13),
        ("slack of that bound", bound.map(|bound| bound.slack), 2),
        ("total cost (TSTT)", Some(certificate.tstt), 10),
    ];
    let known = |(name, value, digits): (_, Option<f64>, _)| {
        Some((name, readable(value.filter(|value| !value.is_nan())?, digits)))
    };
    rows.into_iter().filter_map(known).collect()
}
