//! Where the level of a noisy series changed, seen in hindsight.

use poplake_results::ChangePoint;

use super::statistics::{median, noise_between_neighbours};

const LEAST_POINTS: usize = 6;
const LEAST_CHANGE: f64 = 0.03;
const CHANGE_SIGMAS: f64 = 4.5;
/// Keeps a series without any noise from being split at rounding errors.
const LEAST_CONTRAST: f64 = 1e-3;

/// Splits the series again and again where the means on either side differ most, while that stands out of the noise.
pub fn change_points(series: &[Option<f64>]) -> Vec<ChangePoint> {
    let (places, logs): (Vec<usize>, Vec<f64>) = series
        .iter()
        .enumerate()
        .filter_map(|(place, value)| Some((place, value.filter(|value| *value > 0.0)?.ln())))
        .unzip();
    if logs.len() < LEAST_POINTS {
        return Vec::new();
    }
    let threshold = (CHANGE_SIGMAS * noise_between_neighbours(&logs)).max(LEAST_CONTRAST);
    // A median of three keeps a lone outlier from passing for two changes.
    let smoothed = (0..logs.len()).map(|index| {
        if index == 0 || index + 1 == logs.len() { logs[index] } else { median(&logs[index - 1..=index + 1]) }
    });
    let sums: Vec<f64> = std::iter::once(0.0)
        .chain(smoothed.scan(0.0, |sum, value| {
            *sum += value;
            Some(*sum)
        }))
        .collect();
    let mut cuts = vec![0, logs.len()];
    let mut segments = vec![(0, logs.len())];
    while let Some((start, end)) = segments.pop() {
        let contrast = |cut: usize| {
            let (before, after) = ((cut - start) as f64, (end - cut) as f64);
            ((sums[end] - sums[cut]) / after - (sums[cut] - sums[start]) / before).abs()
                / (1.0 / before + 1.0 / after).sqrt()
        };
        let best = (start + 1..end).max_by(|a, b| contrast(*a).total_cmp(&contrast(*b)));
        if let Some(cut) = best.filter(|cut| contrast(*cut) > threshold) {
            cuts.push(cut);
            segments.extend([(start, cut), (cut, end)]);
        }
    }
    cuts.sort_unstable();
    let change = |cuts: &[usize]| {
        let (before, after) = (median(&logs[cuts[0]..cuts[1]]).exp(), median(&logs[cuts[1]..cuts[2]]).exp());
        ChangePoint { point: places[cuts[1]], before, after, change: after / before - 1.0 }
    };
    cuts.windows(3).map(change).filter(|change| change.change.abs() >= LEAST_CHANGE).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_step_is_a_change_point_and_an_outlier_is_not() {
        let level = |run| match run {
            8 => 2.0,
            25.. => 1.2,
            _ => 1.0,
        };
        let series: Vec<_> = (0..40).map(|run| Some(level(run) + 0.005 * f64::from(run % 3))).collect();
        assert_eq!(super::change_points(&series).iter().map(|change| change.point).collect::<Vec<_>>(), [25]);
    }
}
