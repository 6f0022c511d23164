//! Times a Gaussian process on the data in a JSON file, and prints the times and its predictions.

use serde_json::{Value, json};
use simprove_benchmarks::best_seconds;
use simprove_surrogate::{Axis, Data, FitOptions, GaussianProcess};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("give the path of a data file")?;
    let file: Value = serde_json::from_slice(&std::fs::read(path)?)?;
    let numbers = |key: &str| serde_json::from_value::<Vec<f64>>(file[key].clone());
    let (points, values, queries) = (numbers("points")?, numbers("values")?, numbers("queries")?);
    let axes = Axis::spanning(&points, points.len() / values.len());
    let data = Data { axes: &axes, points: &points, values: &values, noise_variances: None };
    let options = FitOptions::default();
    let process = GaussianProcess::fit(data, &options)?;
    let result = json!({
        "fit": best_seconds(3, || GaussianProcess::fit(data, &options)),
        "predict": best_seconds(10, || process.predict(&queries)),
        "mean": process.predict_mean(&queries)?,
    });
    println!("{result}");
    Ok(())
}
