//! One value of a keyed column.

use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cell<'a> {
    Null,
    Number(i64),
    Text(Cow<'a, str>),
}

macro_rules! cells_from {
    ($($source:ty => $convert:expr),*) => {$(
        impl<'a> From<$source> for Cell<'a> {
            fn from(value: $source) -> Self {
                $convert(value)
            }
        }
    )*};
}
cells_from!(
    i64 => Self::Number,
    u64 => |bits| Self::Number(bits as i64),
    u32 => |number: u32| Self::Number(number.into()),
    bool => |flag: bool| Self::Number(flag.into()),
    Cow<'a, str> => Self::Text,
    &'a str => |text| Self::Text(Cow::Borrowed(text))
);

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
