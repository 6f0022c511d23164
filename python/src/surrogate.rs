//! Gaussian processes and surrogates.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use simprove::surrogates::{
    self, Axis, Data, FitOptions, Forecast, GaussianProcess, Kernel, Response, point_of,
};
use simprove::{Confidence, Fitted, Options, PastRuns};
use simprove_core::{Place, names};

use crate::convert::{Array, node, to_python};
use crate::errors::{ConfigError, OrRaise};
use crate::interrupt::interruptible;
use crate::job::Job;

/// The numbers of points with `dimensions` inputs: a row each, or one point alone.
fn points(array: Array, dimensions: usize) -> PyResult<Vec<f64>> {
    match array.shape[..] {
        [_, columns] | [columns] if columns == dimensions => Ok(array.values),
        [] | [_] if dimensions == 1 => Ok(array.values),
        _ => Err(ConfigError::new_err(format!(
            "wrong shape: X is {:?}, but each point needs {dimensions} inputs\n  fix: give a row \
             for each point",
            array.shape
        ))),
    }
}

/// A fitted Gaussian process.
#[pyclass(frozen, module = "simprove._native.surrogate")]
struct Process(GaussianProcess);

#[pymethods]
impl Process {
    /// `settings` are whether to fit noise, the restarts, the seed and the kernel.
    #[new]
    fn new(
        py: Python,
        x: Array,
        y: Array,
        noise_variances: Option<Array>,
        settings: (bool, usize, u64, String),
    ) -> PyResult<Self> {
        let (noise, restarts, seed, kernel) = settings;
        let kernel = names::find("kernel", &kernel, &["squared_exponential", "matern52"]);
        let kernel = [Kernel::SquaredExponential, Kernel::Matern52][kernel.or_raise()?];
        let dimensions = x.shape.get(1).copied().unwrap_or(1);
        let points = points(x, dimensions)?;
        let options = FitOptions { kernel, noise, restarts, seed, ..FitOptions::default() };
        interruptible(py, move |_| {
            let axes = Axis::spanning(&points, dimensions);
            let noise_variances = noise_variances.as_ref().map(|known| &*known.values);
            let data = Data { axes: &axes, points: &points, values: &y.values, noise_variances };
            GaussianProcess::fit(data, &options).map(Self)
        })
    }

    fn mean(&self, py: Python, x: Array) -> PyResult<Array> {
        let points = points(x, self.0.dimensions())?;
        Ok(py.detach(|| self.0.predict_mean(&points)).or_raise()?.into())
    }

    fn mean_and_std(&self, py: Python, x: Array) -> PyResult<(Array, Array)> {
        let points = points(x, self.0.dimensions())?;
        let prediction = py.detach(|| self.0.predict(&points)).or_raise()?;
        Ok((prediction.mean.into(), prediction.std.into()))
    }

    fn interval(&self, py: Python, x: Array, level: f64) -> PyResult<(Array, Array)> {
        let (points, level) =
            (points(x, self.0.dimensions())?, Confidence::try_from(level).or_raise()?);
        let (low, high) = py.detach(|| self.0.predict(&points)).or_raise()?.interval(level);
        Ok((low.into(), high.into()))
    }

    fn loo_residuals(&self) -> Array {
        self.0.loo_residuals().into()
    }

    fn loo_r2(&self) -> f64 {
        self.0.loo_r2()
    }

    fn noise_std(&self) -> f64 {
        self.0.hyperparameters().noise_std
    }
}

/// One output of a surrogate, with the methods of [`Process`].
#[pyclass(frozen, module = "simprove._native.surrogate")]
struct Output(Arc<Response>);

impl Output {
    fn forecasts(
        &self,
        py: Python,
        x: Array,
        level: Confidence,
        parts: [fn(&Forecast) -> f64; 2],
    ) -> PyResult<(Array, Array)> {
        let points = points(x, self.0.dimensions())?;
        let forecasts = py.detach(|| self.0.predict(&points, level)).or_raise()?;
        Ok(parts.map(|part| forecasts.iter().map(part).collect::<Vec<_>>().into()).into())
    }
}

#[pymethods]
impl Output {
    fn mean(&self, py: Python, x: Array) -> PyResult<Array> {
        let points = points(x, self.0.dimensions())?;
        Ok(py.detach(|| self.0.predict_mean(&points)).or_raise()?.into())
    }

    fn mean_and_std(&self, py: Python, x: Array) -> PyResult<(Array, Array)> {
        self.forecasts(py, x, Confidence::default(), [|f| f.mean, |f| f.std])
    }

    fn interval(&self, py: Python, x: Array, level: f64) -> PyResult<(Array, Array)> {
        self.forecasts(py, x, Confidence::try_from(level).or_raise()?, [|f| f.low, |f| f.high])
    }

    fn loo_residuals(&self) -> Array {
        let accuracy = self.0.accuracy(Confidence::default());
        let pairs = accuracy.observed.iter().zip(&accuracy.predicted);
        pairs.map(|(observed, predicted)| observed - predicted.mean).collect::<Vec<_>>().into()
    }

    fn loo_r2(&self) -> f64 {
        self.0.accuracy(Confidence::default()).r2
    }

    fn noise_std(&self) -> f64 {
        self.0.accuracy(Confidence::default()).noise_std
    }
}

/// The surrogates of several outputs.
#[pyclass(frozen, module = "simprove._native.surrogate")]
struct Surrogate(surrogates::Surrogate);

impl Surrogate {
    fn point(&self, parameters: &Bound<PyAny>) -> PyResult<Vec<f64>> {
        point_of(self.0.inputs(), &node(parameters)?.parameters().or_raise()?).or_raise()
    }
}

#[pymethods]
impl Surrogate {
    /// From the JSON of a saved surrogate.
    #[new]
    fn new(py: Python, json: &str) -> PyResult<Self> {
        py.detach(|| surrogates::Surrogate::from_json(json, &Place::default())).map(Self).or_raise()
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.0.to_json(),)
    }

    fn output(&self, name: &str) -> PyResult<Output> {
        Ok(Output(self.0.response(name).or_raise()?.clone()))
    }

    /// A row of coordinates for each mapping of parameters.
    fn matrix(&self, points: Vec<Bound<PyAny>>) -> PyResult<Array> {
        let rows: Vec<Vec<f64>> =
            points.iter().map(|one| self.point(one)).collect::<PyResult<_>>()?;
        Ok(Array { shape: vec![rows.len(), self.0.inputs().len()], values: rows.concat() })
    }

    /// For each row of coordinates, the inputs that lie outside their sampled ranges.
    fn outside(&self, x: Array) -> PyResult<Vec<Vec<String>>> {
        let dimensions = self.0.inputs().len();
        Ok(points(x, dimensions)?.chunks(dimensions).map(|point| self.0.outside(point)).collect())
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(&path).or_raise()
    }
}

type WithResult<'py> = PyResult<(Surrogate, Bound<'py, PyAny>)>;

fn with_result(py: Python, Fitted { surrogate, result }: Fitted) -> WithResult {
    Ok((Surrogate(surrogate), to_python(py, &result)?))
}

#[pyfunction]
fn fit<'py>(py: Python<'py>, job: &Job) -> WithResult<'py> {
    let fitted = job.run(py, |study, options| {
        let fitted = simprove::fit_surrogate(study, None, options)?;
        simprove_report::save_report(&fitted.result, options.out.as_deref()).map(|()| fitted)
    });
    with_result(py, fitted?)
}

#[pyfunction]
fn fit_file(
    py: Python,
    path: PathBuf,
    inputs: Vec<String>,
    outputs: Vec<String>,
    seed: u64,
) -> WithResult {
    let fitted = interruptible(py, move |_| {
        let past = PastRuns { path: &path, inputs: &inputs, outputs: &outputs, seed };
        simprove::fit_past_runs(past, None, &Options::default())
    });
    with_result(py, fitted?)
}

#[pyfunction]
fn load(py: Python, path: PathBuf) -> WithResult {
    let fitted =
        interruptible(py, move |_| simprove::load_surrogate(&path, None, &Options::default()));
    with_result(py, fitted?)
}

#[pyfunction]
fn latin_hypercube(count: i64, dimensions: i64, seed: u64) -> PyResult<Array> {
    const MOST_NUMBERS: i64 = 1_000_000_000;
    if count < 0 || dimensions < 1 || count.saturating_mul(dimensions) > MOST_NUMBERS {
        return Err(ConfigError::new_err(format!(
            "cannot make {count} points in {dimensions} dimensions\n  fix: give positive counts \
             whose product is at most {MOST_NUMBERS}"
        )));
    }
    let shape = vec![count as usize, dimensions as usize];
    Ok(Array { values: surrogates::latin_hypercube(shape[0], shape[1], seed), shape })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Process>()?;
    module.add_class::<Output>()?;
    module.add_class::<Surrogate>()?;
    module.add_function(wrap_pyfunction!(fit, module)?)?;
    module.add_function(wrap_pyfunction!(fit_file, module)?)?;
    module.add_function(wrap_pyfunction!(load, module)?)?;
    module.add_function(wrap_pyfunction!(latin_hypercube, module)?)
}
