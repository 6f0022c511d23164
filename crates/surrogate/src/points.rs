//! Points to predict at. Unlike a design, one may lie between the steps of a range or beyond it.

use std::path::Path;

use simprove_core::space::{Decision, Domain};
use simprove_core::table::Reader;
use simprove_core::{Error, Parameters, Place, Result, Value};

/// The most rows of a file of points.
const MAX_ROWS: usize = 1_000_000;

/// The coordinates of a point. Parameters that are not inputs are passed over.
pub fn point_of(inputs: &[Decision], parameters: &Parameters) -> Result<Vec<f64>> {
    let find = |input: &Decision| {
        let missing = || Error::input(format!("`{}` has no value", input.name)).fix("add one");
        coordinate(input, parameters.get(&input.name).ok_or_else(missing)?)
    };
    inputs.iter().map(find).collect()
}

/// The points of a CSV file with a column for each input, one after another.
pub fn read_points(path: &Path, inputs: &[Decision]) -> Result<Vec<f64>> {
    let names: Vec<&str> = inputs.iter().map(|input| &*input.name).collect();
    let mut reader = Reader::open(path, &names)?;
    let columns: Vec<usize> =
        names.iter().map(|name| reader.header().column(name)).collect::<Result<_>>()?;
    let mut points = Vec::new();
    while let Some(row) = reader.next_row()? {
        if points.len() == MAX_ROWS * inputs.len() {
            let cause = format!("there are more than {MAX_ROWS} points to predict");
            return Err(row.place().error(cause).fix("split the file"));
        }
        for (input, &column) in inputs.iter().zip(&columns) {
            let value = match input.domain {
                Domain::Range(_) => row.number(column)?.into(),
                Domain::Choices { .. } => row.value(column)?,
            };
            points.push(coordinate(input, &value).map_err(|error| error.at(&row.place()))?);
        }
    }
    if points.is_empty() {
        return Err(Place::file(path)
            .error("there is no point to predict")
            .fix("add a row for each"));
    }
    Ok(points)
}

fn coordinate(input: &Decision, value: &Value) -> Result<f64> {
    let Domain::Range(range) = &input.domain else {
        return input.coordinate(value).map_err(|_| {
            Error::input(format!("`{}` was never `{value}` in the runs", input.name))
                .fix(format!("use {input}"))
        });
    };
    let wanted = if range.log { "a positive number" } else { "a number" };
    value.number().filter(|&x| x.is_finite() && (x > 0.0 || !range.log)).ok_or_else(|| {
        Error::input(format!("`{}` cannot be `{value}`", input.name))
            .fix(format!("give it {wanted}"))
    })
}
