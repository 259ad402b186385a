//! Rewrites what the old tools accept and clap does not: their names, and their ways to spell flags.

use std::ffi::OsString;
use std::path::Path;

const SCRIPTS: [&str; 4] = ["modelfactors", "analyze-trace", "merge-trace-results", "compute-metrics-from-merged"];
const CLOCKTALK: &str = "clocktalk";

const SINGLE_DASH_FLAGS: [(&str, &str); 7] = [
    ("-pop-model", "--pop_model_to_apply"),
    ("-ord", "--order_traces"),
    ("-tmd", "--trace_mode_detection"),
    ("-ms", "--max_trace_size"),
    ("-skip-simul", "--skip-simulation"),
    ("-somp", "--simulation_openmp"),
    ("-scuda", "--simulation_cuda"),
];

/// The process's arguments, as clap is to see them.
pub fn arguments() -> Vec<OsString> {
    rewrite(std::env::args_os().collect())
}

fn rewrite(mut arguments: Vec<OsString>) -> Vec<OsString> {
    if let Some(command) = arguments.first().and_then(|program| linked_command(Path::new(program))) {
        arguments.splice(..1, ["poplake".into(), command.into()]);
    }
    // Each global flag takes a value.
    let mut place = 1;
    while let Some(flag) = arguments.get(place).map(|flag| flag.to_string_lossy()).filter(|flag| flag.starts_with("--"))
    {
        place += if flag.contains('=') { 1 } else { 2 };
    }
    let respell = match arguments.get(place).and_then(|command| command.to_str()) {
        Some(CLOCKTALK) => clocktalk_flag,
        Some(command) if SCRIPTS.contains(&command) => script_flag,
        _ => return arguments,
    };
    for argument in arguments[place..].iter_mut().take_while(|argument| *argument != "--") {
        if let Some(flag) = argument.to_str().and_then(respell) {
            *argument = flag.into();
        }
    }
    arguments
}

fn linked_command(program: &Path) -> Option<&'static str> {
    let name = program.file_name()?.to_str()?.trim_end_matches(".py").replace('_', "-");
    SCRIPTS.into_iter().chain([CLOCKTALK]).find(|command| *command == name)
}

fn script_flag(argument: &str) -> Option<String> {
    let (flag, value) = argument.split_at(argument.find('=').unwrap_or(argument.len()));
    SINGLE_DASH_FLAGS.iter().find(|(old, _)| *old == flag).map(|(_, long)| format!("{long}{value}"))
}

/// An optional value is glued to its flag, as in `-E2` or `-PE2`.
fn clocktalk_flag(argument: &str) -> Option<String> {
    if matches!(argument, "-?" | "--usage") {
        return Some("--help".to_owned());
    }
    let (flags, level) = argument.strip_prefix('-')?.split_at(argument.find(|c: char| c.is_ascii_digit())? - 1);
    matches!(flags.trim_start_matches(['P', 'X', 'T']), "E" | "R").then(|| format!("-{flags}={level}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(line: &str) -> String {
        rewrite(line.split(' ').map(Into::into).collect()).join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn only_the_old_tools_flags_are_respelled() {
        assert_eq!(rewritten("bin/analyze_trace.py -ms=5 -- -ms"), "poplake analyze-trace --max_trace_size=5 -- -ms");
        assert_eq!(rewritten("poplake --lake x clocktalk -E2 -R a"), "poplake --lake x clocktalk -E=2 -R a");
        assert_eq!(rewritten("clocktalk -PXR1 -R=2 E2.prv"), "poplake clocktalk -PXR=1 -R=2 E2.prv");
        assert_eq!(rewritten("poplake ingest modelfactors -ord"), "poplake ingest modelfactors -ord");
    }
}
