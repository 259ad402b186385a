//! The manual stays true.

use crate::support::*;

fn page(name: &str) -> String {
    std::fs::read_to_string(root().join(name)).unwrap()
}

#[test]
fn generated_pages_are_current_and_every_column_has_a_meaning() {
    let sandbox = Sandbox::new();
    for name in ["metrics", "schema"] {
        let printed = sandbox.ok(&["reference", name]);
        assert!(printed == page(&format!("doc/{name}.md")), "run `poplake reference {name} > doc/{name}.md`");
        assert_eq!(printed.lines().find(|line| line.ends_with("|  |")), None);
    }
}

#[test]
fn every_command_has_an_example() {
    let sandbox = Sandbox::new();
    let (mut pending, mut seen) = (vec![Vec::<String>::new()], 0);
    while let Some(command) = pending.pop() {
        let help = sandbox.ok(&command.iter().map(String::as_str).chain(["--help"]).collect::<Vec<_>>());
        assert!(help.contains("Example:"), "{command:?}");
        let listed = help.split_once("Commands:\n").and_then(|(_, rest)| rest.split("\n\n").next()).unwrap_or_default();
        let names =
            listed.lines().filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
        pending.extend(names.filter(|name| *name != "help").map(|name| [&command[..], &[name.to_owned()]].concat()));
        seen += 1;
    }
    assert!(seen > 30, "{seen}");
}

/// Runs the `sh` blocks of a page in an empty folder, with `poplake` on the PATH and `tests` beside it.
#[test]
fn the_commands_of_the_guides_work() {
    for name in ["README.md", "doc/getting-started.md", "doc/study.md", "doc/findings.md", "doc/replay.md"] {
        let mut sandbox = Sandbox::new();
        let binaries = std::path::Path::new(BINARY).parent().unwrap().display();
        sandbox.environment.push(("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap())));
        std::os::unix::fs::symlink(root().join("tests"), sandbox.path("tests")).unwrap();
        let text = page(name);
        let script: String = text.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
        let script = script.replace("cargo run --release --", "poplake").replace("cargo ", ": cargo ");
        assert!(script.contains("poplake "), "{name}");
        let ran = outcome(sandbox.program("sh").args(["-exc", &script]));
        assert_eq!(ran.status, 0, "{name}: {}", ran.stderr);
    }
}
