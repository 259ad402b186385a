//! Where the level of a noisy series changed, seen in hindsight.

use crate::scale::Scale;
use crate::statistics::{median, noise_at_lag};

const LEAST_POINTS: usize = 6;
const LEAST_CHANGE: f64 = 0.01;
const CHANGE_SIGMAS: f64 = 6.0;
/// Levels wander, so points this far apart show more of the noise than neighbours do.
const NOISE_LAG: usize = 3;
/// Keeps a series without any noise from being split at rounding errors.
const LEAST_NOISE: f64 = 1e-4;
/// A point is pulled to within `SPIKE_SIGMAS` of the median of itself and so many neighbours on each side.
const SPIKE_NEIGHBOURS: usize = 3;
const SPIKE_SIGMAS: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevelChange {
    /// The index of the first point at the new level.
    pub point: usize,
    pub before: f64,
    pub after: f64,
}

/// Splits the series generously where the means on either side differ most, then takes back the weakest cuts until
/// each one that is left stands out of the noise.
pub fn change_points(series: &[Option<f64>]) -> Vec<LevelChange> {
    let known = series.iter().enumerate().filter_map(|(place, value)| Some((place, (*value)?)));
    let (places, values): (Vec<usize>, Vec<f64>) = known.unzip();
    if values.len() < LEAST_POINTS {
        return Vec::new();
    }
    let scale = Scale::of(&values, true);
    let scores: Vec<f64> = values.iter().map(|value| scale.score(*value)).collect();
    let means = Means::new(&scores);
    let mut edges = means.split();
    means.prune(&mut edges);
    let change = |&[start, cut, end]: &[usize; 3]| LevelChange {
        point: places[cut],
        before: median(&values[start..cut]),
        after: median(&values[cut..end]),
    };
    edges.array_windows().map(change).collect()
}

/// The mean of any stretch of a series whose spikes have been pulled in.
struct Means {
    /// The sum of all scores before each place.
    sums: Vec<f64>,
    noise: f64,
}

impl Means {
    fn new(scores: &[f64]) -> Self {
        // In a short series, most pairs at the full lag would straddle a step.
        let lag = (scores.len() / 10).clamp(1, NOISE_LAG);
        let noise = noise_at_lag(scores, lag).max(LEAST_NOISE);
        let mut sums = vec![0.0];
        for (place, score) in scores.iter().enumerate() {
            // The window shrinks evenly towards the ends, so that a step in the last nights shows.
            let reach = SPIKE_NEIGHBOURS.min(place).min(scores.len() - 1 - place);
            let usual = median(&scores[place - reach..=place + reach]);
            sums.push(sums[place] + score.clamp(usual - SPIKE_SIGMAS * noise, usual + SPIKE_SIGMAS * noise));
        }
        Self { sums, noise }
    }

    /// The edges of the stretches, with both ends of the series.
    fn split(&self) -> Vec<usize> {
        let points = self.sums.len() - 1;
        let mut edges = vec![0, points];
        let mut stretches = vec![(0, points)];
        while let Some((start, end)) = stretches.pop() {
            // A short visit to another level shows only weakly until its first edge has been cut.
            let is_promising = |cut: &usize| self.contrast([start, *cut, end]) > CHANGE_SIGMAS / 2.0;
            if let Some(cut) = self.best_cut(start, end).filter(is_promising) {
                edges.push(cut);
                stretches.extend([(start, cut), (cut, end)]);
            }
        }
        edges.sort_unstable();
        edges
    }

    fn prune(&self, edges: &mut Vec<usize>) {
        while let Some(weakest) = self.weakest_false_cut(edges) {
            edges.remove(weakest);
            // Its neighbours were placed to suit it.
            for neighbour in (weakest - 1).max(1)..(weakest + 1).min(edges.len() - 1) {
                edges[neighbour] =
                    self.best_cut(edges[neighbour - 1], edges[neighbour + 1]).unwrap_or(edges[neighbour]);
            }
        }
    }

    /// Its index among the edges.
    fn weakest_false_cut(&self, edges: &[usize]) -> Option<usize> {
        let strength =
            |cut: &[usize; 3]| (self.contrast(*cut) / CHANGE_SIGMAS).min(self.difference(*cut) / LEAST_CHANGE);
        let false_cuts = (1..).zip(edges.array_windows().map(strength)).filter(|(_, strength)| *strength < 1.0);
        false_cuts.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }

    fn best_cut(&self, start: usize, end: usize) -> Option<usize> {
        let contrasts = (start + 1..end).map(|cut| (cut, self.contrast([start, cut, end])));
        contrasts.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(cut, _)| cut)
    }

    /// The difference of the means on either side of a cut, in its standard errors.
    fn contrast(&self, [start, cut, end]: [usize; 3]) -> f64 {
        let error = self.noise * (1.0 / (cut - start) as f64 + 1.0 / (end - cut) as f64).sqrt();
        self.difference([start, cut, end]) / error
    }

    fn difference(&self, [start, cut, end]: [usize; 3]) -> f64 {
        (self.mean(cut, end) - self.mean(start, cut)).abs()
    }

    fn mean(&self, start: usize, end: usize) -> f64 {
        (self.sums[end] - self.sums[start]) / (end - start) as f64
    }
}
