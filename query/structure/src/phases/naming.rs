//! Names phases after their place in the code, so that they keep their names from run to run.

use poplake_results::structure::{Phase, Site};

/// Gives each phase the shortest of its names that no other place has. Phases that share a place are numbered by the
/// size of their bursts.
pub fn name_all(phases: &mut [Phase]) {
    let stems: Vec<String> = phases.iter().map(|phase| stem(phase, phases)).collect();
    let burst_ns = |phase: &Phase| phase.work.time_ns / phase.bursts.max(1);
    let mut names = Vec::new();
    for (phase, stem) in phases.iter().zip(&stems) {
        let namesakes =
            phases.iter().zip(&stems).filter(|(other, its_stem)| *its_stem == stem && is_rival(other, phase));
        let larger = namesakes.filter(|(other, _)| burst_ns(other) > burst_ns(phase)).count();
        let numbered = |number| if number == 1 { stem.clone() } else { format!("{stem} #{number}") };
        let free = (larger + 1..).map(numbered).find(|name| !names.contains(name));
        names.extend(free);
    }
    for (phase, name) in phases.iter_mut().zip(names) {
        phase.track.clone_from(&name);
        phase.name = name;
    }
}

fn stem(phase: &Phase, all: &[Phase]) -> String {
    let place = |phase: &Phase| (phase.site.function.clone(), phase.site.lines.clone(), phase.site.region.clone());
    let elsewhere = all.iter().filter(|other| place(other) != place(phase) && is_rival(other, phase));
    let taken: Vec<String> = elsewhere.flat_map(|other| names_of(&other.site)).collect();
    names_of(&phase.site).into_iter().find(|name| !taken.contains(name)).unwrap_or_else(|| phase.site.to_string())
}

/// A far smaller phase must not cost a large one its short name, or the name would come and go with it.
fn is_rival(other: &Phase, phase: &Phase) -> bool {
    10 * other.work.time_ns >= phase.work.time_ns
}

/// From the shortest to the whole site. The outermost line says most, since the inner ones lie in shared routines.
fn names_of(site: &Site) -> Vec<String> {
    let outer_lines = (0..site.lines.len()).rev().map(|first| site.lines[first..].join(" < "));
    let short: Vec<String> = match &site.function {
        Some(function) => vec![function.clone()],
        None => outer_lines.collect(),
    };
    short.into_iter().chain([site.to_string()]).collect()
}

/// The phase of this name or site, or else the longest that has this among its source lines.
pub fn named<'a>(phases: &'a [Phase], name: &str) -> Option<&'a Phase> {
    let find = |is_it: &dyn Fn(&Phase) -> bool| phases.iter().find(|phase| is_it(phase));
    find(&|phase| phase.name == name)
        .or_else(|| find(&|phase| names_of(&phase.site).iter().any(|own| own == name)))
        .or_else(|| find(&|phase| phase.site.lines.iter().any(|line| line == name)))
}
