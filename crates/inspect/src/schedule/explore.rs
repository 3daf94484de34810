//! `--explore`: forks the booted VM once for each seed, and tallies how the runs end.
//!
//! Forking is sound because only the main thread has run yet: the others have no OS thread.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use indicatif::ProgressBar;
use rustc_hash::FxHashMap;

const SHOWN_LINES: usize = 60;

struct Outcome {
    runs: u64,
    seed: u64,
    status: ExitStatus,
    /// The start of its standard output and of its standard error.
    excerpt: String,
}

/// Returns in each child process, with the seed for it to run. This process prints the tally and ends.
pub fn fork_seeds(first: u64, count: u64, seconds: u32) -> u64 {
    let mut outcomes = FxHashMap::default();
    let result =
        match run_all((0..count).map(|index| first.wrapping_add(index)), count, seconds, &mut outcomes) {
            Ok(Some(seed)) => return seed,
            Ok(None) => print(outcomes.into_values().collect(), count, seconds),
            Err(error) => Err(error),
        };
    std::process::exit(result.unwrap_or_else(|error| {
        if error.kind() != io::ErrorKind::BrokenPipe {
            crate::report(format_args!("error: --explore cannot go on: {error}"));
        }
        1
    }))
}

fn checked(result: i32) -> io::Result<i32> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

fn run_all(
    mut seeds: impl Iterator<Item = u64>,
    count: u64,
    seconds: u32,
    outcomes: &mut FxHashMap<u64, Outcome>,
) -> io::Result<Option<u64>> {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGALRM] {
        // SAFETY: the default action needs no handler. Java's could not run here.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    let (cores, hasher) = (std::thread::available_parallelism()?.get(), RandomState::new());
    let (progress, mut running) = (ProgressBar::new(count), FxHashMap::default());
    loop {
        if running.len() < cores
            && let Some(seed) = seeds.next()
        {
            let outputs = [tempfile::tempfile()?, tempfile::tempfile()?];
            // SAFETY: see the module's comment.
            match checked(unsafe { libc::fork() })? {
                0 => {
                    // Dropping it would draw on the terminal.
                    std::mem::forget(progress);
                    drop(running);
                    return become_run(outputs, seconds).map(|()| Some(seed));
                }
                child => drop(running.insert(child, (seed, outputs))),
            }
            continue;
        }
        if running.is_empty() {
            progress.finish_and_clear();
            return Ok(None);
        }
        let mut status = 0;
        // SAFETY: it writes only `status`.
        let Some((seed, outputs)) = running.remove(&checked(unsafe { libc::wait(&mut status) })?) else {
            continue;
        };
        let (status, [output, errors]) = (ExitStatus::from_raw(status), outputs.map(contents));
        let texts = [output?, errors?];
        // How far a run got before its time was up is a matter of chance.
        let key =
            hasher.hash_one((status.into_raw(), (status.signal() != Some(libc::SIGALRM)).then_some(&texts)));
        let outcome = outcomes.entry(key).or_insert_with(|| Outcome {
            runs: 0,
            seed,
            status,
            excerpt: excerpt(&texts),
        });
        (outcome.runs, outcome.seed) = (outcome.runs + 1, outcome.seed.min(seed));
        progress.inc(1);
    }
}

/// Cuts the child's ties with the other runs.
fn become_run([output, errors]: [File; 2], seconds: u32) -> io::Result<()> {
    // SAFETY: the descriptor stays open, on a file that serves its owner as well.
    let replace = |descriptor, file: File| checked(unsafe { libc::dup2(file.as_raw_fd(), descriptor) });
    replace(libc::STDOUT_FILENO, output)?;
    replace(libc::STDERR_FILENO, errors)?;
    let entries: Vec<_> = fs::read_dir("/proc/self/fd")?.flatten().map(|entry| entry.path()).collect();
    for path in entries {
        let descriptor: Option<RawFd> = path.file_name().and_then(|name| name.to_str()?.parse().ok());
        let Some(descriptor) = descriptor.filter(|number| !matches!(number, 1 | 2)) else { continue };
        // SAFETY: these only ask about the descriptor.
        let (flags, position) =
            unsafe { (libc::fcntl(descriptor, libc::F_GETFL), libc::lseek(descriptor, 0, libc::SEEK_CUR)) };
        if path.is_file() && flags & libc::O_ACCMODE == libc::O_RDONLY {
            // Processes would otherwise move each other's position in a jar.
            let mut file = File::options().read(true).custom_flags(flags & !libc::O_NOFOLLOW).open(&path)?;
            file.seek(SeekFrom::Start(position as u64))?;
            replace(descriptor, file)?;
        } else if descriptor == libc::STDIN_FILENO {
            replace(descriptor, File::open("/dev/null")?)?;
        }
    }
    // SAFETY: these only arrange for signals that end the process.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::alarm(seconds);
    }
    Ok(())
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
}

fn excerpt(texts: &[Vec<u8>; 2]) -> String {
    let mut excerpt = String::new();
    for text in texts.iter().map(|bytes| String::from_utf8_lossy(bytes)) {
        excerpt.extend(
            text.lines().take(SHOWN_LINES).map(|line| format!("    {line}").trim_end().to_owned() + "\n"),
        );
        if let more @ 1.. = text.lines().skip(SHOWN_LINES).count() {
            excerpt += &format!("    ... and {more} more\n");
        }
    }
    if excerpt.is_empty() { "    (no output)\n".into() } else { excerpt }
}

/// Returns the exit status, which says whether any run failed.
fn print(mut outcomes: Vec<Outcome>, count: u64, seconds: u32) -> io::Result<i32> {
    let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    outcomes.sort_by_key(|outcome| (std::cmp::Reverse(outcome.runs), outcome.seed));
    let mut out = io::stdout().lock();
    writeln!(out, "{}, {}", counted(count, "run"), counted(outcomes.len() as u64, "outcome"))?;
    for Outcome { runs, seed, status, excerpt } in &outcomes {
        let ending = match status.code() {
            Some(0) => String::new(),
            Some(code) => format!(", exit status {code}"),
            None if status.signal() == Some(libc::SIGALRM) => {
                format!(", no end after {seconds} s (--explore-timeout)")
            }
            None => format!(", {status}"),
        };
        write!(out, "\n{}{ending}; replay with --schedule={seed}\n{excerpt}", counted(*runs, "run"))?;
    }
    out.flush()?;
    Ok(outcomes.iter().any(|outcome| !outcome.status.success()).into())
}
