//! Numbers for the texts of a trace.

use poplake_model::{Call, MpiOperation, Texts};

/// A text in [`Names`]. The default is no text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u32);

impl Name {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn number(self) -> u32 {
        self.0
    }
}

/// A call's name, with what the analysis has to know about it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Callee {
    pub name: Name,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Purpose {
    #[default]
    Other,
    /// A blocking MPI collective, at which ranks meet.
    Collective,
    /// It starts or ends MPI.
    Lifecycle,
    /// The tracer sets itself up.
    TracerStart,
}

#[derive(Clone, Debug, Default)]
pub struct Names(Texts);

impl Names {
    pub fn name(&mut self, text: &str) -> Name {
        Name(self.0.intern(text) + 1)
    }

    pub fn callee(&mut self, text: &str) -> Callee {
        let purpose = match text.starts_with("MPI_").then(|| MpiOperation::from_name(text)).flatten() {
            Some(call) if call.is_collective() && !call.is_non_blocking_collective() => Purpose::Collective,
            _ if text.starts_with("MPI_Init") || text == "MPI_Finalize" => Purpose::Lifecycle,
            _ if text == Call::TRACER_START => Purpose::TracerStart,
            _ => Purpose::Other,
        };
        Callee { name: self.name(text), purpose }
    }

    /// The `file:line` of a caller's label. It is no text if the tracer could not resolve the address.
    pub fn line(&mut self, label: &str) -> Name {
        source_line(label).map_or(Name::NONE, |line| self.name(&line))
    }

    pub fn text(&self, name: Name) -> Option<&str> {
        name.0.checked_sub(1).map(|id| &self.0[id])
    }

    /// Takes over the texts of another.
    pub fn absorb(&mut self, other: &Self) -> Renaming {
        Renaming([Name::NONE].into_iter().chain(other.0.iter().map(|text| self.name(text))).collect())
    }

    pub fn owned(&self, name: Name) -> Option<String> {
        self.text(name).map(str::to_owned)
    }
}

/// What the names of one [`Names`] are in another.
pub struct Renaming(Vec<Name>);

impl Renaming {
    pub fn of(&self, name: Name) -> Name {
        self.0[name.0 as usize]
    }
}

/// Labels are `12 (halo.c, program)`, or `halo.c:12` with the same at more length in brackets after it.
fn source_line(label: &str) -> Option<String> {
    let line = match label.split_once(" (").filter(|(number, _)| number.parse::<u32>().is_ok()) {
        Some((number, rest)) => format!("{}:{number}", rest.split([',', ')']).next()?),
        None => label.split(" [").next()?.trim().to_owned(),
    };
    (!line.is_empty() && !line.ends_with(":0")).then_some(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_of_a_line_give_file_and_number() {
        assert_eq!(source_line("563 (push.F90, solver)").as_deref(), Some("push.F90:563"));
        assert_eq!(source_line("all.cc:2675 [src/all.cc:2675, solver]").as_deref(), Some("all.cc:2675"));
        assert_eq!(source_line("0 (Unresolved)"), None);
        assert_eq!(source_line("??:0 [??:0, ??]"), None);
    }
}
