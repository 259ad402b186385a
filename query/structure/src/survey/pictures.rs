//! The histogram and the sample of bursts that reports draw.

use std::ops::Range;

use poplake_results::structure::{BurstLengths, LengthBin, SampledBurst};

use super::catalog::Variety;
use crate::bursts::Burst;
use crate::class::{logarithm, power};
use crate::trace::Thread;

const MOST_GROUPS: usize = 64;
const MOST_SAMPLES: usize = 2000;
const BINS: usize = 256;
/// Four bins to a doubling.
const BIN_BITS: u32 = 2;

pub struct Pictures {
    threads_per_group: usize,
    totals_ns: Vec<[i64; BINS]>,
    /// A thread's burst is sampled each time that it has computed for this long.
    stride_ns: i64,
    first_thread: u32,
    /// By thread, from that one.
    until_sample_ns: Vec<i64>,
    /// With their threads.
    samples: Vec<(u32, Variety, SampledBurst)>,
}

impl Pictures {
    /// Of the run's `threads`, it will be given the bursts of its `own`.
    pub fn new(threads: usize, own: Range<u32>, length_ns: i64) -> Self {
        let threads_per_group = threads.div_ceil(MOST_GROUPS).max(1);
        let stride_ns = (length_ns as f64 * threads as f64 / MOST_SAMPLES as f64) as i64 + 1;
        // Steps of the golden ratio keep the threads from all sampling the same moments.
        let first_ns = |thread: u32| (f64::from(thread + 1) * 0.618_034).fract() * stride_ns as f64;
        Self {
            threads_per_group,
            totals_ns: vec![[0; BINS]; threads.div_ceil(threads_per_group)],
            stride_ns,
            first_thread: own.start,
            until_sample_ns: own.map(|thread| first_ns(thread) as i64).collect(),
            samples: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, thread: u32, burst: &Burst, variety: Option<Variety>, time_ns: i64) {
        let length_ns = burst.span.length_ns();
        let bin = logarithm::<BIN_BITS>(length_ns as f32);
        self.totals_ns[thread as usize / self.threads_per_group][usize::from(bin)] += time_ns;
        let until_ns = &mut self.until_sample_ns[(thread - self.first_thread) as usize];
        *until_ns -= time_ns;
        if *until_ns >= 0 {
            return;
        }
        *until_ns = until_ns.rem_euclid(self.stride_ns);
        if let (Some(variety), Some(instructions @ 1..), Some(cycles @ 1..)) =
            (variety, burst.instructions, burst.cycles)
        {
            let ipc = instructions as f32 / cycles as f32;
            self.samples.push((thread, variety, SampledBurst { phase: None, length_ns, instructions, ipc }));
        }
    }

    /// `own` gives a variety of the other the number that it has here.
    pub fn absorb(&mut self, other: Self, own: impl Fn(Variety) -> Variety) {
        let totals_ns = self.totals_ns.as_flattened_mut().iter_mut();
        totals_ns.zip(other.totals_ns.as_flattened()).for_each(|(total_ns, more_ns)| *total_ns += more_ns);
        self.samples.extend(other.samples.into_iter().map(|(thread, variety, burst)| (thread, own(variety), burst)));
    }

    pub fn sample(&self, phase_of: impl Fn(Variety) -> Option<u32>) -> Vec<SampledBurst> {
        let mut samples = self.samples.clone();
        samples.sort_by_key(|(thread, ..)| *thread);
        let with_phase = |(_, variety, burst)| SampledBurst { phase: phase_of(variety), ..burst };
        samples.into_iter().take(MOST_SAMPLES).map(with_phase).collect()
    }

    pub fn histogram(&self, threads: &[Thread]) -> Vec<BurstLengths> {
        let edge_ns = |bin: u32| power::<BIN_BITS>(bin).ceil() as i64;
        let bin = |(bin, total_ns): (u32, &i64)| {
            (*total_ns > 0).then(|| LengthBin { min_ns: edge_ns(bin), max_ns: edge_ns(bin + 1), total_ns: *total_ns })
        };
        let group = |(threads, totals_ns): (&[Thread], &[i64; BINS])| BurstLengths {
            first: (threads[0].task, threads[0].thread),
            threads: threads.len() as u32,
            bins: (0..).zip(totals_ns).filter_map(bin).collect(),
        };
        threads.chunks(self.threads_per_group).zip(&self.totals_ns).map(group).collect()
    }
}
