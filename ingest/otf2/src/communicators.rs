//! Finds the task behind a rank, which events give relative to a communicator.

use poplake_model::Member;
use rustc_hash::FxHashMap;

use crate::format::definitions::{self, Definitions};
use crate::layout::Layout;

/// Tasks are indices into the layout's, throughout.
pub struct Communicators {
    by_id: FxHashMap<u32, Communicator>,
    groups: Vec<Group>,
    world: Vec<Option<u32>>,
    /// `MPI_COMM_SELF` has one id for all tasks. Each task's own is stored under this number plus its index.
    first_own_id: i64,
}

/// Its groups are indices into [`Communicators::groups`].
enum Communicator {
    Within { group: usize },
    Between { groups: [usize; 2] },
    Caller,
}

struct Group {
    by_rank: Vec<Option<u32>>,
    sorted: Vec<u32>,
    has_world_ranks: bool,
}

impl Communicators {
    pub fn new(definitions: &Definitions, layout: &Layout) -> Self {
        let groups = definitions.groups.iter().filter_map(|(id, group)| Some((*id, Group::new(group, layout)?)));
        let (group_ids, groups): (Vec<u32>, Vec<Group>) = groups.unzip();
        let indices: FxHashMap<u32, usize> = group_ids.into_iter().zip(0..).collect();
        let index_of = |group: u32| indices.get(&group).copied();
        let resolve = |communicator: &definitions::Communicator| match *communicator {
            definitions::Communicator::Within(group) => match definitions.groups.get(&group)? {
                definitions::Group::Ranks { .. } => Some(Communicator::Within { group: index_of(group)? }),
                definitions::Group::Caller => Some(Communicator::Caller),
            },
            definitions::Communicator::Between(one, other) => {
                Some(Communicator::Between { groups: [index_of(one)?, index_of(other)?] })
            }
        };
        let by_id = definitions.communicators.iter().filter_map(|(id, defined)| Some((*id, resolve(defined)?)));
        let last_id = definitions.communicators.keys().next_back().copied().unwrap_or(0);
        Self { by_id: by_id.collect(), groups, world: layout.ranks.clone(), first_own_id: i64::from(last_id) + 1 }
    }

    pub fn contains(&self, communicator: u32) -> bool {
        self.by_id.contains_key(&communicator)
    }

    /// `None` for a rank that the communicator lacks, such as `MPI_PROC_NULL`.
    #[inline(always)]
    pub fn task(&self, communicator: u32, rank: u32, caller: u32) -> Option<u32> {
        let group = match self.by_id.get(&communicator)? {
            Communicator::Caller => return (rank == 0).then_some(caller),
            Communicator::Within { group } => &self.groups[*group],
            Communicator::Between { groups } => {
                groups.iter().map(|group| &self.groups[*group]).find(|group| !group.contains(caller))?
            }
        };
        let tasks = if group.has_world_ranks { &self.world } else { &group.by_rank };
        *tasks.get(rank as usize)?
    }

    /// The number in `calls.communicator`.
    pub fn stored_id(&self, communicator: u32, caller: u32) -> i64 {
        match self.by_id.get(&communicator) {
            Some(Communicator::Caller) => self.own_id(caller),
            _ => communicator.into(),
        }
    }

    /// The rows of the `communicators` table.
    pub fn members(&self) -> Vec<Member> {
        let member = |communicator: i64, task: u32| Member { app: 1, communicator, task: task + 1 };
        let mut members = Vec::new();
        for (&id, communicator) in &self.by_id {
            let groups = match communicator {
                Communicator::Within { group } => std::slice::from_ref(group),
                Communicator::Between { groups } => groups,
                Communicator::Caller => &[],
            };
            let tasks = groups.iter().flat_map(|group| &self.groups[*group].sorted);
            members.extend(tasks.map(|task| member(id.into(), *task)));
        }
        if self.by_id.values().any(|communicator| matches!(communicator, Communicator::Caller)) {
            members.extend(self.world.iter().flatten().map(|&task| member(self.own_id(task), task)));
        }
        members.sort_unstable_by_key(|member| (member.communicator, member.task));
        members.dedup();
        members
    }

    fn own_id(&self, task: u32) -> i64 {
        self.first_own_id + i64::from(task)
    }
}

impl Group {
    fn new(defined: &definitions::Group, layout: &Layout) -> Option<Self> {
        let definitions::Group::Ranks { members, has_world_ranks } = defined else { return None };
        let by_rank: Vec<_> = members.iter().map(|rank| *layout.ranks.get(usize::try_from(*rank).ok()?)?).collect();
        let mut sorted: Vec<u32> = by_rank.iter().flatten().copied().collect();
        sorted.sort_unstable();
        Some(Self { by_rank, sorted, has_world_ranks: *has_world_ranks })
    }

    fn contains(&self, task: u32) -> bool {
        self.sorted.binary_search(&task).is_ok()
    }
}
