//! Which class-file versions a JDK reads (JVMS 4.1), with HotSpot's messages for the others.

use crate::FormatError;
use crate::class::read_version;
use crate::reader::Reader;

const FIRST_MAJOR: u16 = 45;
/// From this version on, the minor version is 0 or marks the use of preview features.
const FIRST_WITH_PREVIEW: u16 = 56;
const PREVIEW_MINOR: u16 = u16::MAX;

/// Checks the version of the class called `name`. This is also for bytes that cannot be parsed, since
/// a newer format may be the cause.
pub fn check_version(
    bytes: &[u8],
    name: &str,
    max_major: u16,
    preview: bool,
) -> Result<(), FormatError> {
    let (minor, major) = read_version(&mut Reader::new(bytes))?;
    let version = format_args!("(class file version {major}.{minor})");
    let message = if major < FIRST_MAJOR {
        format!("{name} {version} was compiled with an invalid major version")
    } else if major > max_major {
        format!(
            "{name} has been compiled by a more recent version of the Java Runtime {version}, this version \
             of the Java Runtime only recognizes class file versions up to {max_major}.0"
        )
    } else if major < FIRST_WITH_PREVIEW || minor == 0 {
        return Ok(());
    } else if minor != PREVIEW_MINOR {
        format!("{name} {version} was compiled with an invalid non-zero minor version")
    } else if major != max_major {
        format!(
            "{name} {version} was compiled with preview features that are unsupported. This version of the \
             Java Runtime only recognizes preview features for class file version {max_major}.{PREVIEW_MINOR}"
        )
    } else if !preview {
        format!(
            "Preview features are not enabled for {name} {version}. Try running with '--enable-preview'"
        )
    } else {
        return Ok(());
    };
    Err(FormatError::UnsupportedVersion(message))
}
