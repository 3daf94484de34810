//! `JNI_CreateJavaVM`: the entry point when another program has loaded a made home's `libjvm.so`.
//!
//! It does what `main` does up to the start of the program. The process is the host's, so a failure
//! is an error code and a line on standard error.

use std::ffi::{CStr, OsStr, OsString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use heap::HeapError;
use jdk::embedding::{self, JNI_EINVAL, JNI_ENOMEM, JNI_ERR, JNI_EVERSION, JNI_OK};
use runtime::{HOOKS, Listener};

use crate::java_home::Jdk;
use crate::options::{Action, Options};
use crate::output::{conclude, tell};
use crate::{command_line, run};

/// A `JavaVMInitArgs`.
#[repr(C)]
struct InitArguments {
    version: i32,
    count: i32,
    options: *const VmOption,
    ignore_unrecognized: u8,
}

/// A `JavaVMOption`.
#[repr(C)]
struct VmOption {
    text: *const c_char,
    /// For the option "exit": the function to call. Other options' extras are not used.
    hook: Option<extern "C" fn(i32)>,
}

struct ExitHook(extern "C" fn(i32));

impl Listener for ExitHook {
    fn exiting(&self, status: i32) -> i32 {
        self.0(status);
        status
    }
}

/// # Safety
/// The pointers are valid as the JNI specification requires.
#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_CreateJavaVM(
    vm: *mut usize,
    env: *mut usize,
    arguments: &InitArguments,
) -> i32 {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(refusal) = embedding::refusal() {
        return refusal;
    }
    if !embedding::takes_arguments_of(arguments.version) {
        return JNI_EVERSION;
    }
    let (mut flags, mut exit_hook) = (Vec::<OsString>::new(), None);
    if arguments.ignore_unrecognized != 0 {
        flags.push("-XX:+IgnoreUnrecognizedVMOptions".into());
    }
    for index in 0..arguments.count.max(0) as usize {
        // SAFETY: the caller's promise.
        let (text, hook) = unsafe {
            let option = arguments.options.add(index);
            (CStr::from_ptr((*option).text).to_bytes(), &(*option).hook)
        };
        match text {
            b"exit" => exit_hook = *hook,
            b"abort" | b"vfprintf" => {}
            [b'_', ..] if arguments.ignore_unrecognized != 0 => {}
            _ => flags.push(OsStr::from_bytes(text).into()),
        }
    }
    let (mut options, jdk) = match read_options(flags) {
        Ok(read) => read,
        Err(error) => return fail(error, JNI_EINVAL),
    };
    let stack = match run::create_vm(&mut options, &jdk) {
        Ok(stack) => stack,
        Err(error) => {
            let is_memory = match error.downcast_ref() {
                Some(HeapError::Reserve { .. }) => true,
                Some(_) => return fail(error, JNI_EINVAL),
                None => error.is::<std::io::Error>(),
            };
            return fail(error, if is_memory { JNI_ENOMEM } else { JNI_ERR });
        }
    };
    if let Some(hook) = exit_hook {
        HOOKS.listeners.add(Box::leak(Box::new(ExitHook(hook))));
    }
    let Some(pointers) = embedding::boot(stack) else {
        return JNI_ERR;
    };
    // SAFETY: the caller's promise.
    unsafe { (*vm, *env) = pointers };
    JNI_OK
}

fn fail(error: anyhow::Error, code: i32) -> i32 {
    conclude(Err(error));
    code
}

fn read_options(flags: Vec<OsString>) -> Result<(Options, Jdk)> {
    let library = own_path().context("cannot tell where libjvm.so lies")?;
    let home = library.ancestors().nth(3).unwrap_or(&library);
    let jdk = Jdk::find(None, Some(home))?;
    // That variable is the launcher's alone.
    let variable = |name: &str| match name {
        "JDK_JAVA_OPTIONS" => None,
        _ => std::env::var_os(name),
    };
    let mut options =
        command_line::parse_flags(&jdk.image_flags().unwrap_or_default(), flags, variable)?;
    ensure!(
        options.main.is_empty(),
        "`{}` is no option of the VM",
        options.main.display()
    );
    ensure!(
        options.action == Action::Run && options.inspect.explore.is_none(),
        "one of the options is for the minijvm command alone"
    );
    options.notices.iter().for_each(|notice| tell(notice));
    options.library.is_embedded = true;
    Ok((options, jdk))
}

/// The file that this code was loaded from.
fn own_path() -> Option<PathBuf> {
    // SAFETY: all zeroes are a valid `Dl_info`, and a name that `dladdr` puts there is terminated.
    let name = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(own_path as *const c_void, &mut info);
        CStr::from_ptr(info.dli_fname.as_ref()?)
    };
    std::fs::canonicalize(OsStr::from_bytes(name.to_bytes())).ok()
}
