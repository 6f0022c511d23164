use simprove_core::random::Stream;
use simprove_surrogate::{
    Axis, Data, FitOptions, GaussianProcess, Hyperparameters, Kernel, LengthPrior, MAX_POINTS,
    latin_hypercube,
};

const KERNELS: [Kernel; 2] = [Kernel::SquaredExponential, Kernel::Matern52];
const AXES: [Axis; 3] = [Axis::Range(0.0, 10.0), Axis::Range(-1.0, 1.0), Axis::Category];

fn mixed_points(count: usize, seed: u64) -> Vec<f64> {
    let place = |x: &[f64]| [10.0 * x[0], 2.0 * x[1] - 1.0, (3.0 * x[2]).floor()];
    latin_hypercube(count, 3, seed).chunks(3).flat_map(place).collect()
}

/// The textbook formulas, solved by Gaussian elimination.
#[derive(Clone)]
struct Direct {
    kernel: Kernel,
    scales: Hyperparameters,
    points: Vec<f64>,
    values: Vec<f64>,
    noise: Vec<f64>,
    prior_mean: f64,
}

impl Direct {
    fn new(kernel: Kernel, count: usize) -> Self {
        let points = mixed_points(count, 1);
        let values: Vec<f64> = points.chunks(3).map(|x| 50.0 + x[0].sin() * x[1] + x[2]).collect();
        Self {
            kernel,
            scales: Hyperparameters {
                length_scales: vec![2.0, 0.7, 1.5],
                signal_std: 1.3,
                noise_std: 0.1,
            },
            noise: points.chunks(3).map(|x| 0.01 * x[0]).collect(),
            prior_mean: values.iter().sum::<f64>() / count as f64,
            points,
            values,
        }
    }

    fn process(&self) -> GaussianProcess {
        let data = Data {
            axes: &AXES,
            points: &self.points,
            values: &self.values,
            noise_variances: Some(&self.noise),
        };
        GaussianProcess::condition(data, self.kernel, &self.scales).unwrap()
    }

    fn covariance(&self, a: &[f64], b: &[f64]) -> f64 {
        let apart = [a[0] - b[0], a[1] - b[1], f64::from(a[2] != b[2])];
        let square: f64 =
            apart.iter().zip(&self.scales.length_scales).map(|(d, l)| (d / l).powi(2)).sum();
        let root = (5.0 * square).sqrt();
        self.scales.signal_std.powi(2)
            * match self.kernel {
                Kernel::SquaredExponential => (-square / 2.0).exp(),
                Kernel::Matern52 => (1.0 + root + root * root / 3.0) * (-root).exp(),
            }
    }

    /// K⁻¹b and ln |K|.
    fn solve(&self, b: &[f64]) -> (Vec<f64>, f64) {
        let row = |(index, a): (usize, &[f64])| {
            let mut row: Vec<f64> = self.points.chunks(3).map(|b| self.covariance(a, b)).collect();
            row[index] += self.scales.noise_std.powi(2) + self.noise[index];
            row.push(b[index]);
            row
        };
        let mut rows: Vec<Vec<f64>> = self.points.chunks(3).enumerate().map(row).collect();
        for index in 0..b.len() {
            let pivot = rows[index].clone();
            for (_, row) in rows.iter_mut().enumerate().filter(|(other, _)| *other != index) {
                let factor = row[index] / pivot[index];
                row.iter_mut().zip(&pivot).for_each(|(entry, above)| *entry -= factor * above);
            }
        }
        let solution = rows.iter().enumerate().map(|(index, row)| row[b.len()] / row[index]);
        (solution.collect(), rows.iter().enumerate().map(|(index, row)| row[index].ln()).sum())
    }

    fn predict(&self, point: &[f64]) -> (f64, f64) {
        let k: Vec<f64> =
            self.points.chunks(3).map(|other| self.covariance(point, other)).collect();
        let (weights, _) = self.solve(&k);
        let shift: f64 =
            weights.iter().zip(&self.values).map(|(w, y)| w * (y - self.prior_mean)).sum();
        let explained: f64 = weights.iter().zip(&k).map(|(w, k)| w * k).sum();
        (self.prior_mean + shift, (self.covariance(point, point) - explained).sqrt())
    }

    fn assert_predicts_as(&self, process: &GaussianProcess) {
        let points = mixed_points(210, 2);
        let prediction = process.predict(&points).unwrap();
        assert_eq!(prediction.mean, process.predict_mean(&points).unwrap());
        for (index, point) in points.chunks(3).enumerate().step_by(19) {
            let (mean, std) = self.predict(point);
            assert_close(prediction.mean[index], mean);
            assert_close(prediction.std[index], std);
        }
    }
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
}

fn fit(points: &[f64], values: &[f64], options: &FitOptions) -> GaussianProcess {
    let axes = Axis::spanning(points, points.len() / values.len());
    GaussianProcess::fit(Data { axes: &axes, points, values, noise_variances: None }, options)
        .unwrap()
}

#[test]
fn predictions_and_likelihood_match_a_direct_computation() {
    for kernel in KERNELS {
        for count in [1, 2, 7, 8, 9, 33, 70, 141] {
            let direct = Direct::new(kernel, count);
            direct.assert_predicts_as(&direct.process());
            let centred: Vec<f64> = direct.values.iter().map(|y| y - direct.prior_mean).collect();
            let (alpha, log_determinant) = direct.solve(&centred);
            let misfit: f64 = alpha.iter().zip(&centred).map(|(a, y)| a * y).sum();
            let expected =
                -0.5 * (misfit + log_determinant + count as f64 * std::f64::consts::TAU.ln());
            assert_close(direct.process().log_likelihood(), expected);
        }
    }
}

#[test]
fn leave_one_out_matches_leaving_each_point_out() {
    for kernel in KERNELS {
        let all = Direct::new(kernel, 21);
        let process = all.process();
        let (mut errors, mut total) = (0.0, 0.0);
        for index in 0..21 {
            let mut rest = all.clone();
            let point: Vec<f64> = rest.points.drain(3 * index..3 * index + 3).collect();
            let (value, noise) = (rest.values.remove(index), rest.noise.remove(index));
            let (mean, std) = rest.predict(&point);
            assert_close(process.loo_residuals()[index], value - mean);
            assert_close(process.loo_stds()[index], (std * std + noise + 0.01).sqrt());
            errors += (value - mean).powi(2);
            total += (value - all.prior_mean).powi(2);
        }
        assert_close(process.loo_r2(), 1.0 - errors / total);
    }
}

#[test]
fn appending_points_matches_conditioning_on_them() {
    let mut direct = Direct::new(Kernel::Matern52, 14);
    let mut process = direct.process();
    for (index, point) in mixed_points(4, 9).chunks(3).enumerate() {
        let value = (index % 2 == 0).then_some(51.0);
        process.append(point, value, 0.2).unwrap();
        direct.values.push(value.unwrap_or(direct.predict(point).0));
        direct.points.extend(point);
        direct.noise.push(0.2);
        direct.assert_predicts_as(&process);
    }
}

fn noisy_wave(count: usize, seed: u64) -> (Vec<f64>, Vec<f64>) {
    let points = latin_hypercube(count, 2, seed);
    let mut stream = Stream::new(seed, "noise");
    let values = points.chunks(2).map(|x| (7.0 * x[0]).sin() + 0.2 * stream.normal()).collect();
    (points, values)
}

#[test]
fn a_fit_recovers_the_noise_and_ignores_an_idle_input() {
    for (kernel, count) in KERNELS.into_iter().zip([400, 150]) {
        let (points, values) = noisy_wave(count, 5);
        let process = fit(&points, &values, &FitOptions { kernel, ..FitOptions::default() });
        let Hyperparameters { length_scales, noise_std, .. } = process.hyperparameters();
        assert!((noise_std - 0.2).abs() < 0.03, "{noise_std}");
        assert!(length_scales[1] > 10.0 * length_scales[0], "{length_scales:?}");
    }
}

#[test]
fn a_quickly_varying_response_is_not_taken_for_noise() {
    let points = latin_hypercube(900, 2, 1);
    let values: Vec<f64> =
        points.chunks(2).map(|x| (40.0 * x[0]).sin() * (40.0 * x[1]).sin()).collect();
    assert!(fit(&points, &values, &FitOptions::default()).loo_r2() > 0.99);
}

#[test]
fn a_warm_start_needs_few_steps_and_a_prior_holds_the_length_scales() {
    let (points, values) = noisy_wave(60, 2);
    let earlier = fit(&points[..110], &values[..55], &FitOptions::default());
    let warm_start = Some(earlier.hyperparameters().clone());
    let warm = FitOptions { warm_start, restarts: 1, max_iterations: 2, ..FitOptions::default() };
    let full = fit(&points, &values, &FitOptions::default());
    assert!(fit(&points, &values, &warm).log_likelihood() > full.log_likelihood() - 1.0);
    let cold = FitOptions { warm_start: None, ..warm };
    assert!(fit(&points, &values, &cold).log_likelihood() < full.log_likelihood() - 1.0);

    let length_prior = Some(LengthPrior { median: 0.4, log_std: 0.01 });
    let held = fit(&points, &values, &FitOptions { length_prior, ..FitOptions::default() });
    assert!(held.hyperparameters().length_scales.iter().all(|length| (length - 0.4).abs() < 0.02));
}

#[test]
fn without_noise_the_mean_passes_through_the_values() {
    let (points, values) = noisy_wave(25, 3);
    let process = fit(&points, &values, &FitOptions { noise: false, ..FitOptions::default() });
    assert_eq!(process.hyperparameters().noise_std, 0.0);
    let means = process.predict_mean(&points).unwrap();
    assert!(means.iter().zip(&values).all(|(mean, value)| (mean - value).abs() < 1e-4));
}

#[test]
fn repeated_points_constants_and_extreme_scales_give_a_finite_fit() {
    let cases: [(&[f64], &[f64]); 6] = [
        (&[0.5, 0.5, 0.5 + 1e-12], &[1.0, 2.0, 4.0]),
        (&[0.1, 0.5, 0.9], &[0.1, 0.1, 0.1]),
        (&[0.1, 7.0, 0.5, 7.0, 0.9, 7.0], &[1.0, 2.0, 4.0]),
        (&[0.1, 0.5, 0.9], &[1e200, 2e200, 4e200]),
        (&[1e-200, 5e-200, 9e-200], &[1e-200, 2e-200, 4e-200]),
        (&[0.3], &[2.0]),
    ];
    for (points, values) in cases {
        for (kernel, noise) in
            KERNELS.into_iter().flat_map(|kernel| [(kernel, true), (kernel, false)])
        {
            let process =
                fit(points, values, &FitOptions { kernel, noise, ..FitOptions::default() });
            let prediction =
                process.predict(&[points, &vec![0.7; process.dimensions()]].concat()).unwrap();
            let numbers = [
                prediction.mean.clone(),
                prediction.std,
                process.loo_residuals(),
                vec![process.loo_r2()],
            ];
            assert!(numbers.concat().iter().all(|x| x.is_finite()), "{points:?}: {numbers:?}");
            assert!(
                (0.9 * values[0]..1.1 * values[values.len() - 1]).contains(&prediction.mean[0])
            );
        }
    }
}

#[test]
fn wrong_shapes_and_sizes_are_refused() {
    let (points, values) = noisy_wave(10, 1);
    let process = fit(&points, &values, &FitOptions::default());
    assert!(process.predict(&[0.5]).unwrap_err().cause().contains("needs 2 inputs"));
    assert!(process.predict(&[0.5, f64::NAN]).unwrap_err().cause().contains("input 2 of point 1"));

    let refusal = |points: &[f64], values: &[f64]| {
        let data = Data { axes: &[Axis::UNIT], points, values, noise_variances: None };
        GaussianProcess::fit(data, &FitOptions::default()).unwrap_err().to_string()
    };
    assert!(refusal(&[0.1, 0.2], &[1.0]).contains("2 points but 1 values"));
    assert!(refusal(&[0.1, 0.2], &[1.0, f64::NAN]).contains("point 2"));
    let many = vec![0.5; MAX_POINTS + 1];
    assert!(refusal(&many, &many).contains("at most 5000"));
}
