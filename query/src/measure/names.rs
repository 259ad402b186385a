//! Matches the name that a user gives with those that a trace has.

const SUGGESTIONS: usize = 5;

/// What compilers append, after a dot, to the copies and pieces that they make of a function.
const CLONE_MARKS: [&str; 13] = [
    "constprop",
    "isra",
    "part",
    "cold",
    "clone",
    "lto_priv",
    "localalias",
    "simdclone",
    "_omp_fn",
    "omp_outlined",
    "llvm",
    "specialized",
    "__uniq",
];

/// Whether a label is that of this function or of a clone of it.
///
/// A label may be `name.isra.0`, `name(int) [clone .isra.0]`, or a short form with the long one in brackets.
pub fn is_label_of(label: &str, function: &str) -> bool {
    let forms = match label.strip_suffix(']').and_then(|open| open.split_once(" [")) {
        Some((short, long)) if !long.starts_with("clone ") => [short, long],
        _ => [label, label],
    };
    forms.into_iter().any(|form| {
        let original = without_clone_marks(form);
        [form, original, without_parameters(original)].contains(&function)
    })
}

fn without_clone_marks(name: &str) -> &str {
    let name = name.split_once(" [clone ").map_or(name, |(original, _)| original);
    let is_mark = |suffix: &str| CLONE_MARKS.contains(&suffix.split('.').next().unwrap_or_default());
    let first_mark = name.match_indices('.').find(|(dot, _)| is_mark(&name[dot + 1..]));
    first_mark.map_or(name, |(dot, _)| &name[..dot])
}

fn without_parameters(name: &str) -> &str {
    name.split_once('(').map_or(name, |(bare, _)| bare)
}

/// The known names that are most like the wanted one.
pub fn nearest<'a>(known: &'a [String], wanted: &str) -> Vec<&'a str> {
    let likeness = |name: &str| {
        let bonus = if name.contains(wanted) { 1.0 } else { 0.0 };
        strsim::jaro_winkler(&name.to_lowercase(), &wanted.to_lowercase()) + bonus
    };
    let mut ranked: Vec<_> = known.iter().map(|name| (likeness(name), name.as_str())).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    ranked.into_iter().take(SUGGESTIONS).map(|(_, name)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_is_found_under_its_clones_labels() {
        let clones = [
            "solve.constprop.0",
            "solve.isra.0.cold",
            "solve._omp_fn.3",
            "solve.llvm.8123",
            "solve(int, double*) [clone .part.1]",
            "solve(Grid&) [clone .isra.0] [clone .cold]",
            "solve [solve(Domain&) [clone ._omp_fn.0]]",
            "so..e.0 [solve.lto_priv.0]",
        ];
        for label in clones {
            assert!(is_label_of(label, "solve"), "{label}");
        }
        assert!(is_label_of("solve(int) [clone .part.1]", "solve(int)"));
        for label in ["solver.isra.0", "solve.c:12", "solve.partial", "resolve"] {
            assert!(!is_label_of(label, "solve"), "{label}");
        }
    }
}
