//! Names of functions and kernels, short enough for a table.

use std::borrow::Cow;

use crate::text::shortened;

const LONGEST: usize = 64;

/// Leaves out what tells least until the name is short: its parameters, its template arguments, and then its middle.
/// A name that is short already is borrowed.
pub fn abbreviated(name: &str) -> Cow<'_, str> {
    let is_short = |text: &str| text.chars().count() <= LONGEST;
    if is_short(name) {
        return Cow::Borrowed(name);
    }
    let mut short = emptied(&name.trim_start_matches("void ").replace("(anonymous namespace)::", ""), '(', ')');
    if !is_short(&short) {
        short = emptied(&short, '<', '>');
    }
    Cow::Owned(shortened(&short, LONGEST).into_owned())
}

/// The text with `…` between its outermost brackets. Brackets that do not pair, as in `operator<`, stay as they are.
fn emptied(text: &str, open: char, close: char) -> String {
    let mut out = String::new();
    let mut unclosed = Vec::new();
    for character in text.chars() {
        if character == close
            && let Some(inside) = unclosed.pop()
            && inside < out.len()
        {
            out.truncate(inside);
            out.push('…');
        }
        out.push(character);
        if character == open {
            unclosed.push(out.len());
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_keeps_its_function() {
        let vector = "std::vector<double, std::allocator<double> >";
        let cases = [
            ("solve(double*, int)".to_owned(), "solve(double*, int)"),
            (format!("void Grid<3>::sweep({vector}&, {vector} const&)"), "Grid<3>::sweep(…)"),
            (format!("fem::assemble<{vector}, {vector} >(int) const"), "fem::assemble<…>(…) const"),
            (format!("(anonymous namespace)::Stencil<{vector} >::operator()(int)"), "Stencil<…>::operator()(…)"),
            (format!("bool operator<({vector}, {vector})"), "bool operator<(…)"),
        ];
        for (name, short) in cases {
            assert_eq!(abbreviated(&name), short);
        }
        assert_eq!(abbreviated(&"é".repeat(99)).chars().count(), LONGEST);
    }
}
