//! The socket through which a tool attaches, by the protocol that the JDK's `jdk.attach` speaks.
//!
//! 1. The tool makes an empty file `.attach_pid<PID>`, and sends `SIGQUIT`.
//! 2. The VM sees the file, and instead of printing a thread dump makes the socket `/tmp/.java_pid<PID>`.
//! 3. Each connection carries one request: the version "1", an operation and three arguments, each
//!    ended by a zero byte. The answer is a status on a line of its own, and then text.

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use crate::files::{self, TEMPORARY};
use crate::{operations, os};

const NAME: &str = "Attach Listener";
const LONGEST_REQUEST: u64 = 256 << 10;
/// Requests are served one at a time, so a tool that stalls is given up on.
const PATIENCE: Duration = Duration::from_secs(10);
/// An agent's start-up code runs on the listener's thread.
const STACK_SIZE: usize = 8 << 20;
const BAD_VERSION: i32 = 101;

static HAS_STARTED: AtomicBool = AtomicBool::new(false);

fn socket_path() -> PathBuf {
    Path::new(TEMPORARY).join(format!(".java_pid{}", std::process::id()))
}

/// Whether a tool of a trusted user has left its file.
pub(crate) fn is_asked_for() -> bool {
    [".", TEMPORARY].iter().any(|folder| {
        let path = Path::new(folder).join(format!(".attach_pid{}", std::process::id()));
        fs::symlink_metadata(path).is_ok_and(|found| files::is_trusted(found.uid()))
    })
}

/// A killed VM that had this process's number may have left its socket, and tools would try that one.
pub(crate) fn remove_stale_socket() {
    let is_dead = |error: io::Error| error.kind() == io::ErrorKind::ConnectionRefused;
    if !HAS_STARTED.load(Relaxed) && UnixStream::connect(socket_path()).is_err_and(is_dead) {
        _ = fs::remove_file(socket_path());
    }
}

/// Makes the socket, unless it is there. A script that tidies the folder may have removed it.
pub(crate) fn start() {
    if HAS_STARTED.swap(true, Relaxed) && socket_path().exists() {
        return;
    }
    if let Err(error) = listen() {
        log::warn!("cannot listen on {}: {error}", socket_path().display());
    }
}

fn listen() -> io::Result<()> {
    let listener = files::publish(&socket_path(), |draft| {
        let listener = UnixListener::bind(draft)?;
        fs::set_permissions(draft, Permissions::from_mode(0o600))?;
        Ok(listener)
    })?;
    let serve_all = move || {
        for stream in listener.incoming() {
            if let Err(error) = stream.and_then(serve) {
                log::warn!("a tool's request failed: {error}");
                // The cause may last, as when the process is out of descriptors.
                std::thread::sleep(Duration::from_millis(100));
            }
        }
    };
    let thread = std::thread::Builder::new().name(NAME.into());
    thread.stack_size(STACK_SIZE).spawn(serve_all).map(drop)
}

fn serve(mut stream: UnixStream) -> io::Result<()> {
    if !os::peer_user(&stream).is_some_and(files::is_trusted) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let mut request = BufReader::new((&stream).take(LONGEST_REQUEST));
    // A newer tool first asks, in version 1, whether the VM knows a later one.
    if read_word(&mut request)? != "1" {
        return writeln!(stream, "{BAD_VERSION}");
    }
    let [operation, first, second, third] = [(); 4].map(|()| read_word(&mut request));
    let (operation, arguments) = (operation?, [first?, second?, third?]);
    let arguments = arguments.each_ref().map(String::as_str);
    let answer = jdk::run_as_service(NAME, |cx| operations::run(cx, &operation, arguments));
    match answer.unwrap_or_else(|| Err("the VM has no memory for a thread".into())) {
        Ok(text) => write!(stream, "0\n{text}"),
        Err(why) => writeln!(stream, "-1\n{why}"),
    }
}

fn read_word(request: &mut impl BufRead) -> io::Result<String> {
    let mut word = Vec::new();
    request.read_until(0, &mut word)?;
    match word.pop() {
        Some(0) => Ok(String::from_utf8_lossy(&word).into()),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}
