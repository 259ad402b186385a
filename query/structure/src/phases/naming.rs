//! Names phases after their place in the code, so that they keep their names from run to run.

use poplake_results::structure::{Phase, Site};

/// Gives each phase the shortest of its names that no other has. The rest are numbered by the size of their bursts.
pub fn name_all(phases: &mut [Phase]) {
    let options: Vec<Vec<String>> = phases.iter().map(|phase| names_of(&phase.site)).collect();
    let burst_ns = |phase: &Phase| phase.work.time_ns / phase.bursts.max(1);
    let mut names = Vec::new();
    for (index, (phase, own)) in phases.iter().zip(&options).enumerate() {
        // A far smaller phase must not cost a large one its short name, or the name would come and go with it.
        let rivals = |name: &String| {
            let is_rival = |other: &usize| *other != index && 10 * phases[*other].work.time_ns >= phase.work.time_ns;
            (0..phases.len()).filter(is_rival).filter(|other| options[*other].contains(name)).collect::<Vec<_>>()
        };
        let full = &own[own.len() - 1];
        let larger = rivals(full).into_iter().filter(|other| burst_ns(&phases[*other]) > burst_ns(phase)).count();
        let unique = own.iter().find(|name| rivals(name).is_empty());
        let numbered = (larger + 1..).map(|number| if number == 1 { full.clone() } else { format!("{full} #{number}") });
        let free = unique.cloned().into_iter().chain(numbered).find(|name| !names.contains(name));
        names.extend(free);
    }
    for (phase, name) in phases.iter_mut().zip(names) {
        phase.track.clone_from(&name);
        phase.name = name;
    }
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
