//! The `poplake` command. It is one of the library's doors, and lives in `cli`.

fn main() -> std::process::ExitCode {
    poplake::command_line()
}
