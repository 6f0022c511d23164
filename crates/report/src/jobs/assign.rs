//! The report of a traffic assignment.

use simprove::core::text::{counted, readable};
use simprove::traffic::{AssignResult, Certificate, CertifyResult, Description, LoadedLink};

use super::parts::{CHOSEN, USUAL, whole};
use crate::figure::{Axis, INK, Mark, Marker, Point, RED, Scale, Series, Style, thin};
use crate::page::{Block, Table, Tile, Tone};
use crate::{Figure, Report, number, text};

impl From<&AssignResult> for Report {
    fn from(result: &AssignResult) -> Self {
        let mut report = Self::new("Traffic assignment", &result.scenario.name, &result.notes);
        let (aim, (measure, gap)) = (text::aim(result.paradigm), measure(&result.certificate));
        let (shown, target) = (readable(gap, 2), readable(result.target_gap, 3));
        let iterations = counted(result.iterations as usize, "iteration");
        (report.headline, report.tone) = match result.converged {
            true => (format!("A certified {aim}."), Tone::Good),
            false => (format!("These flows fall short of the {aim}."), Tone::Unsure),
        };
        report.answer = match &result.certificate.reason {
            Some(reason) => format!("The flows could not be certified: {reason}."),
            None => format!(
                "After {iterations} of {}, the {measure} is {shown}; the target was {target}. That \
                 figure comes from the flows themselves, not from the solver.",
                result.solver
            ),
        };
        let trips = format!("of {} trips", number::plain(result.scenario.trips));
        let work = format!("{}, in {} s", result.solver, readable(result.seconds, 2));
        report.tiles = vec![
            Tile::new(
                format!("Certified {measure}"),
                number::plain(gap),
                format!("target {target}"),
            )
            .tone(report.tone),
            Tile::new("Total travel time", number::plain(result.total_travel_time), trips),
            Tile::new("Iterations", whole(result.iterations as usize), work),
        ];
        report.highlights = vec!["convergence", "links"];
        report.section("Convergence", [convergence(result).into()]);
        report.section("The most loaded links", links(&result.busiest_links));
        report.certificate(&result.certificate, &result.scenario);
        report
    }
}

impl From<&CertifyResult> for Report {
    fn from(result: &CertifyResult) -> Self {
        let mut report = Self::new("Certificate of flows", &result.scenario.name, &result.notes);
        let (measure, gap) = measure(&result.certificate);
        let (headline, answer, tone) = match &result.certificate.reason {
            Some(reason) => ("The flows are not feasible.", format!("Why: {reason}."), Tone::Bad),
            None => {
                let answer = format!("Their {measure} is {}.", readable(gap, 3));
                ("The flows pass every test of carrying the trips.", answer, Tone::Good)
            }
        };
        (report.headline, report.answer, report.tone) = (headline.into(), answer, tone);
        report.certificate(&result.certificate, &result.scenario);
        report
    }
}

impl Report {
    fn certificate(&mut self, certificate: &Certificate, scenario: &Description) {
        self.section("The certificate", [Block::Facts(text::named_scores(certificate))]);
        let facts = vec![
            ("Zones", whole(scenario.zones as usize)),
            ("Nodes", whole(scenario.nodes as usize)),
            ("Links", whole(scenario.links)),
            ("Trips", readable(scenario.trips, 10)),
            ("Toll factor", scenario.toll_factor.to_string()),
            ("Distance factor", scenario.distance_factor.to_string()),
        ];
        self.section("The network", [Block::Facts(facts)]);
    }
}

/// The score that says how near the flows are to what was sought.
fn measure(certificate: &Certificate) -> (&'static str, f64) {
    match certificate.sue_fixed_point_residual {
        Some(residual) => ("residual", residual),
        None => ("relative gap", certificate.so_relative_gap.unwrap_or(certificate.relative_gap)),
    }
}

fn convergence(result: &AssignResult) -> Figure {
    let (measure, gap) = measure(&result.certificate);
    let own = result.history.iter().filter_map(|at| Some(Point::at(at.iteration as f64, at.gap?)));
    let mut own: Vec<Point> = own.collect();
    let last = own.pop();
    let own = thin(own, 1000, |point| [point.x, point.y.log10()]).into_iter().chain(last);
    let certified = Point::at(result.iterations as f64, gap);
    let scale = if result.iterations > 300 { Scale::Log } else { Scale::Whole };
    let (x, y) = (Axis::new("iteration", scale), Axis::new(measure, Scale::Log));
    Figure::new("convergence", format!("How the {measure} fell"), x, y)
        .with([
            Series::new("as the solver saw it", Mark::Line, CHOSEN, own),
            Series::level("target", result.target_gap),
            Series::dots("certified", Style::of(INK).marker(Marker::Diamond), [certified]),
        ])
        .caption("The nearer to zero, the less any driver could gain by changing route.")
}

fn links(links: &[LoadedLink]) -> Vec<Block> {
    if links.is_empty() {
        return Vec::new();
    }
    let name = |link: &LoadedLink| format!("{} → {}", link.from, link.to);
    let delay = |link: &LoadedLink| link.flow * (link.time - link.free_flow_time);
    let load = |link: &LoadedLink| link.flow / link.capacity;
    let top = &links[..links.len().min(10)];
    let bars = |value: &dyn Fn(&LoadedLink) -> f64, keep: &dyn Fn(&LoadedLink) -> bool| {
        let kept = top.iter().enumerate().filter(|link| keep(link.1));
        kept.map(|(row, link)| Point::at(value(link), row as f64)).collect::<Vec<_>>()
    };
    let rows = Axis::rows(top.iter().map(|link| (name(link), number::plain(delay(link)))));
    let lost = Figure::new("links", "Where most time is lost", Axis::linear("flow × delay"), rows)
        .with([Series::new("", Mark::Bars(0.62), CHOSEN, bars(&delay, &|_| true))])
        .caption("The time of all trips on a link, beyond what they would take if it were empty.");
    let rows = top.iter().map(|link| (name(link), readable(100.0 * load(link), 3) + "%"));
    let x = Axis::new("flow over capacity", Scale::Percent);
    let full = Figure::new("loads", "How full those links are", x, Axis::rows(rows))
        .with([
            Series::new("", Mark::Bars(0.62), Style::of(RED), bars(&load, &|l| load(l) > 1.0)),
            Series::new("", Mark::Bars(0.62), USUAL, bars(&load, &|l| load(l) <= 1.0)),
            Series::upright("", 1.0),
        ])
        .caption("Capacity is the scale of a link's delay, not a hard limit.");
    let mut table = Table::new(["Link", "Flow", "Capacity", "Time", "When empty"]);
    for link in links {
        let numbers = [link.flow, link.capacity, link.time, link.free_flow_time].map(number::plain);
        table.row([name(link)].into_iter().chain(numbers));
    }
    let table = Block::Folded(
        format!("The {} in full", counted(links.len(), "link")),
        vec![Block::Table(table)],
    );
    vec![Block::Figures(vec![lost, full]), table]
}
