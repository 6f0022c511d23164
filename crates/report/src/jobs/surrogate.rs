//! The report of a surrogate: how far to trust it, and what it says matters.

use simprove::core::space::{Decision, Domain};
use simprove::core::text::{counted, with_decimals};
use simprove::surrogates::{Accuracy, Effect, Sensitivity};
use simprove::{SurrogateResult, Value};

use super::parts::{self, CHOSEN, ROWS, labelled};
use crate::figure::{Axis, BLUE, Mark, Point, RED, Series, Style, Surface, thin};
use crate::page::{Block, Cell, Table, Tile, Tone};
use crate::{Figure, Report, number};

/// The most inputs whose main effects are drawn.
const EFFECTS: usize = 8;

impl From<&SurrogateResult> for Report {
    fn from(result: &SurrogateResult) -> Self {
        let tally = &result.tally;
        let mut report = Self::new("Surrogate report", &tally.title, &result.notes);
        answer(&mut report, result);
        report.opening = vec![Block::Table(overview(result))];
        report.highlights = vec!["predicted", "inputs"];
        for (name, accuracy) in result.accuracy.iter().take(ROWS) {
            let output = Output { result, name, label: labelled(name, tally) };
            let Some(sensitivity) = result.sensitivity.get(name) else { continue };
            let pair = vec![output.predicted(accuracy), output.ranking(sensitivity)];
            let effects = Block::Figures(output.effects(sensitivity));
            let contour = output.contour(sensitivity).map(Block::from);
            report.section(name, [Block::Figures(pair), effects].into_iter().chain(contour));
        }
        report.section("Predictions", [Block::Table(predictions(result))]);
        let inputs = result.inputs.iter().map(|input| format!("{}: {input}", input.name));
        // Without phases the runs came from a file, which is no study.
        let command = if tally.runs_by_phase.is_empty() { "" } else { "surrogate" };
        report.close(command, tally, vec![("Inputs", inputs.collect::<Vec<_>>().join("; "))]);
        report
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn fit(accuracy: &Accuracy) -> Tone {
    if accuracy.r2 >= SurrogateResult::LEAST_R2 { Tone::Good } else { Tone::Unsure }
}

fn strongest<'a>(result: &'a SurrogateResult, output: &str) -> Option<&'a Effect> {
    result.sensitivity.get(output)?.inputs.first().filter(|effect| effect.total > 0.0)
}

fn answer(report: &mut Report, result: &SurrogateResult) {
    let Some((output, accuracy)) = result.accuracy.first() else { return };
    let all_fit = result.accuracy.values().all(|accuracy| fit(accuracy) == Tone::Good);
    report.tone = if all_fit { Tone::Good } else { Tone::Unsure };
    report.headline = match strongest(result, output) {
        None => format!("No input moves {output}."),
        Some(_) if fit(accuracy) != Tone::Good => {
            format!("{output} is predicted too poorly to rely on.")
        }
        Some(effect) => format!("What moves {output} most is {}.", effect.name),
    };
    let (runs, designs) =
        (counted(result.tally.runs, "run"), counted(result.designs.len(), "design"));
    report.answer = format!(
        "The surrogate learnt from {runs} of {designs}. It was checked by predicting each design from \
         the others, which for {output} gave a typical error of {}.",
        number::within(accuracy.rmse, accuracy.rmse)
    );
    let inside = format!("designs inside their {} interval", result.tally.confidence);
    report.tiles = vec![
        Tile::new(format!("R² of {output}"), with_decimals(accuracy.r2, 3), "1 is perfect")
            .tone(fit(accuracy)),
        Tile::new("Coverage", percent(accuracy.coverage), inside),
    ];
    report.tiles.extend(strongest(result, output).map(|effect| {
        Tile::new(
            format!("Share of {}", effect.name),
            percent(effect.total),
            "of the variance, alone or with others",
        )
    }));
}

fn overview(result: &SurrogateResult) -> Table {
    let mut table = Table::new(["Output", "R²", "Error", "Noise", "Coverage", "Strongest input"]);
    for (output, accuracy) in &result.accuracy {
        let strongest = strongest(result, output).map(|effect| effect.name.clone());
        table.row([
            Cell::from(labelled(output, &result.tally)),
            Cell(with_decimals(accuracy.r2, 3), fit(accuracy)),
            number::within(accuracy.rmse, accuracy.rmse).into(),
            number::within(accuracy.noise_std, accuracy.rmse).into(),
            percent(accuracy.coverage).into(),
            strongest.unwrap_or_default().into(),
        ]);
    }
    table
}

fn predictions(result: &SurrogateResult) -> Table {
    let names = result.inputs.iter().map(|input| input.name.clone());
    let interval = |output| format!("{output} ({} interval)", result.tally.confidence);
    let mut table =
        Table::new(names.chain(result.accuracy.keys().map(interval)).chain([String::new()]));
    for point in result.predictions.iter().take(200) {
        let forecasts = point.outputs.values().map(|f| number::between(f.mean, [f.low, f.high]));
        let texts = point.parameters.values().map(number::value).chain(forecasts);
        let outside = format!("outside the range of {}", point.outside.join(", "));
        let outside = (!point.outside.is_empty()).then_some(Cell(outside, Tone::Unsure));
        table.row(texts.map(Cell::from).chain(outside));
    }
    table.of(result.predictions.len())
}

struct Output<'a> {
    result: &'a SurrogateResult,
    name: &'a str,
    label: String,
}

impl Output<'_> {
    fn figure(&self, kind: &str, title: String, x: Axis, y: Axis) -> Figure {
        Figure::new(&format!("{kind}-{}", self.name), title, x, y)
    }

    fn input(&self, effect: &Effect) -> Option<&Decision> {
        self.result.inputs.iter().find(|input| input.name == effect.name)
    }

    /// An input's axis and its values on it, unless it is a choice.
    fn along(&self, effect: &Effect) -> Option<(Axis, Vec<f64>)> {
        let input = self.input(effect)?;
        let Domain::Range(range) = &input.domain else { return None };
        let values = effect.values.iter().map(Value::number).collect::<Option<_>>()?;
        Some((parts::range_axis(input, range), values))
    }

    fn predicted(&self, accuracy: &Accuracy) -> Figure {
        let all = accuracy.observed.iter().zip(&accuracy.predicted).zip(&self.result.designs);
        let most = 1200 / self.result.accuracy.len().max(3);
        let drawn = thin(all.collect(), most, |((seen, forecast), _)| [**seen, forecast.mean]);
        let points = drawn.iter().map(|&((&seen, forecast), design)| {
            let name = parts::design(design.iter().map(|(name, value)| (&**name, value)));
            let point = Point::at(seen, forecast.mean).y_within(forecast.low, forecast.high);
            (forecast.low <= seen && seen <= forecast.high, point.named(name))
        });
        let (inside, outside): (Vec<_>, Vec<_>) = points.partition(|point| point.0);
        let dots = |label, style: Style, points: Vec<(bool, Point)>| {
            Series::dots(label, style.faint().opacity(0.7), points.into_iter().map(|point| point.1))
        };
        let ends =
            [f64::min, f64::max].map(|end| accuracy.observed.iter().copied().fold(f64::NAN, end));
        let diagonal = Series::new(
            "perfect",
            Mark::Line,
            Style::rule("perfect"),
            ends.map(|end| Point::at(end, end)),
        );
        let [x, y] =
            ["observed", "predicted"].map(|word| Axis::linear(format!("{word} {}", self.label)));
        self.figure("predicted", "Predicted against observed".into(), x, y)
            .with([diagonal.guide()])
            .with([
                dots("within its interval", CHOSEN, inside),
                dots("outside", Style::of(RED).hollow(), outside),
            ])
            .caption(format!(
                "Each design from the others, with {} intervals.",
                self.result.tally.confidence
            ))
    }

    fn ranking(&self, sensitivity: &Sensitivity) -> Figure {
        let effects = &sensitivity.inputs[..sensitivity.inputs.len().min(ROWS)];
        let bars = |label, style, share: fn(&Effect) -> f64| {
            let bars = effects.iter().enumerate().map(|(row, e)| Point::at(share(e), row as f64));
            Series::new(label, Mark::Bars(0.6), style, bars)
        };
        let rows =
            Axis::rows(effects.iter().map(|effect| (effect.name.clone(), percent(effect.total))));
        self.figure(
            "inputs",
            format!("What moves {}", self.name),
            Axis::share("share of the variance"),
            rows,
        )
        .with([
            bars("alone or with others", Style::of(BLUE).opacity(0.35), |effect| effect.total),
            bars("alone", CHOSEN, |effect| effect.first_order),
        ])
        .caption("Sobol indices, when each input varies evenly over its range.")
    }

    fn effects(&self, sensitivity: &Sensitivity) -> Vec<Figure> {
        let effects = &sensitivity.inputs[..sensitivity.inputs.len().min(EFFECTS)];
        // One scale for all, or a weak input would look as strong as any.
        let means = || effects.iter().flat_map(|effect| &effect.main_effect).copied();
        let (low, high) = (means().fold(f64::NAN, f64::min), means().fold(f64::NAN, f64::max));
        let output = Axis::linear(&self.label);
        let output = if low < high { output.from(low).to(high) } else { output };
        let figure = |effect: &Effect| {
            let means = effect.main_effect.iter().copied();
            let (x, y, series) = match self.along(effect) {
                Some((x, values)) => {
                    let points = values.into_iter().zip(means).map(|(x, y)| Point::at(x, y));
                    (x, output.clone(), Series::new("", Mark::Line, CHOSEN, points))
                }
                None => {
                    let rows = effect.values.iter().zip(means.clone()).take(ROWS);
                    let rows =
                        rows.map(|(value, mean)| (number::value(value), number::plain(mean)));
                    let points =
                        means.take(ROWS).enumerate().map(|(row, x)| Point::at(x, row as f64));
                    (output.clone(), Axis::rows(rows), Series::dots("", CHOSEN, points))
                }
            };
            let (kind, title) =
                (format!("effect-{}", effect.name), format!("The effect of {}", effect.name));
            self.figure(&kind, title, x, y)
                .with([series])
                .caption("Averaged over the other inputs.")
        };
        effects.iter().map(figure).collect()
    }

    fn contour(&self, sensitivity: &Sensitivity) -> Option<Figure> {
        let contour = sensitivity.contour.as_ref()?;
        let effect = |name: &String| sensitivity.inputs.iter().find(|effect| effect.name == *name);
        let (across, up) = (effect(&contour.x)?, effect(&contour.y)?);
        let title = format!("{} by {} and {}", self.name, contour.x, contour.y);
        let at = |column: usize, row: usize| {
            contour
                .means
                .get(row)
                .and_then(|means| means.get(column))
                .map_or(f64::NAN, |mean| *mean)
        };
        // A choice has no order, so each of its values gets a series instead of a contour.
        let by_choice = |choice: &Effect, mark: Mark, points: &dyn Fn(usize) -> Vec<Point>| {
            let series = |(i, value)| {
                let label = format!("{} = {}", choice.name, number::value(value));
                Series::new(label, mark.clone(), Style::nth(i), points(i))
            };
            choice.values.iter().enumerate().take(12).map(series).collect::<Vec<_>>()
        };
        let output = Axis::linear(&self.label);
        let (x, y, series) = match (self.along(across), self.along(up)) {
            (Some((x_axis, x)), Some((y_axis, y))) => {
                let surface =
                    Surface { label: self.label.clone(), x, y, heights: contour.means.clone() };
                (x_axis, y_axis, vec![Series::new("", Mark::Surface(surface), CHOSEN, [])])
            }
            (Some((axis, x)), None) => {
                let line =
                    |row| x.iter().enumerate().map(|(i, &x)| Point::at(x, at(i, row))).collect();
                (axis, output, by_choice(up, Mark::Line, &line))
            }
            (None, Some((axis, y))) => {
                let line = |column| {
                    y.iter().enumerate().map(|(i, &y)| Point::at(y, at(column, i))).collect()
                };
                (axis, output, by_choice(across, Mark::Line, &line))
            }
            (None, None) => {
                let count = up.values.len().min(ROWS);
                let dots =
                    |column| (0..count).map(|row| Point::at(at(column, row), row as f64)).collect();
                let rows =
                    up.values[..count].iter().map(|value| (number::value(value), String::new()));
                (output, Axis::rows(rows), by_choice(across, Mark::Dots, &dots))
            }
        };
        let caption = "The two strongest inputs together, averaged over any others.";
        Some(self.figure("contour", title, x, y).with(series).caption(caption))
    }
}
