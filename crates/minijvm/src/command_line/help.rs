//! What the table of flags tells users: help, the man page, shell completions and suggestions.

use std::io::{Result, Write};

use roff::{Roff, bold, roman};

use super::syntax::{Flag, Syntax};
use super::{flags, foreign};
use crate::options::Shell;

const FORMS: [&str; 6] = [
    "[FLAGS] CLASS [ARGS]",
    "[FLAGS] path/to/Main.class [ARGS]",
    "[FLAGS] Main.java [ARGS]",
    "[FLAGS] -jar FILE [ARGS]",
    "[FLAGS] -m MODULE[/CLASS] [ARGS]",
    "[FLAGS] --call CLASS.METHOD [ARGS]",
];

const VARIABLES: [(&str, &str); 5] = [
    (
        "JAVA_HOME",
        "The JDK whose class library is used, unless --jdk is given. Without either, that of the java on PATH.",
    ),
    ("CLASSPATH", "The class path, unless -cp or -jar is given."),
    (
        "JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS",
        "Flags that are read before those on the command line.",
    ),
    (
        "XDG_CACHE_HOME",
        "Its folder minijvm keeps lists of the classes that commands needed. The default is ~/.cache.",
    ),
    (
        "RUST_LOG",
        "Turns on the VM's own diagnostics, as in RUST_LOG=debug.",
    ),
];

const OTHER_FLAGS: &str =
    "@FILE reads arguments from a file. Flags that only tune HotSpot are accepted and ignored.";

pub fn summary(out: &mut dyn Write) -> Result<()> {
    list(out, |flag| flag.common)
}

pub fn full(out: &mut dyn Write) -> Result<()> {
    list(out, |_| true)
}

fn list(out: &mut dyn Write, wanted: fn(&Flag) -> bool) -> Result<()> {
    const COLUMN: usize = 28;
    writeln!(
        out,
        "{}\n\nUsage: minijvm {}",
        env!("CARGO_PKG_DESCRIPTION"),
        FORMS.join("\n       minijvm ")
    )?;
    for group in flags::GROUPS
        .iter()
        .filter(|group| group.flags.iter().any(wanted))
    {
        writeln!(out, "\n{}:", group.title)?;
        for flag in group.flags.iter().filter(|flag| wanted(flag)) {
            let mut usage = flag.usage();
            if usage.len() > COLUMN {
                writeln!(out, "  {}", std::mem::take(&mut usage))?;
            }
            writeln!(out, "  {usage:COLUMN$}  {}", flag.help)?;
        }
    }
    writeln!(out, "\n{OTHER_FLAGS}")
}

pub fn man_page(out: &mut dyn Write) -> Result<()> {
    let mut page = Roff::new();
    page.control(
        "TH",
        [
            "MINIJVM",
            "1",
            "\"\"",
            concat!("minijvm ", env!("CARGO_PKG_VERSION")),
        ],
    );
    page.control("SH", ["NAME"])
        .text([roman(concat!("minijvm - ", env!("CARGO_PKG_DESCRIPTION")))]);
    page.control("SH", ["SYNOPSIS"]);
    for form in FORMS {
        page.text([bold("minijvm "), roman(form)]).control("br", []);
    }
    page.control("SH", ["OPTIONS"]).text([roman(OTHER_FLAGS)]);
    for group in flags::GROUPS {
        page.control("SS", [group.title]);
        for flag in group.flags {
            page.control("TP", [])
                .text([bold(flag.usage())])
                .text([roman(flag.help)]);
        }
    }
    page.control("SH", ["ENVIRONMENT"]);
    for (name, meaning) in VARIABLES {
        page.control("TP", [])
            .text([bold(name)])
            .text([roman(meaning)]);
    }
    page.to_writer(out)
}

/// A script that completes flags, their fixed choices, and otherwise file names.
pub fn completions(shell: Shell, out: &mut dyn Write) -> Result<()> {
    let words = flags::all().flat_map(|flag| {
        completion_words(flag)
            .into_iter()
            .map(|word| (word, flag.help))
    });
    if shell == Shell::Fish {
        let quote = |text: &str| text.replace('\\', "\\\\").replace('\'', "\\'");
        let condition = "string match -q -- \"-*\" (commandline -ct)";
        return words.into_iter().try_for_each(|(word, help)| {
            writeln!(
                out,
                "complete -c minijvm -n '{condition}' -a '{word}' -d '{}'",
                quote(help)
            )
        });
    }
    let script = if shell == Shell::Bash {
        include_str!("completion.bash")
    } else {
        include_str!("completion.zsh")
    };
    let words: Vec<String> = words.map(|(word, _)| word).collect();
    out.write_all(script.replace("@FLAGS@", &words.join(" ")).as_bytes())
}

fn completion_words(flag: &Flag) -> Vec<String> {
    let mut words = flag.spellings();
    // Shells would expand `-?` as a pattern.
    words.retain(|word| !word.contains('?'));
    let (separator, what) = match flag.syntax {
        Syntax::Separate(what) => ("=".into(), what),
        Syntax::Attached(what) => (String::new(), what),
        Syntax::Optional(separator, what) => (separator.to_string(), what),
        Syntax::Bare | Syntax::Toggle => return words,
    };
    let choices = what
        .split('|')
        .filter(|choice| choice.bytes().all(|byte| byte.is_ascii_lowercase()));
    words.extend(choices.map(|choice| format!("{}{separator}{choice}", flag.names[0])));
    words
}

/// The message for a flag that nobody knows, with the likeliest intended one.
pub(super) fn unknown_flag(word: &str) -> String {
    // Only names are compared: no dashes, sign, case or value.
    let name = |flag: &str| {
        let flag = flag
            .trim_start_matches("-XX:")
            .trim_start_matches(['-', '+']);
        let name = flag
            .split(|c: char| c == '=' || c.is_ascii_digit())
            .next()
            .unwrap_or_default();
        name.to_ascii_lowercase()
            .chars()
            .take(64)
            .collect::<String>()
    };
    let typed = name(word);
    let ours = flags::all().flat_map(|flag| {
        flag.spellings()
            .into_iter()
            .map(|spelling| (spelling, flag.usage()))
    });
    let best = ours
        .chain(foreign::spellings().map(|spelling| (spelling.clone(), spelling)))
        .map(|(spelling, usage)| (strsim::damerau_levenshtein(&typed, &name(&spelling)), usage))
        .filter(|&(distance, _)| distance <= typed.len().div_ceil(4) && distance < typed.len())
        .min_by_key(|&(distance, _)| distance);
    match best {
        Some((_, usage)) if usage == word => {
            format!("{word} sets nothing\nhelp: put + or - before the name, or =VALUE after it")
        }
        Some((_, usage)) => format!("unknown flag {word}\nhelp: did you mean `{usage}`?"),
        None => format!("unknown flag {word}\nhelp: `minijvm --help-extra` lists every flag"),
    }
}
