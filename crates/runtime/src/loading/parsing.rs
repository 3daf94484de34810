//! Parsing a class file and checking its format (JVMS 4.8), with the errors that JVMS 5.3.5 gives.

use std::borrow::Cow;
use std::ops::Deref;

use classfile::{ClassFile, FormatError};

use crate::{Thread, Throws, exception, vm};

/// A class file: borrowed from the mapped module image, or owned.
pub type ClassBytes = Cow<'static, [u8]>;

/// A parsed class file together with the bytes that it points into.
pub(crate) struct OwnedClassFile {
    /// Declared first, so that it is dropped first.
    file: ClassFile<'static>,
    bytes: ClassBytes,
}

impl OwnedClassFile {
    /// `name` is for messages. A `trusted` file, or one from the module image, is not checked.
    pub(crate) fn parse(
        cx: &mut Thread,
        bytes: ClassBytes,
        name: Option<&str>,
        trusted: bool,
    ) -> Throws<OwnedClassFile> {
        OwnedClassFile::try_parse(bytes, name, trusted).map_err(|error| {
            log::debug!("rejecting {}: {error}", name.unwrap_or("a class"));
            let class = match error {
                FormatError::Malformed(_) => exception::CLASS_FORMAT,
                FormatError::UnsupportedVersion(_) => exception::UNSUPPORTED_CLASS_VERSION,
            };
            cx.throw(class, error)
        })
    }

    /// The same, without throwing.
    pub(crate) fn try_parse(
        bytes: ClassBytes,
        name: Option<&str>,
        trusted: bool,
    ) -> Result<OwnedClassFile, FormatError> {
        // SAFETY: the bytes keep their address when `bytes` moves, and outlast the file.
        let content: &'static [u8] = unsafe { &*std::ptr::from_ref(&*bytes) };
        let is_from_image = matches!(bytes, Cow::Borrowed(_));
        let file = parse_and_check(content, name, trusted || is_from_image)?;
        Ok(OwnedClassFile { file, bytes })
    }

    /// The bytes of method area that it takes: its index, and its content unless that is mapped.
    pub(crate) fn size(&self) -> usize {
        let index = self.file.pool.len() * size_of::<u32>();
        match &self.bytes {
            Cow::Owned(bytes) => index + bytes.len(),
            Cow::Borrowed(_) => index,
        }
    }
}

impl Deref for OwnedClassFile {
    type Target = ClassFile<'static>;

    #[inline]
    fn deref(&self) -> &ClassFile<'static> {
        &self.file
    }
}

fn parse_and_check<'a>(
    bytes: &'a [u8],
    name: Option<&str>,
    trusted: bool,
) -> Result<ClassFile<'a>, FormatError> {
    let options = &vm().options;
    let (newest, preview) = (options.java_version + 44, options.preview);
    let file = match ClassFile::parse(bytes) {
        Ok(file) => file,
        Err(error) => {
            // A file that is too new may also fail to parse. Its version is then the error to report.
            classfile::check_version(bytes, name.unwrap_or("<Unknown>"), newest, preview)?;
            return Err(error);
        }
    };
    if !trusted && !file.is_module() {
        file.check_format(newest, preview)?;
    }
    Ok(file)
}
