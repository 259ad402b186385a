//! Finds the per-PE files that belong to a `.sts`.

use std::path::{Path, PathBuf};

use poplake_model::{Error, Result, input};

#[derive(Clone, Copy)]
pub enum Kind {
    Log,
    Summary,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct PeFile {
    pub pe: u32,
    pub path: PathBuf,
}

/// The run's name, and its logs or else its summaries.
pub fn of_run(sts: &Path) -> Result<(String, Kind, Vec<PeFile>)> {
    let stem = stem(sts);
    let logs = find(sts, &stem, Kind::Log)?;
    if !logs.is_empty() {
        return Ok((stem, Kind::Log, logs));
    }
    let Some(name) = summary_name(&stem) else {
        return Err(Error::input(sts, format!("no logs ({stem}.0.log or {stem}.0.log.gz) stand beside it")));
    };
    let summaries = find(sts, name, Kind::Summary)?;
    if summaries.is_empty() {
        let cause = format!("no summaries ({name}.0.sum) stand beside it; +sumonly does not write them");
        return Err(Error::input(sts, cause));
    }
    Ok((name.to_owned(), Kind::Summary, summaries))
}

pub fn stem(sts: &Path) -> String {
    input::stem(sts, ".sts").unwrap_or_else(|| sts.file_stem().unwrap_or_default().to_string_lossy().into_owned())
}

/// `NAME` for the stem `NAME.sum`.
pub fn summary_name(stem: &str) -> Option<&str> {
    stem.rsplit_once('.').filter(|(_, suffix)| suffix.eq_ignore_ascii_case("sum")).map(|(name, _)| name)
}

/// Whether `other` is named like a log, a summary or a folder of them that belongs to the run `name`.
pub fn belongs(sts: &Path, name: &str, other: &Path) -> bool {
    let inside = sts.parent().and_then(|folder| other.strip_prefix(folder).ok());
    let Some(entry) = inside.and_then(|path| path.iter().next()) else { return false };
    let is_of_a_pe = |extension| {
        let stem = input::stem(Path::new(entry), extension).unwrap_or_default();
        stem.rsplit_once('.').is_some_and(|(owner, pe)| owner.eq_ignore_ascii_case(name) && pe.parse::<u32>().is_ok())
    };
    is_of_a_pe(".log") || is_of_a_pe(".sum") || entry.to_string_lossy().starts_with(&format!("{name}.projdir."))
}

pub fn has_sts(beside: &Path, name: &str) -> bool {
    let is_it = |path: &PathBuf| input::stem(path, ".sts").is_some_and(|stem| stem.eq_ignore_ascii_case(name));
    list(folder(beside)).is_ok_and(|paths| paths.iter().any(is_it))
}

/// One file for each PE that has any, by rising PE. `+trace-subdirs` spreads them over `NAME.projdir.N` folders.
pub fn find(sts: &Path, name: &str, kind: Kind) -> Result<Vec<PeFile>> {
    let extension = match kind {
        Kind::Log => ".log",
        Kind::Summary => ".sum",
    };
    let mut paths = list(folder(sts))?;
    let prefix = format!("{name}.projdir.");
    let is_subfolder = |path: &&PathBuf| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix)) && path.is_dir()
    };
    let nested: Vec<_> = paths.iter().filter(is_subfolder).map(|path| list(path)).collect::<Result<_>>()?;
    paths.extend(nested.into_iter().flatten());

    let mut candidates: Vec<(String, PeFile)> = paths
        .into_iter()
        .filter_map(|path| {
            let stem = input::stem(&path, extension)?;
            let (owner, pe) = stem.rsplit_once('.').filter(|(owner, _)| owner.eq_ignore_ascii_case(name))?;
            Some((owner.to_owned(), PeFile { pe: pe.parse().ok()?, path }))
        })
        .collect();
    // Names that differ in case are another run, unless there is no other choice.
    if candidates.iter().any(|(owner, _)| owner == name) {
        candidates.retain(|(owner, _)| owner == name);
    }
    let mut files: Vec<PeFile> = candidates.into_iter().map(|(_, file)| file).collect();
    files.sort();
    files.dedup_by_key(|file| file.pe);
    Ok(files)
}

fn folder(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    entries.map_err(|cause| Error::input(folder, cause))
}
