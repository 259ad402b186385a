//! Files that users take for a trace, and what to do with each.

use std::path::Path;

use poplake_model::input;

/// By the end of the file's name.
const ADVICE: [(&[&str], &str); 9] = [
    (&[".pcf", ".row"], "this file only names things in a Paraver trace; give the .prv beside it"),
    (&[".dim", ".trf"], "this is the input of Dimemas, which has no times; give the measured or the simulated .prv"),
    (&[".mpit", ".mpits"], "this is Extrae's unmerged output; merge it with mpi2prv"),
    (&[".nsys-rep", ".qdrep", ".sqlite"], "an Nsight Systems report must first be translated with nsys2prv"),
    (&["tauprofile.xml"], "this is a merged TAU profile; write its profile.* files with `paraprof --dump`"),
    (&[".ppk"], "this is a packed TAU profile; write its profile.* files with `paraprof --dump`"),
    (&[".cubex", ".cube"], "Cube profiles are not read; record an OTF2 trace with SCOREP_ENABLE_TRACING=true"),
    (&[".obs"], "this is ovni's raw output; translate it with ovniemu"),
    (&[".tar", ".tgz", ".zip", ".bz2", ".xz", ".7z"], "unpack it first: only gzip and zstd of one file are read"),
];

/// For a file that does not begin like a trace.
pub fn advice(path: &Path) -> Option<&'static str> {
    let is_named = |endings: &[&str]| endings.iter().any(|ending| input::stem(path, ending).is_some());
    ADVICE.iter().find(|(endings, _)| is_named(endings)).map(|(_, advice)| *advice)
}
