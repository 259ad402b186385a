//! Names that no other writer draws.

use std::hash::BuildHasher;

/// The standard hasher's keys come from the system's randomness, so parallel jobs do not collide.
pub fn bits() -> u64 {
    std::hash::RandomState::new().hash_one(std::time::SystemTime::now())
}

/// Sixteen hexadecimal digits.
pub fn name() -> String {
    format!("{:016x}", bits())
}

/// It starts with a letter, so that no reader takes the partition key for a number, and has twelve characters,
/// which Arrow keeps inline.
pub fn run_id() -> String {
    const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let bits = bits();
    let digits = (0..11).map(|place| char::from(ALPHABET[(bits >> (5 * place)) as usize % ALPHABET.len()]));
    std::iter::once('r').chain(digits).collect()
}
