//! Estimates of level and noise that an outlier cannot ruin.

/// Turns a median absolute deviation into the standard deviation of normal noise.
const MAD_TO_SIGMA: f64 = 1.4826;
const OUTLIER_SIGMAS: f64 = 4.0;

/// The median; 0 of no values.
pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    match sorted.len() {
        0 => 0.0,
        count => (sorted[(count - 1) / 2] + sorted[count / 2]) / 2.0,
    }
}

/// The mean, with each value pulled to within `bound` of the median.
pub fn bounded_mean(values: &[f64], bound: f64) -> f64 {
    let middle = median(values);
    let total: f64 = values.iter().map(|value| (value - middle).clamp(-bound, bound)).sum();
    middle + total / values.len().max(1) as f64
}

/// Deviations beyond this are outliers.
pub fn outlier_bound(deviations: &[f64]) -> f64 {
    let sizes: Vec<f64> = deviations.iter().map(|deviation| deviation.abs()).collect();
    OUTLIER_SIGMAS * MAD_TO_SIGMA * median(&sizes)
}

/// The mean, with outliers pulled in: as robust as a median and nearly as precise as a mean.
pub fn centre(values: &[f64]) -> f64 {
    let middle = median(values);
    let deviations: Vec<f64> = values.iter().map(|value| value - middle).collect();
    bounded_mean(values, outlier_bound(&deviations))
}

/// The standard deviation, with each deviation pulled into `least..=most`.
pub fn bounded_spread(deviations: &[f64], least: f64, most: f64) -> f64 {
    let squares: f64 = deviations.iter().map(|deviation| deviation.clamp(least, most).powi(2)).sum();
    (squares / deviations.len().saturating_sub(1).max(1) as f64).sqrt()
}

/// Values `lag` apart differ by noise alone, however far the series has stepped or crept.
pub fn noise_at_lag(values: &[f64], lag: usize) -> f64 {
    let pairs = values.iter().zip(values.iter().skip(lag));
    let differences: Vec<f64> = pairs.map(|(earlier, later)| (later - earlier) / std::f64::consts::SQRT_2).collect();
    let bound = outlier_bound(&differences);
    bounded_spread(&differences, -bound, bound)
}

/// Widens a normal quantile to Student's, for noise estimated from few points.
pub fn student(sigmas: f64, points: usize) -> f64 {
    let freedom = points.max(2) as f64 - 1.0;
    let first_order = (sigmas.powi(3) + sigmas) / 4.0;
    let second_order = (5.0 * sigmas.powi(5) + 16.0 * sigmas.powi(3) + 3.0 * sigmas) / 96.0;
    sigmas + first_order / freedom + second_order / freedom.powi(2)
}
