//! Puts the files of `page/` and a recording together into one document.

/// Each after those that it imports.
const MODULES: [&str; 6] = [
    include_str!("../../../page/recording.js"),
    include_str!("../../../page/parts.js"),
    include_str!("../../../page/program.js"),
    include_str!("../../../page/threads.js"),
    include_str!("../../../page/heap.js"),
    include_str!("../../../page/replay.js"),
];

pub fn with(recording: &str) -> String {
    let lines = MODULES
        .iter()
        .flat_map(|module| module.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    include_str!("../../../page/replay.html")
        .replacen("/* style */", include_str!("../../../page/replay.css"), 1)
        .replacen("/* script */", &script, 1)
        // With no `<` left, nothing in the recording can end its script element.
        .replacen("/* recording */", &recording.replace('<', "\\u003c"), 1)
}
