//! A network with its demand and its drivers: everything that decides an equilibrium.

use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use simprove_core::{Error, Place, Result, names};

use crate::cost::{Curves, Goal};
use crate::files::{self, Factors};
use crate::graph::{LANES, Labels};
use crate::loading::Loader;
use crate::routes::View;
use crate::{Demand, Header, Link, Network, Workers};

/// How drivers choose a route.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum RouteChoice {
    /// They take a cheapest one.
    #[default]
    Shortest,
    /// The share of a route falls as exp(−θ · cost).
    Logit(f64),
    /// They misjudge each link by a normal error of variance θ · free-flow time.
    Probit(f64),
}

impl RouteChoice {
    /// The choice whose θ is given, if any.
    pub fn from_thetas(logit: Option<f64>, probit: Option<f64>) -> Result<Self> {
        if logit.is_some() && probit.is_some() {
            return Err(Error::input("drivers choose by `logit` or by `probit`, not both"));
        }
        Ok(logit.map(Self::Logit).or(probit.map(Self::Probit)).unwrap_or_default())
    }
}

/// An assignment problem in which every trip has a path.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// A short name for tables and file names.
    pub name: String,
    /// Where it comes from: `builtin-braess`, `tntp-anaheim`.
    pub family: String,
    /// Link flows that are known to be at or near the equilibrium.
    pub reference: Option<Vec<f64>>,
    /// What a reader should know about how its files were understood.
    pub notes: Vec<String>,
    network: Network,
    demand: Arc<Demand>,
    choice: RouteChoice,
}

impl Scenario {
    /// The built-in scenarios, each with a description.
    pub const BUILTIN: [(&str, &str); 3] = [
        ("braess", "Braess's paradox: a fifth road makes every trip slower"),
        ("tworoute", "Two routes with logit choice"),
        ("tworoute-probit", "Two routes with probit choice"),
    ];

    /// Checks that the demand fits the network and that every trip has a path.
    pub fn new(name: &str, network: Network, demand: Demand, workers: &Workers) -> Result<Self> {
        let scenario = Self {
            name: name.into(),
            family: name.into(),
            reference: None,
            notes: Vec::new(),
            network,
            demand: Arc::new(demand),
            choice: RouteChoice::Shortest,
        };
        scenario.check_sizes()?;
        scenario.check_paths(workers)?;
        Ok(scenario)
    }

    /// Reads a TNTP net file, and trips as TNTP or CSV. The name is that of the net file, in lower
    /// case and without `_net`.
    pub fn read(net: &Path, trips: &Path, factors: Factors, workers: &Workers) -> Result<Self> {
        let (network, demand, notes) = files::read_both(net, trips, factors, workers)?;
        let stem = net.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let name = stem.strip_suffix("_net").unwrap_or(&stem);
        let scenario = Self::new(name, network, demand, workers);
        let scenario = scenario.map_err(|error| error.at(&Place::file(trips)))?;
        Ok(Self { family: format!("tntp-{name}"), notes, ..scenario })
    }

    /// One of [`Scenario::BUILTIN`].
    pub fn builtin(name: &str) -> Result<Self> {
        let which = names::find("scenario", name, &Self::BUILTIN.map(|known| known.0))?;
        let braess = [
            (1, 3, 1e-6, 1e7),
            (1, 4, 50.0, 0.02),
            (3, 4, 10.0, 0.1),
            (3, 2, 50.0, 0.02),
            (4, 2, 1e-6, 1e7),
        ];
        let two = [(1, 3, 1.0, 0.0), (3, 2, 1.0, 1.0), (1, 4, 1.0, 0.0), (4, 2, 0.5, 4.0)];
        // The root of x = 4 / (1 + exp(θ · (3x − 7.5))) at θ = 0.5.
        let x = 2.2990959494;
        let (name, links, trips, choice, reference): (_, &[_], _, _, _) = match which {
            0 => ("braess", &braess, 6.0, RouteChoice::Shortest, Some(vec![4., 2., 2., 2., 4.])),
            1 => ("tworoute", &two, 4.0, RouteChoice::Logit(0.5), Some(vec![x, x, 4. - x, 4. - x])),
            _ => ("tworoute", &two, 4.0, RouteChoice::Probit(0.1), None),
        };
        let link =
            |&(tail, head, time, b)| Link { b, power: 1.0, ..Link::new(tail, head, 1., time) };
        let network = Network::new(Header::new(4, 2), links.iter().map(link).collect())?;
        let demand = Demand::from_pairs(2, [(1, 2, trips)])?;
        let scenario = Self::new(name, network, demand, Workers::ONE)?;
        Ok(Self { family: format!("builtin-{name}"), reference, choice, ..scenario })
    }

    /// The same roads and trips with other drivers.
    pub fn with_choice(self, choice: RouteChoice) -> Result<Self> {
        if let RouteChoice::Logit(theta) | RouteChoice::Probit(theta) = choice
            && !(theta > 0.0 && theta <= 1e100)
        {
            return Err(Error::input(format!("theta is {theta}, not a finite number above 0")));
        }
        Ok(Self { reference: self.reference.filter(|_| choice == self.choice), choice, ..self })
    }

    /// The same roads with all trips multiplied by `factor`.
    pub fn with_demand_scaled(self, factor: f64) -> Result<Self> {
        if factor == 1.0 {
            return Ok(self);
        }
        let demand = Arc::new(Arc::unwrap_or_clone(self.demand).scaled(factor)?);
        let scenario = Self { demand, reference: None, ..self };
        scenario.check_sizes()?;
        Ok(scenario)
    }

    /// The same trips on changed roads. See [`Network::changed`].
    pub fn with_roads(self, change: impl FnOnce(&mut Header, &mut Vec<Link>)) -> Result<Self> {
        let network = self.network.changed(change)?;
        let rewired = !Arc::ptr_eq(&network.graph, &self.network.graph);
        let scenario = Self { network, reference: None, ..self };
        scenario.check_sizes()?;
        if rewired {
            scenario.check_paths(Workers::ONE)?;
        }
        Ok(scenario)
    }

    /// The roads.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The trips.
    pub fn demand(&self) -> &Demand {
        &self.demand
    }

    /// How drivers choose.
    pub fn choice(&self) -> RouteChoice {
        self.choice
    }

    /// The generalised cost of each link at these flows.
    pub fn link_costs(&self, flows: &[f64]) -> Vec<f64> {
        Curves::new(&self.network, Goal::User).costs(flows)
    }

    /// The link flows with every trip on a shortest path at these link costs.
    pub fn all_or_nothing(&self, costs: &[f64], workers: &Workers) -> Result<Vec<f64>> {
        self.check_length("costs", costs.len())?;
        if let Some(link) = costs.iter().position(|cost| !(0.0..1e280).contains(cost)) {
            let (link, cost) = (self.network.describe(link), costs[link]);
            return Err(Error::input(format!("{link} costs {cost:e}, not from 0 to 1e280")));
        }
        Ok(Loader { scenario: self, workers }.all_or_nothing(costs))
    }

    pub(crate) fn check_length(&self, what: &str, length: usize) -> Result<()> {
        let links = self.network.links().len();
        if length == links {
            return Ok(());
        }
        Err(Error::input(format!("there are {length} {what} for {links} links"))
            .fix("give one for each link, in the network's order"))
    }

    /// The cost of the cheapest path from each zone to each zone at these link costs, a row at a
    /// time: 0 within a zone, and infinite where there is no path.
    pub(crate) fn zone_cost_rows<'a>(&'a self, costs: &'a [f64]) -> impl Iterator<Item = Vec<f64>> {
        let (graph, zones) = (&*self.network.graph, self.network.header().zones);
        let (metric, mut labels) = (graph.metric(costs), Labels::new(graph));
        (0..zones).map(move |from| {
            let lane = from as usize % LANES;
            if lane == 0 {
                metric.search((from..zones).take(LANES), &mut labels);
            }
            let view = View { metric: &metric, labels: &labels, lane };
            (0..zones).map(|to| if to == from { 0.0 } else { view.cost_to(to) }).collect()
        })
    }

    /// The SHA-256 of everything that decides the equilibrium, as TABenchmark computes it.
    pub fn hash(&self) -> String {
        let Header { nodes, zones, first_thru_node, toll_factor, distance_factor } =
            *self.network.header();
        let (toll, distance) = (as_python_prints(toll_factor), as_python_prints(distance_factor));
        let mut hash = Sha256::new_with_prefix(format!(
            "nodes={nodes};zones={zones};ftn={first_thru_node};tw={toll};dw={distance};"
        ));
        let bytes = |numbers: Vec<f64>| -> Vec<u8> {
            numbers.into_iter().flat_map(f64::to_le_bytes).collect()
        };
        let fields = |link: &Link| <[f64; 8]>::from(*link);
        for (at, label) in
            ["init", "term", "cap", "len", "fft", "b", "pow", "toll"].iter().enumerate()
        {
            hash.update(label);
            hash.update(bytes(self.network.links().iter().map(|link| fields(link)[at]).collect()));
        }
        hash.update("od");
        (1..=zones).for_each(|zone| hash.update(bytes(self.demand.row(zone))));
        if let RouteChoice::Logit(theta) | RouteChoice::Probit(theta) = self.choice {
            hash.update(format!("sue_theta={};", as_python_prints(theta)));
        }
        if let RouteChoice::Probit(_) = self.choice {
            hash.update("sue_family=probit;");
        }
        format!("{:x}", hash.finalize())
    }

    /// No flow exceeds the total demand, so below this limit no cost or sum of costs overflows.
    fn check_sizes(&self) -> Result<()> {
        let (zones, rows) = (self.network.header().zones, self.demand.zones());
        if zones != rows {
            let cause = format!("the trips have {rows} zones but the network has {zones}");
            return Err(Error::input(cause).fix("check that both belong to the same network"));
        }
        let total = self.demand.total().max(1.0);
        let curves = Curves::new(&self.network, Goal::System);
        let Some(link) =
            curves.0.iter().position(|curve| !(0.0..1e280).contains(&(curve.cost(total) * total)))
        else {
            return Ok(());
        };
        let cause =
            format!("the cost of {} overflows at {total:e} trips", self.network.describe(link));
        Err(Error::input(cause).fix("check its capacity, b and power, and the units of the trips"))
    }

    fn check_paths(&self, workers: &Workers) -> Result<()> {
        let costs = vec![1.0; self.network.links().len()];
        let cut_off = Loader { scenario: self, workers }.map_views(
            &costs,
            || (),
            |(), origin, view| {
                let mut pairs = origin.pairs().filter(|pair| view.cost_to(pair.0).is_infinite());
                pairs.next().map(|(to, trips)| (origin.zone + 1, to + 1, trips, 1 + pairs.count()))
            },
        );
        let Some(&(from, to, trips, _)) = cut_off.iter().flatten().next() else { return Ok(()) };
        let others = match cut_off.iter().flatten().map(|origin| origin.3).sum::<usize>() - 1 {
            0 => String::new(),
            more => format!(" (and the same holds for {more} more)"),
        };
        let cause =
            format!("no path leads from zone {from} to zone {to}, a pair with {trips} trips");
        let fix = match self.network.header().first_thru_node {
            1 => "add the missing links, or remove these trips".into(),
            first => format!(
                "add the missing links, or remove these trips; no path may cross a node below the \
                 first thru node, {first}"
            ),
        };
        Err(Error::input(cause + &others).fix(fix))
    }
}

/// Rust's `{:?}` switches to exponents where Python does, but writes them without sign or padding.
fn as_python_prints(number: f64) -> String {
    let written = format!("{number:?}");
    match written.split_once('e').map(|(digits, power)| (digits, power.parse::<i32>())) {
        Some((digits, Ok(power))) => format!("{digits}e{power:+03}"),
        _ => written,
    }
}

#[test]
fn reals_are_hashed_as_python_prints_them() {
    let printed = [0.0, 0.02, 1e-4, 1e-5, 2.5e-7, 3.0, 1e15, 1e16].map(as_python_prints);
    let python =
        ["0.0", "0.02", "0.0001", "1e-05", "2.5e-07", "3.0", "1000000000000000.0", "1e+16"];
    assert_eq!(printed, python);
}
