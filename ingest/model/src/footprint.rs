//! The memory that a run takes under any limit, since it cannot spill.

/// The program, with its least buffers.
const PROGRAM_BYTES: usize = 200_000_000;
/// These four are measured peaks.
const BYTES_PER_THREAD: usize = 1400;
const BYTES_PER_THREAD_IN_WINDOW: usize = 1200;
const BYTES_PER_NAME: usize = 200;
const BYTES_PER_MEMBER: usize = 80;
/// The copies of a name's text that exist at one time.
const COPIES_OF_TEXT: usize = 3;
/// A run that takes less is not the reason why a limit is passed.
const NEGLIGIBLE_BYTES: usize = 10_000_000;
const ADVICE_STEP_MB: usize = 10;

/// What there is much of in a run, as far as is known before its records are read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    pub threads: usize,
    /// Those that the user has asked for.
    pub windows: usize,
    /// Of functions, phases and other values.
    pub names: usize,
    /// The length of all those together.
    pub name_bytes: usize,
    /// Of all communicators together.
    pub members: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("its {cause} need --memory-limit {needed_mb}MB, and the limit is {limit_mb} MB")]
pub struct LimitTooLow {
    cause: String,
    needed_mb: usize,
    limit_mb: usize,
}

impl Footprint {
    pub fn of_threads(threads: usize) -> Self {
        Self { threads, ..Self::default() }
    }

    pub fn of_names(names: usize, name_bytes: usize) -> Self {
        Self { names, name_bytes, ..Self::default() }
    }

    pub fn check(&self, limit_bytes: Option<usize>) -> Result<(), LimitTooLow> {
        let for_threads = self.threads * (BYTES_PER_THREAD + self.windows * BYTES_PER_THREAD_IN_WINDOW);
        let for_names = self.names * BYTES_PER_NAME + self.name_bytes * COPIES_OF_TEXT;
        let for_members = self.members * BYTES_PER_MEMBER;
        let for_run = for_threads + for_names + for_members;
        let needed_bytes = PROGRAM_BYTES + for_run;
        let is_too_low = |limit: &usize| *limit < needed_bytes && for_run > NEGLIGIBLE_BYTES;
        let Some(limit_bytes) = limit_bytes.filter(is_too_low) else { return Ok(()) };
        let cause = match self.windows {
            _ if for_members > for_threads.max(for_names) => format!("{} members of communicators", self.members),
            _ if for_names >= for_threads => format!("{} names", self.names),
            0 => format!("{} threads", self.threads),
            windows => format!("{windows} windows of {} threads", self.threads),
        };
        let needed_mb = needed_bytes.div_ceil(1_000_000).next_multiple_of(ADVICE_STEP_MB);
        Err(LimitTooLow { cause, needed_mb, limit_mb: limit_bytes / 1_000_000 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_advice_names_the_larger_cause_and_a_limit_that_is_accepted() {
        let footprint = Footprint { threads: 1000, ..Footprint::of_names(1_000_000, 12_000_000) };
        let refusal = footprint.check(Some(300_000_000)).unwrap_err();
        assert!(refusal.to_string().starts_with("its 1000000 names need --memory-limit"), "{refusal}");
        assert!(footprint.check(Some(refusal.needed_mb * 1_000_000)).is_ok());
        assert!(footprint.check(None).is_ok());
    }

    #[test]
    fn a_small_run_is_refused_under_no_limit() {
        assert!(Footprint { threads: 64, ..Footprint::of_names(1000, 30_000) }.check(Some(1)).is_ok());
    }
}
