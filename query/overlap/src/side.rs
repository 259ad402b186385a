//! The two inputs of a join.

use std::ops::{Index, IndexMut};

use datafusion::common::JoinSide;
use datafusion::physical_plan::joins::utils::ColumnIndex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub fn of(column: &ColumnIndex) -> Self {
        if column.side == JoinSide::Left { Self::Left } else { Self::Right }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }
}

/// One value for each side.
#[derive(Clone, Copy, Debug)]
pub struct Both<T> {
    pub left: T,
    pub right: T,
}

impl<T> Both<T> {
    /// `own` is on `side`.
    pub fn new(side: Side, own: T, other: T) -> Self {
        match side {
            Side::Left => Self { left: own, right: other },
            Side::Right => Self { left: other, right: own },
        }
    }

    /// The value on `side`, and then the other.
    pub fn split(self, side: Side) -> (T, T) {
        match side {
            Side::Left => (self.left, self.right),
            Side::Right => (self.right, self.left),
        }
    }
}

impl<T> Index<Side> for Both<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Left => &self.left,
            Side::Right => &self.right,
        }
    }
}

impl<T> IndexMut<Side> for Both<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Left => &mut self.left,
            Side::Right => &mut self.right,
        }
    }
}
