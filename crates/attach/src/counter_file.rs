//! The file `/tmp/hsperfdata_<USER>/<PID>`, by which `jps` finds a VM and from which `jstat` reads.
//!
//! A thread of its own makes the file once the VM has run for a moment, so a short run never pays for it.
//! The file is written and not mapped, so a full disk cannot fault the VM, and a slow one cannot stall it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use runtime::{Handle, Thread, Throws, Value, class, exception, method};

use crate::counters::{self, FILE_SIZE};
use crate::files::{self, TEMPORARY};
use crate::{CONFIG, listener, os};

const FOLDER_PREFIX: &str = "hsperfdata_";
/// Before the first sample, and between samples. HotSpot takes as long.
const INTERVAL: Duration = Duration::from_millis(50);

pub(crate) fn start() {
    let sample_for_ever = || {
        std::thread::sleep(INTERVAL);
        listener::remove_stale_socket();
        let Some(file) = own_file() else { return };
        while write_sample(file).is_ok() {
            std::thread::sleep(INTERVAL);
        }
    };
    let thread = std::thread::Builder::new().name("Counters".into());
    if let Err(error) = thread.stack_size(256 << 10).spawn(sample_for_ever) {
        log::warn!("cannot start the thread for jstat's counters: {error}");
    }
}

fn own_file() -> Option<&'static File> {
    static FILE: OnceLock<io::Result<File>> = OnceLock::new();
    match FILE.get_or_init(create) {
        Ok(file) => Some(file),
        Err(error) => {
            log::warn!("cannot make the file for jstat's counters: {error}");
            None
        }
    }
}

fn create() -> io::Result<File> {
    let user = os::user_name().unwrap_or_else(|| os::user().to_string());
    let folder = Path::new(TEMPORARY).join(format!("{FOLDER_PREFIX}{user}"));
    files::make_own_folder(&folder)?;
    remove_stale_files(&folder)?;
    let path = folder.join(std::process::id().to_string());
    // A VM in another container that shares the folder may have the same number.
    if path.exists() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    files::publish(&path, |draft| {
        let file = File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(draft)?;
        // The lock tells other VMs, HotSpot among them, that this one lives.
        file.try_lock()?;
        file.set_len(FILE_SIZE as u64)?;
        write_sample(&file)?;
        Ok(file)
    })
}

/// Removes the files of VMs that were killed.
fn remove_stale_files(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten() {
        let Ok(process) = entry.file_name().to_string_lossy().parse::<u32>() else {
            continue;
        };
        let is_alive =
            process != std::process::id() && Path::new(&format!("/proc/{process}")).exists();
        if is_alive || !entry.file_type()?.is_file() {
            continue;
        }
        if File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

/// The header goes last, so that it never counts an entry which is not there yet.
fn write_sample(file: &File) -> io::Result<()> {
    let (header, entries) = counters::sample();
    file.write_all_at(&entries, header.len() as u64)?;
    file.write_all_at(&header, 0)
}

/// `Perf.attach`, for when the tool itself runs on minijvm: maps the file of a process, or with 0 our own.
pub(crate) fn map(cx: &mut Thread, _: Handle, process: i32) -> Throws<Value> {
    let process = if process == 0 {
        std::process::id()
    } else {
        process as u32
    };
    let Some((path, size)) = cx.in_safe_region(|| find(process)) else {
        return Err(cx.throw(exception::ILLEGAL_ARGUMENT, "Process not found"));
    };
    const STREAM: &str = "java/io/FileInputStream";
    let modes = class!("java/nio/channels/FileChannel$MapMode").get(cx)?;
    modes.initialize(cx)?;
    let read_only = modes.field_named("READ_ONLY").expect("a mode");
    let read_only = cx.get(modes.mirror(cx)).field(cx, read_only);
    let path = cx.new_string(&path.to_string_lossy())?;
    let stream =
        method!(STREAM, "<init>", "(Ljava/lang/String;)V").construct(cx, &[path.into()])?;
    let channel = method!(STREAM, "getChannel", "()Ljava/nio/channels/FileChannel;")
        .call(cx, &[stream.into()])?;
    // If this fails, the stream's cleaner closes the file.
    let buffer = method!(
        "java/nio/channels/FileChannel",
        "map",
        "(Ljava/nio/channels/FileChannel$MapMode;JJ)Ljava/nio/MappedByteBuffer;"
    )
    .call(cx, &[channel, read_only, 0i64.into(), (size as i64).into()])?;
    method!(STREAM, "close", "()V").call(cx, &[stream.into()])?;
    Ok(buffer)
}

pub(crate) fn map_on_17(
    cx: &mut Thread,
    this: Handle,
    _user: Option<Handle>,
    process: i32,
) -> Throws<Value> {
    map(cx, this, process)
}

/// The newest file of that process in any user's folder, and its size. Links do not count.
fn find(process: u32) -> Option<(PathBuf, u64)> {
    if process == std::process::id() && !CONFIG.get()?.disable_counters {
        own_file();
    }
    let file_in = |folder: fs::DirEntry| {
        let is_folder = folder.file_type().ok()?.is_dir();
        let is_users = folder
            .file_name()
            .to_string_lossy()
            .starts_with(FOLDER_PREFIX);
        if !is_folder || !is_users {
            return None;
        }
        let path = folder.path().join(process.to_string());
        let found = fs::symlink_metadata(&path)
            .ok()
            .filter(fs::Metadata::is_file)?;
        Some((found.modified().ok()?, path, found.len()))
    };
    let (_, path, size) = fs::read_dir(TEMPORARY)
        .ok()?
        .flatten()
        .filter_map(file_in)
        .max()?;
    Some((path, size))
}
