use crate::{Call, Rule, Scale, Tracker, change_points};

const HISTORIES: usize = 300;

fn calls_under(rule: Rule, values: &[f64]) -> Vec<Call> {
    let mut tracker = Tracker::new(rule);
    values.iter().map(|value| tracker.add(&[value.ln()]).call).collect()
}

fn calls(values: &[f64]) -> Vec<Call> {
    calls_under(Rule::default(), values)
}

/// Twenty nights around 100, with about 2 % of noise.
fn calm() -> Vec<f64> {
    [100.0, 102.0, 98.0, 101.0, 97.0, 103.0, 99.0, 100.0, 102.0, 98.0].repeat(2)
}

/// The calls on nights that follow the calm ones.
fn after_calm(values: &[f64]) -> Vec<Call> {
    calls(&[&calm(), values].concat()).split_off(calm().len())
}

fn calm_tracker() -> Tracker {
    let mut tracker = Tracker::new(Rule::default());
    for value in calm() {
        tracker.add(&[value.ln()]);
    }
    tracker
}

/// The share of seeded histories with normal noise for which `holds` is true of the calls.
fn rate(noise: f64, levels: &[f64], holds: impl Fn(&[Call]) -> bool) -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    let mut normal = || (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos();
    let mut held = 0;
    for _ in 0..HISTORIES {
        let values: Vec<f64> = levels.iter().map(|level| level * (1.0 + noise * normal())).collect();
        held += usize::from(holds(&calls(&values)));
    }
    held as f64 / HISTORIES as f64
}

fn is_red(call: &Call) -> bool {
    matches!(call, Call::Step(_) | Call::Drift(_))
}

#[test]
fn a_clear_step_is_red_on_its_first_night() {
    for (nights, least) in [(8, 0.85), (30, 0.95)] {
        let levels = [vec![1.0; nights], vec![1.12]].concat();
        let caught = rate(0.015, &levels, |calls| calls[nights] == Call::Step(nights));
        assert!(caught >= least, "{caught} after {nights} nights");
    }
}

#[test]
fn normal_noise_is_hardly_ever_red() {
    for noise in [0.02, 0.05] {
        let ever_red = rate(noise, &[1.0; 30], |calls| calls.iter().any(is_red));
        assert!(ever_red <= 0.03, "{ever_red} at {noise}");
    }
}

#[test]
fn a_slow_drift_is_caught() {
    let levels: Vec<f64> = (0..40).map(|night| 1.0 + 0.005 * f64::from(night)).collect();
    let caught = rate(0.02, &levels, |calls| calls.iter().any(is_red));
    assert!(caught >= 0.98, "{caught}");
}

#[test]
fn a_lasting_step_stays_red_as_one_finding() {
    let levels = [[1.0; 15], [1.15; 15]].concat();
    let held = rate(0.02, &levels, |calls| calls[29] == Call::Step(15));
    assert!(held > 0.95, "{held}");
}

#[test]
fn a_borderline_night_is_suspect_until_the_next_confirms_or_clears_it() {
    assert_eq!(after_calm(&[107.0, 107.5]), [Call::Suspect, Call::Step(20)]);
    assert_eq!(after_calm(&[107.0, 100.0]), [Call::Suspect, Call::Normal]);
}

#[test]
fn a_repeat_confirms_or_clears_a_suspect_night() {
    assert_eq!(calm_tracker().add(&[107.0, 107.5].map(f64::ln)).call, Call::Step(20));
    assert_eq!(calm_tracker().add(&[107.0, 100.0].map(f64::ln)).call, Call::Normal);
}

#[test]
fn a_history_with_spikes_needs_a_second_night() {
    let calls = after_calm(&[112.0, 100.0, 99.0, 101.0, 113.0, 100.0, 115.0, 116.0]);
    assert_eq!(calls[4], Call::Suspect);
    assert_eq!(calls[6..], [Call::Suspect, Call::Step(26)]);
}

#[test]
fn a_fixed_margin_needs_no_confirmation_and_never_narrows() {
    let values = [calm(), vec![107.0; 6]].concat();
    let fixed = |sigmas| Rule { sigmas: Some(sigmas), ..Rule::default() };
    assert_eq!(calls_under(fixed(2.5), &values)[20], Call::Step(20));
    assert_eq!(calls_under(fixed(10.0), &values)[20..], [Call::Normal; 6]);
}

#[test]
fn a_fix_clears_a_regression_and_the_next_is_a_new_one() {
    let calls = after_calm(&[130.0, 131.0, 129.0, 130.0, 100.0, 130.0]);
    assert_eq!(calls[3..], [Call::Step(20), Call::Normal, Call::Step(25)]);
}

#[test]
fn half_a_fix_is_still_red() {
    assert_eq!(after_calm(&[150.0, 151.0, 149.0, 115.0])[3], Call::Step(20));
}

#[test]
fn three_lucky_nights_are_no_baseline_but_a_lasting_gain_is() {
    let after_luck = after_calm(&[&[80.0; 3][..], &calm()].concat());
    assert_eq!(after_luck[..3], [Call::Better; 3]);
    assert_eq!(after_luck[3..], [Call::Normal; 20]);
    assert_eq!(after_calm(&[&[80.0; 8][..], &[100.0]].concat())[8], Call::Step(28));
}

#[test]
fn a_branch_answers_for_its_own_nights_only() {
    let nights = |values: &[f64]| values.iter().map(|value| vec![value.ln()]).collect::<Vec<_>>();
    assert_eq!(calm_tracker().judge_branch(&nights(&[107.0])).call, Call::Suspect);
    assert_eq!(calm_tracker().judge_branch(&nights(&[100.0, 107.0, 107.5])).call, Call::Step(21));
    assert_eq!(calm_tracker().judge_branch(&nights(&[150.0, 100.0])).call, Call::Normal);
    let mut slow_base = calm_tracker();
    slow_base.add(&[130.0_f64.ln()]);
    assert_eq!(slow_base.judge_branch(&nights(&[130.0])).call, Call::Normal);
}

#[test]
fn a_baseline_of_zero_has_no_fractions() {
    let values = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 40.0];
    let scale = Scale::of(&values, true);
    let mut tracker = Tracker::new(Rule::default());
    let judgements = values.map(|value| tracker.add(&[scale.score(value)]));
    assert_eq!([judgements[5].call, judgements[6].call], [Call::Normal, Call::Step(6)]);
    assert_eq!(scale.value(judgements[6].baseline), 0.0);
    assert_eq!(scale.fraction(judgements[6].margin, 0.0), None);
}

#[test]
fn a_step_is_a_change_point_and_an_outlier_is_not() {
    let level = |night| match night {
        8 => 2.0,
        25..33 => 1.025,
        _ => 1.0,
    };
    let series: Vec<_> = (0..60).map(|night| Some(level(night) + 0.002 * f64::from(night % 4))).collect();
    assert_eq!(change_points(&series).iter().map(|change| change.point).collect::<Vec<_>>(), [25, 33]);
}
