//! The encodings of numbers and text.

use poplake_model::input::decode;

/// What a 32-bit field holds when it has no value.
pub const UNDEFINED_32: u32 = u32::MAX;
/// What a 64-bit field holds when it has no value.
pub const UNDEFINED_64: u64 = u64::MAX;
/// As the count of a number's bytes, "undefined"; as a record's length, "the real one follows in eight bytes".
pub const ESCAPE: u8 = 255;

/// Why a record cannot be decoded.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Malformed {
    #[error("it ends in the middle of a field")]
    Short,
    #[error("a number has more bytes than its field allows")]
    Wide,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub fn from_mark(mark: u8) -> Option<Self> {
        match mark {
            0x42 => Some(Self::Little),
            0x23 => Some(Self::Big),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn word(self, bytes: [u8; 8]) -> u64 {
        match self {
            Self::Little => u64::from_le_bytes(bytes),
            Self::Big => u64::from_be_bytes(bytes),
        }
    }

    #[inline(always)]
    fn number(self, bytes: &[u8]) -> u64 {
        let append = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        match (bytes, self) {
            ([], _) => 0,
            ([only], _) => u64::from(*only),
            (_, Self::Little) => bytes.iter().rev().fold(0, append),
            (_, Self::Big) => bytes.iter().fold(0, append),
        }
    }
}

/// The fields of a record that are still unread. Newer writers append fields, so some may stay that way.
#[derive(Clone, Copy, Debug)]
pub struct Fields<'a> {
    rest: &'a [u8],
    order: ByteOrder,
}

impl<'a> Fields<'a> {
    pub fn new(bytes: &'a [u8], order: ByteOrder) -> Self {
        Self { rest: bytes, order }
    }

    /// Older writers stop before the fields that they did not know.
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline(always)]
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8], Malformed> {
        self.rest.split_off(..count).ok_or(Malformed::Short)
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8, Malformed> {
        self.rest.split_off_first().copied().ok_or(Malformed::Short)
    }

    /// A number that always takes four bytes.
    pub fn fixed_32(&mut self) -> Result<u32, Malformed> {
        Ok(self.order.number(self.bytes(4)?) as u32)
    }

    /// A number that always takes eight bytes.
    #[inline(always)]
    pub fn fixed_64(&mut self) -> Result<u64, Malformed> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or(Malformed::Short)?;
        self.rest = rest;
        Ok(self.order.word(*bytes))
    }

    #[inline(always)]
    pub fn u32(&mut self) -> Result<u32, Malformed> {
        Ok(self.counted(4)? as u32)
    }

    #[inline(always)]
    pub fn u64(&mut self) -> Result<u64, Malformed> {
        self.counted(8)
    }

    /// There is no sign extension: a negative number takes all eight bytes.
    pub fn i64(&mut self) -> Result<i64, Malformed> {
        Ok(self.u64()?.cast_signed())
    }

    /// Text up to a zero byte.
    pub fn text(&mut self) -> Result<String, Malformed> {
        let length = self.rest.iter().position(|byte| *byte == 0).ok_or(Malformed::Short)?;
        let terminated = self.bytes(length + 1)?;
        Ok(decode(&terminated[..length]))
    }

    /// A list whose length the file gives. A false length fails at the record's end, and reserves no memory.
    pub fn list<T>(
        &mut self,
        length: impl Into<u64>,
        item: impl Fn(&mut Self) -> Result<T, Malformed>,
    ) -> Result<Vec<T>, Malformed> {
        (0..length.into()).map(|_| item(self)).collect()
    }

    /// A count, and then that many of the number's low bytes.
    #[inline(always)]
    fn counted(&mut self, max_bytes: u8) -> Result<u64, Malformed> {
        match self.byte()? {
            count if count <= max_bytes => Ok(self.order.number(self.bytes(count.into())?)),
            ESCAPE => Ok(UNDEFINED_64),
            _ => Err(Malformed::Wide),
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(&[0], ByteOrder::Little, Ok(0))]
    #[case(&[2, 1, 2], ByteOrder::Little, Ok(0x0201))]
    #[case(&[2, 1, 2], ByteOrder::Big, Ok(0x0102))]
    #[case(&[255], ByteOrder::Little, Ok(UNDEFINED_32))]
    #[case(&[2, 1], ByteOrder::Little, Err(Malformed::Short))]
    #[case(&[5, 1, 1, 1, 1, 1], ByteOrder::Little, Err(Malformed::Wide))]
    fn a_number_is_a_count_and_its_low_bytes(
        #[case] bytes: &[u8],
        #[case] order: ByteOrder,
        #[case] expected: Result<u32, Malformed>,
    ) {
        assert_eq!(Fields::new(bytes, order).u32(), expected);
    }

    #[test]
    fn a_short_number_is_never_negative() {
        assert_eq!(Fields::new(&[1, 0xfe], ByteOrder::Little).i64(), Ok(254));
        assert_eq!(Fields::new(&[8, 0xfe, 255, 255, 255, 255, 255, 255, 255], ByteOrder::Little).i64(), Ok(-2));
    }
}
