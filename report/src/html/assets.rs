//! The style sheets and scripts, embedded at build time.

use std::sync::LazyLock;

macro_rules! embed {
    ($folder:literal: $($file:literal),*) => { concat!($(include_str!(concat!("../../assets/", $folder, "/", $file))),*) };
}

/// The colours and base styles, which the service's page shares.
pub const THEME: &str = embed!("css": "theme.css");

pub const STYLE: &str = embed!("css":
    "theme.css", "layout.css", "cards.css", "summary.css", "glossary.css", "tables.css", "plots.css", "print.css"
);

/// With its licence, which must go wherever it does.
pub const UPLOT: &str = concat!("/*\n", embed!("uplot": "LICENSE"), "*/\n", embed!("uplot": "uPlot.iife.min.js"));

/// The timeline component, which the explorer imports: each module with its path.
pub const TIMELINE: [(&str, &str); 3] = [
    ("timeline/ink.js", embed!("js": "timeline/ink.js")),
    ("timeline/layout.js", embed!("js": "timeline/layout.js")),
    ("timeline/painter.js", embed!("js": "timeline/painter.js")),
];

const MODULES: &str = embed!("js":
    "dom.js", "format.js", "palette.js", "scales.js", "marks.js", "frame.js", "time-axis.js", "tooltip.js", "zoom.js",
    "heat.js", "plot-lines.js", "plot-columns.js", "plot-matrix.js", "svg-pen.js", "timeline-picture.js",
    "plot-timeline.js", "plot-time.js", "trend-image.js", "plot-trends.js", "plot-scatter.js", "plot-lengths.js",
    "plots.js", "settings.js", "tables.js", "picture.js", "provenance.js", "export.js", "details.js", "evidence.js",
    "panes.js", "print.js", "main.js"
);

/// The modules in one scope, since a page on disk cannot import. So top-level names are unique across the files.
pub static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let mut script = String::from("(() => {\n\"use strict\";\n");
    let mut in_import = false;
    let modules = TIMELINE.iter().map(|(_, module)| *module).chain([MODULES]);
    for line in modules.flat_map(str::lines) {
        if in_import || line.starts_with("import ") {
            in_import = !line.ends_with(';');
        } else {
            script += line.strip_prefix("export ").unwrap_or(line);
            script.push('\n');
        }
    }
    script + "})();"
});
