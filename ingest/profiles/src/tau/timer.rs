//! One row of a profile, and what its name says.

const ROOT: &str = ".TAU application";
const SAMPLE: &str = "[SAMPLE]";
const CONTEXT: &str = "[CONTEXT]";
const PATH_SEPARATOR: &str = " => ";

pub struct Timer {
    pub name: String,
    pub groups: String,
    pub calls: f64,
    pub exclusive: f64,
    pub inclusive: f64,
}

/// The samples that hit one function.
pub struct Sample {
    /// The function, with its file or library.
    pub place: String,
    /// The name of the timer that was running, if the profile has call paths.
    pub context: Option<String>,
    pub amount: f64,
}

impl Timer {
    /// Names hold anything, quotes included, so the line is taken apart from the right.
    pub fn parse(line: &str) -> Result<Self, String> {
        let shape = || "expected \"name\" calls subcalls exclusive inclusive 0 GROUP=\"groups\"".to_owned();
        let (rest, groups) = line.rsplit_once("GROUP=\"").ok_or_else(shape)?;
        let groups = groups.strip_suffix('"').ok_or_else(shape)?;
        let (name, numbers) = rest.strip_prefix('"').and_then(|rest| rest.rsplit_once('"')).ok_or_else(shape)?;
        let numbers: Vec<f64> = numbers.split_whitespace().map(number).collect::<Result<_, _>>()?;
        let [calls, _, exclusive, inclusive, _] = numbers[..] else { return Err(shape()) };
        Ok(Self { name: name.trim().to_owned(), groups: groups.trim().to_owned(), calls, exclusive, inclusive })
    }

    pub fn is_root(&self) -> bool {
        self.name == ROOT
    }

    pub fn in_group(&self, group: &str) -> bool {
        self.groups.split('|').any(|own| own.trim().eq_ignore_ascii_case(group))
    }

    /// TAU stops timing a short function after many calls. Its later time goes to its callers.
    pub fn is_throttled(&self) -> bool {
        self.name.contains("[THROTTLED]") || self.in_group("TAU_DISABLE")
    }

    /// The row comes from sampling, and repeats the time of a timer.
    pub fn is_from_sampling(&self) -> bool {
        let is_tagged = [SAMPLE, CONTEXT, "[UNWIND]", "[SUMMARY]"].iter().any(|tag| self.name.starts_with(tag));
        is_tagged || self.in_group("TAU_OMP_STATE")
    }

    /// Other rows split the time of these by call path, call site or parameter.
    pub fn is_flat(&self) -> bool {
        !(self.name.contains(PATH_SEPARATOR) || self.name.starts_with("[CALLSITE]") || self.in_group("TAU_PARAM"))
    }

    /// For a row `[SAMPLE] function`, or a path `... => [CONTEXT] timer => ... => [SAMPLE] function`.
    pub fn sample(&self) -> Option<Sample> {
        let mut steps = self.name.rsplit(PATH_SEPARATOR).map(str::trim);
        let place = steps.next()?.strip_prefix(SAMPLE)?.trim().to_owned();
        let context = steps.find_map(|step| step.strip_prefix(CONTEXT)).map(|name| name.trim().to_owned());
        (context.is_some() || self.is_flat()).then_some(Sample { place, context, amount: self.exclusive })
    }
}

/// A name without its place in the source, and that place as `file:first-last`.
pub fn split_source(name: &str) -> (&str, Option<String>) {
    let of_instrumentor = split_place(name, ["[{", "} {", "-"]);
    let of_opari = || split_place(name, ["[OpenMP location: file:", " <", ","]);
    of_instrumentor.or_else(of_opari).map_or((name, None), |(bare, source)| (bare, Some(source)))
}

fn split_place<'a>(name: &'a str, [opening, after_file, between_positions]: [&str; 3]) -> Option<(&'a str, String)> {
    let (bare, place) = name.strip_suffix(']')?.rsplit_once(opening)?;
    let (file, positions) = place.rsplit_once(after_file)?;
    let lines: Vec<&str> = positions.split(between_positions).filter_map(first_digits).collect();
    Some((bare.trim_end(), format!("{file}:{}", lines.join("-"))))
}

fn first_digits(text: &str) -> Option<&str> {
    text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())
}

fn number(word: &str) -> Result<f64, String> {
    let value = word.parse::<f64>().ok().filter(|value| value.abs() < 1e30);
    value.ok_or_else(|| format!("expected a number, found {word:?}"))
}
