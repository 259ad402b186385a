//! What the lines tell apart from their records.

use poplake_model::{Diagnostics, Member};
use rustc_hash::FxHashMap;

#[derive(Debug, Default)]
pub struct Survey {
    pub lines: u64,
    pub latest_ns: i64,
    pub states: u64,
    pub states_off_cpu: u64,
    pub members: Vec<Member>,
    pub intercommunicators: Vec<Intercommunicator>,
    /// The sum of the cutter's offsets, if it has left a comment.
    pub cut_offset: Option<u64>,
    pub last_line_is_bad: bool,
    pub diagnostics: Diagnostics,
}

#[derive(Debug)]
pub struct Intercommunicator {
    pub app: u32,
    pub id: i64,
    /// The two communicators that it joins.
    pub groups: [i64; 2],
}

impl Survey {
    pub fn add_states(&mut self, states: u64, off_cpu: u64) {
        self.states += states;
        self.states_off_cpu += off_cpu;
    }

    pub fn reach(&mut self, time_ns: i64) {
        self.latest_ns = self.latest_ns.max(time_ns);
    }

    /// Adds the survey of the lines that follow.
    pub fn append(&mut self, next: Self) {
        self.diagnostics.merge(next.diagnostics, self.lines);
        self.lines += next.lines;
        self.reach(next.latest_ns);
        self.add_states(next.states, next.states_off_cpu);
        self.members.extend(next.members);
        self.intercommunicators.extend(next.intercommunicators);
        self.cut_offset = self.cut_offset.into_iter().chain(next.cut_offset).reduce(u64::saturating_add);
        if next.lines > 0 {
            self.last_line_is_bad = next.last_line_is_bad;
        }
    }

    /// Every membership once, in order. An intercommunicator has the members of both its groups.
    pub fn communicators(&self) -> Vec<Member> {
        let mut tasks = FxHashMap::<_, Vec<u32>>::default();
        for member in &self.members {
            tasks.entry((member.app, member.communicator)).or_default().push(member.task);
        }
        let mut members = self.members.clone();
        for &Intercommunicator { app, id, groups } in &self.intercommunicators {
            let joined = groups.iter().filter_map(|group| tasks.get(&(app, *group))).flatten();
            members.extend(joined.map(|&task| Member { app, communicator: id, task }));
        }
        members.sort_unstable_by_key(|member| (member.app, member.communicator, member.task));
        members.dedup();
        members
    }
}
