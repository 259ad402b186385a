//! Embeds every `.sql` file below `sql/`, so that adding one needs no Rust.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// The manual lists views in this order of their folders, and those of other folders after them.
const FOLDER_ORDER: [&str; 5] = ["", "rollup", "metrics", "report", "recipes"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../sql");
    let root = Path::new("../sql");
    let mut files = Vec::new();
    find_sql_files(root, Path::new(""), &mut files)?;
    files.sort_by_key(|file| (folder_place(file), file.clone()));

    let mut list = String::from("&[\n");
    for file in files {
        let text = fs::read_to_string(root.join(&file))?;
        list += &format!("({file:?}, {text:?}),\n");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo names a folder for the output"));
    fs::write(out.join("sql_files.rs"), list + "]")
}

/// Adds their paths, relative to `root`.
fn find_sql_files(root: &Path, folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let path = folder.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            find_sql_files(root, &path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "sql") {
            files.push(path);
        }
    }
    Ok(())
}

fn folder_place(file: &Path) -> usize {
    FOLDER_ORDER.iter().position(|folder| file.parent() == Some(Path::new(folder))).unwrap_or(FOLDER_ORDER.len())
}
