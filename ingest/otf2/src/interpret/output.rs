//! Where a worker puts what it reads.

use poplake_flatten::Flattener;
use poplake_model::Diagnostics;

use crate::usage::Usage;

pub struct Output<'a> {
    pub flattener: Flattener<'a>,
    pub usage: Usage,
    pub diagnostics: Diagnostics,
}
