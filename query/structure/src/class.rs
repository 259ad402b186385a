//! Coarse measures of how a burst behaves.

use poplake_results::structure::Class;

use crate::bursts::Burst;

/// The counters of shorter bursts mostly count the tracer.
const SHORT_NS: i64 = 10_000;
/// Keeps the classes of IPCs below 1 positive.
const IPC_SCALE: f32 = 1024.0;

#[inline]
pub fn class_of(burst: &Burst) -> Class {
    match (burst.span.length_ns(), burst.instructions, burst.cycles) {
        (..SHORT_NS, ..) => Class::default(),
        (_, Some(instructions @ 1..), Some(cycles @ 1..)) => {
            let speed = logarithm::<1>(IPC_SCALE * instructions as f32 / cycles as f32).max(1);
            Class { size: logarithm::<1>(instructions as f32), speed }
        }
        (length_ns, ..) => Class { size: logarithm::<1>(length_ns as f32), speed: 0 },
    }
}

/// How many steps two classes are apart. Those with and without counters cannot be compared, and are far apart.
pub fn distance(a: Class, b: Class) -> u8 {
    a.size.abs_diff(b.size).max(a.speed.abs_diff(b.speed))
}

/// The binary logarithm in `2^BITS` steps to a doubling, read off the float's exponent and first digits.
#[inline]
pub fn logarithm<const BITS: u32>(value: f32) -> u8 {
    let of_one = 1_f32.to_bits() >> (23 - BITS);
    (value.to_bits() >> (23 - BITS)).saturating_sub(of_one).min(u8::MAX.into()) as u8
}

/// The least value with this [`logarithm`].
pub fn power<const BITS: u32>(logarithm: u32) -> f32 {
    f32::from_bits(1_f32.to_bits() + (logarithm << (23 - BITS)))
}
