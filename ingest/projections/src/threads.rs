//! PEs as the run's threads.

use poplake_flatten::Part;
use poplake_model::{Role, Run, Thread};

use crate::files::PeFile;
use crate::sts::Sts;

pub fn thread(file: &PeFile, sts: &Sts) -> Thread {
    let worker = Thread::host(file.pe + 1, 1, format!("PE {}", file.pe));
    match file.pe.checked_sub(sts.workers) {
        None => worker,
        Some(process) => Thread { name: format!("Communication thread {process}"), role: Role::Ignored, ..worker },
    }
}

/// A PE that only idles is load imbalance, so every worker counts in the averages.
pub fn conclude(part: Part, run: &mut Run) {
    poplake_flatten::conclude(vec![part], None, run);
    for thread in &mut run.threads {
        thread.ever_runs = thread.role == Role::Host;
    }
}
