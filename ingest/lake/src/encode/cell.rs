//! One value of a keyed column.

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cell {
    Null,
    Number(i64),
    Text(String),
}

macro_rules! cells_from {
    ($($source:ty => $convert:expr),*) => {$(
        impl From<$source> for Cell {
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
    String => Self::Text,
    &str => |text: &str| Self::Text(text.to_owned())
);

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
