//! Adds the survey of one range of tasks to that of the tasks before it.
//!
//! Each has its own numbers for names, chains of lines, sites and parallel functions.

use super::catalog::Variety;
use super::intrusions::{Intrusion, Slot};
use super::sums::{Survey, TaskSums};
use crate::names::Renaming;

impl Survey<'_> {
    /// `None` if the catalog runs out of room.
    pub(super) fn absorb(&mut self, next: Self, renaming: &Renaming) -> Option<()> {
        let mut adopt = |lines| self.callers.adopt(lines, &next.callers, renaming);
        let sites = self.catalog.absorb(next.catalog, |place| place.renamed(renaming, &mut adopt))?;
        let own_function = |&(name, lines): &_| self.functions.intern(&(renaming.of(name), adopt(lines)));
        let functions = Vec::from_iter(next.functions.values().iter().map(own_function));
        for (&(doing, name, lines), &time_ns) in next.calls_ns.iter() {
            self.calls_ns.add((doing, renaming.of(name), adopt(lines)), time_ns);
        }

        let own_variety = |variety: Variety| Variety { site: sites[variety.site as usize], ..variety };
        let own_noise = |noise: Intrusion| {
            let variety = own_variety(noise.variety);
            Intrusion { variety, slot: Slot { site: variety.site, ..noise.slot }, ..noise }
        };
        self.noise.absorb(next.noise, own_noise);
        self.long_bursts.extend(next.long_bursts.into_iter().map(|(noise, at_ns)| (own_noise(noise), at_ns)));
        self.pictures.absorb(next.pictures, own_variety);
        self.tasks.extend(next.tasks.into_iter().map(|(task, sums)| (task, renumbered(sums, &functions))));
        self.outside.absorb(next.outside, renaming);

        self.threads.end = next.threads.end;
        self.totals.extend(next.totals);
        self.team.absorb(next.team);
        self.tracer.absorb(next.tracer, std::convert::identity);
        self.io.absorb(next.io, std::convert::identity);
        self.per_iteration.absorb(next.per_iteration);
        if let Some((own, other)) = self.standstill.as_mut().zip(next.standstill) {
            own.absorb(other);
        }
        Some(())
    }
}

fn renumbered(mut sums: TaskSums, functions: &[u32]) -> TaskSums {
    let own = |function: u32| functions[function as usize];
    sums.kinds = sums.kinds.into_iter().map(|(function, kind)| (own(function), kind)).collect();
    sums.around = sums.around.into_iter().map(|(function, around)| (own(function), around)).collect();
    sums
}
