//! Shared libraries.

use std::ffi::{CStr, CString};

/// A handle from `dlopen`. Only this module makes one, though C code may pass one back.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Library(std::num::NonZeroUsize);

impl Library {
    /// The error names the file and the cause.
    pub fn open(path: &[u8]) -> Result<Library, String> {
        let path = CString::new(path).map_err(|error| error.to_string())?;
        // SAFETY: the path is terminated.
        let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) } as usize;
        handle.try_into().map(Library).map_err(|_| {
            // SAFETY: there is a message after a failure.
            let cause = unsafe { CStr::from_ptr(libc::dlerror()) };
            format!("{}: {}", path.to_string_lossy(), cause.to_string_lossy())
        })
    }

    /// The address of a symbol in `library`, or with none in any of the process's global libraries.
    pub fn find(library: Option<Library>, name: &[u8]) -> Option<usize> {
        let name = CString::new(name).ok()?;
        let handle = library.map_or(libc::RTLD_DEFAULT, |library| library.0.get() as _);
        // SAFETY: the handle is open, and the name terminated.
        let address = unsafe { libc::dlsym(handle, name.as_ptr()) };
        (!address.is_null()).then_some(address as usize)
    }

    /// # Safety
    /// Neither the handle nor what was found through it is used again.
    pub unsafe fn close(self) {
        // SAFETY: the caller's promise.
        unsafe { libc::dlclose(self.0.get() as _) };
    }
}

/// Where `System.loadLibrary` looks after `LD_LIBRARY_PATH`, Debian's folders included.
pub fn folders() -> String {
    let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
    format!(
        "/usr/java/packages/lib:/usr/{multiarch}/jni:/{multiarch}:/usr/{multiarch}:/usr/lib/jni:\
         /usr/lib64:/lib64:/lib:/usr/lib"
    )
}
