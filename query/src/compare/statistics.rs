//! Estimates of level and noise that an outlier cannot ruin.

pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    match sorted.len() {
        0 => 0.0,
        count => (sorted[(count - 1) / 2] + sorted[count / 2]) / 2.0,
    }
}

/// Deviations beyond four robust standard deviations are outliers, and count as that much.
fn outlier_bound(deviations: &[f64]) -> f64 {
    4.0 * 1.4826 * median(&deviations.iter().map(|deviation| deviation.abs()).collect::<Vec<_>>())
}

/// The mean, with outliers pulled in: as robust as a median and nearly as precise as a mean.
pub fn centre(values: &[f64]) -> f64 {
    let middle = median(values);
    let deviations: Vec<f64> = values.iter().map(|value| value - middle).collect();
    let bound = outlier_bound(&deviations);
    middle + deviations.iter().map(|deviation| deviation.clamp(-bound, bound)).sum::<f64>() / values.len().max(1) as f64
}

/// The standard deviation, with outliers pulled in.
pub fn spread(deviations: &[f64], freedom: usize) -> f64 {
    let bound = outlier_bound(deviations);
    (deviations.iter().map(|deviation| deviation.abs().min(bound).powi(2)).sum::<f64>() / freedom.max(1) as f64).sqrt()
}

/// Neighbours differ by noise alone, however far the series has stepped or crept.
pub fn noise_between_neighbours(values: &[f64]) -> f64 {
    let differences: Vec<f64> = values.windows(2).map(|pair| (pair[1] - pair[0]) / std::f64::consts::SQRT_2).collect();
    spread(&differences, differences.len())
}
