//! Road networks, their equilibria and certificates.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use pyo3::prelude::*;
use simprove::traffic::{
    self, AssignOptions, Certifier, CertifyOptions, CertifyResult, Demand, Factors, Flows, Header,
    Link, PathFlow, PublicNetwork, RouteChoice, Solver, Workers,
};
use simprove_core::{Error, Result};

use crate::convert::{Array, to_python};
use crate::errors::OrRaise;
use crate::interrupt::interruptible;

/// Nodes, zones, first thru node, toll factor and distance factor.
type HeaderFields = (u32, u32, u32, f64, f64);

#[pyclass(frozen, from_py_object, module = "simprove._native.traffic")]
#[derive(Clone)]
struct Network(traffic::Network);

#[pymethods]
impl Network {
    /// `links` has a row of eight numbers for each link. `like` may lend its preparation.
    #[new]
    fn new(py: Python, header: HeaderFields, links: Array, like: Option<Self>) -> PyResult<Self> {
        let (nodes, zones, first_thru_node, toll_factor, distance_factor) = header;
        let header = Header { nodes, zones, first_thru_node, toll_factor, distance_factor };
        let rows = links.values.as_chunks().0.iter();
        let links = rows.map(|&row| Link::try_from(row)).collect::<Result<Vec<_>>>().or_raise()?;
        let network = py.detach(|| match like {
            Some(like) => like.0.changed(|old, old_links| (*old, *old_links) = (header, links)),
            None => traffic::Network::new(header, links),
        });
        network.map(Self).or_raise()
    }

    #[staticmethod]
    fn read(py: Python, path: PathBuf, toll: Option<f64>, distance: Option<f64>) -> PyResult<Self> {
        let read = || traffic::read_network(&path, Factors { toll, distance }, Workers::ONE);
        py.detach(read).map(Self).or_raise()
    }

    fn header(&self) -> HeaderFields {
        let Header { nodes, zones, first_thru_node, toll_factor, distance_factor } =
            *self.0.header();
        (nodes, zones, first_thru_node, toll_factor, distance_factor)
    }

    fn links(&self) -> Array {
        let values = self.0.links().iter().flat_map(|&link| <[f64; 8]>::from(link)).collect();
        Array { shape: vec![self.0.links().len(), 8], values }
    }
}

#[derive(FromPyObject)]
enum Roads {
    Given(Network),
    File(PathBuf),
}

/// A path, or else whatever NumPy takes for an array.
enum Numbers {
    File(PathBuf),
    Given(Array),
}

impl FromPyObject<'_, '_> for Numbers {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        object.extract().map(Self::File).or_else(|_| object.extract().map(Self::Given))
    }
}

fn matrix(demand: &Demand) -> Array {
    let values = (1..=demand.zones()).flat_map(|zone| demand.row(zone)).collect();
    Array { shape: vec![demand.zones() as usize; 2], values }
}

#[pyclass(frozen, from_py_object, module = "simprove._native.traffic")]
#[derive(Clone)]
struct Scenario(traffic::Scenario);

#[pymethods]
impl Scenario {
    #[new]
    fn new(
        py: Python,
        sources: (Roads, Numbers),
        factors: (Option<f64>, Option<f64>),
        demand_scale: f64,
        theta: (Option<f64>, Option<f64>),
        workers: usize,
    ) -> PyResult<Self> {
        let ((roads, trips), (toll, distance)) = (sources, factors);
        interruptible(py, move |_| {
            let (factors, workers) = (Factors { toll, distance }, Workers::new(workers)?);
            let with_trips = |network: traffic::Network| {
                let zones = network.header().zones;
                let demand = match &trips {
                    Numbers::File(path) => traffic::read_demand(path, zones, &workers),
                    Numbers::Given(matrix) => Demand::from_matrix(zones, &matrix.values),
                };
                traffic::Scenario::new("network", network, demand?, &workers)
            };
            let scenario = match (roads, &trips) {
                (Roads::File(net), Numbers::File(trips)) => {
                    traffic::Scenario::read(&net, trips, factors, &workers)
                }
                (Roads::File(net), _) => {
                    with_trips(traffic::read_network(&net, factors, &workers)?)
                }
                (Roads::Given(network), _) => with_trips(network.0.changed(|header, _| {
                    header.toll_factor = toll.unwrap_or(header.toll_factor);
                    header.distance_factor = distance.unwrap_or(header.distance_factor);
                })?),
            };
            let choice = RouteChoice::from_thetas(theta.0, theta.1)?;
            scenario?.with_demand_scaled(demand_scale)?.with_choice(choice).map(Self)
        })
    }

    #[staticmethod]
    fn builtin(name: &str) -> PyResult<Self> {
        traffic::Scenario::builtin(name).map(Self).or_raise()
    }

    #[staticmethod]
    fn city(py: Python, links: u32, zones: u32, seed: u64) -> PyResult<Self> {
        interruptible(py, move |_| {
            traffic::generate_city(links, zones, seed, Workers::ONE).map(Self)
        })
    }

    fn network(&self) -> Network {
        Network(self.0.network().clone())
    }

    fn trips(&self) -> Array {
        matrix(self.0.demand())
    }

    fn hash(&self) -> String {
        self.0.hash()
    }

    fn write(&self, py: Python, net: PathBuf, trips: PathBuf) -> PyResult<()> {
        py.detach(|| traffic::write_tntp(&self.0, &net, &trips)).or_raise()
    }

    fn assign(
        &self,
        py: Python,
        options: Options,
        start: Option<Py<Assignment>>,
        progress: Option<Py<PyAny>>,
        workers: usize,
    ) -> PyResult<Assignment> {
        let Options { solver, system_optimum, gap, iterations, time_limit, seed } = options;
        let solver = solver.as_deref().map(Solver::named).transpose().or_raise()?;
        let options = AssignOptions { solver, system_optimum, gap, iterations, time_limit, seed };
        let scenario = self.0.clone();
        interruptible(py, move |stop| {
            let (start, mut raised) = (start.as_ref().map(|start| &start.get().0), None);
            let found =
                traffic::assign(&scenario, &options, start, &Workers::new(workers)?, &mut |at| {
                    let call = |progress: &Py<PyAny>| {
                        Python::attach(|py| progress.call1(py, (at.iterations, at.own_gap)).err())
                    };
                    raised = progress.as_ref().and_then(call);
                    match raised.is_some() || stop.load(Ordering::Relaxed) {
                        true => Err(Error::interrupted()),
                        false => Ok(()),
                    }
                });
            Ok(raised.map_or_else(|| found.map(Assignment).or_raise(), Err))
        })?
    }

    /// `flows` are by link, or with a row for each zone by origin. Without them, `paths` count.
    fn certify<'py>(
        &self,
        py: Python<'py>,
        flows: Option<Numbers>,
        paths: Vec<(Vec<u32>, f64)>,
        options: (bool, u32, u64),
        workers: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (scenario, (system_optimum, probit_samples, seed)) = (self.0.clone(), options);
        let result = interruptible(py, move |_| {
            let flows = match flows {
                None => Flows::ByPath(
                    paths.into_iter().map(|(links, flow)| PathFlow { links, flow }).collect(),
                ),
                Some(Numbers::File(path)) => Flows::read(&path, &scenario)?,
                Some(Numbers::Given(array)) => {
                    Flows::from_array(&array.shape, array.values, &scenario)?
                }
            };
            let (options, workers) =
                (CertifyOptions { system_optimum, probit_samples, seed }, Workers::new(workers)?);
            let certificate = flows.certify(&Certifier::new(&scenario, options, &workers))?;
            Ok(CertifyResult::new(&scenario, certificate))
        })?;
        to_python(py, &result)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    solver: Option<String>,
    system_optimum: bool,
    gap: Option<f64>,
    iterations: Option<u64>,
    time_limit: Option<f64>,
    seed: u64,
}

#[pyclass(frozen, module = "simprove._native.traffic")]
struct Assignment(traffic::Assignment);

#[pymethods]
impl Assignment {
    fn result<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.0.result)
    }

    fn network(&self) -> Network {
        Network(self.0.scenario().network().clone())
    }

    fn flows(&self) -> Array {
        self.0.flows().to_vec().into()
    }

    fn link_costs(&self) -> Array {
        self.0.link_costs().into()
    }

    fn zone_costs(&self, py: Python) -> Array {
        let shape = vec![self.0.result.scenario.zones as usize; 2];
        Array { shape, values: py.detach(|| self.0.zone_costs()) }
    }

    fn paths(&self) -> PyResult<Vec<(Vec<u32>, f64)>> {
        Ok(self.0.paths().or_raise()?.map(|path| (path.links, path.flow)).collect())
    }

    fn write_flows(&self, path: PathBuf) -> PyResult<()> {
        self.0.write_flows(&path).or_raise()
    }

    fn save(&self, out: PathBuf) -> PyResult<()> {
        traffic::save(&self.0, &out).or_raise()?;
        simprove_report::save_report(&self.0.result, Some(&out)).or_raise()
    }
}

#[pyfunction]
fn read_trips(py: Python, path: PathBuf, zones: u32) -> PyResult<Array> {
    py.detach(|| traffic::read_demand(&path, zones, Workers::ONE).map(|demand| matrix(&demand)))
        .or_raise()
}

#[pyfunction]
fn fetch(
    py: Python,
    name: String,
    mirror: Option<String>,
    cache: Option<PathBuf>,
) -> PyResult<Bound<PyAny>> {
    let fetch =
        move |_: &_| PublicNetwork::named(&name)?.fetch(mirror.as_deref(), cache.as_deref());
    to_python(py, &interruptible(py, fetch)?)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Network>()?;
    module.add_class::<Scenario>()?;
    module.add_class::<Assignment>()?;
    module.add_function(wrap_pyfunction!(read_trips, module)?)?;
    module.add_function(wrap_pyfunction!(fetch, module)?)
}
