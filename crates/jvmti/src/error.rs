//! `jvmtiError`: what every function returns. Success is 0.

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

macro_rules! errors {
    ($($name:ident = $code:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Error {
            $($name = $code,)*
        }

        const ALL: &[Error] = &[$(Error::$name,)*];
    };
}

errors! {
    InvalidThread = 10,
    InvalidThreadGroup = 11,
    InvalidPriority = 12,
    ThreadNotSuspended = 13,
    ThreadSuspended = 14,
    ThreadNotAlive = 15,
    InvalidObject = 20,
    InvalidClass = 21,
    ClassNotPrepared = 22,
    InvalidMethodid = 23,
    InvalidLocation = 24,
    InvalidFieldid = 25,
    InvalidModule = 26,
    NoMoreFrames = 31,
    OpaqueFrame = 32,
    TypeMismatch = 34,
    InvalidSlot = 35,
    Duplicate = 40,
    NotFound = 41,
    InvalidMonitor = 50,
    NotMonitorOwner = 51,
    Interrupt = 52,
    InvalidClassFormat = 60,
    CircularClassDefinition = 61,
    FailsVerification = 62,
    UnsupportedRedefinitionMethodAdded = 63,
    UnsupportedRedefinitionSchemaChanged = 64,
    InvalidTypestate = 65,
    UnsupportedRedefinitionHierarchyChanged = 66,
    UnsupportedRedefinitionMethodDeleted = 67,
    UnsupportedVersion = 68,
    NamesDontMatch = 69,
    UnsupportedRedefinitionClassModifiersChanged = 70,
    UnsupportedRedefinitionMethodModifiersChanged = 71,
    UnsupportedRedefinitionClassAttributeChanged = 72,
    UnsupportedOperation = 73,
    UnmodifiableClass = 79,
    UnmodifiableModule = 80,
    NotAvailable = 98,
    MustPossessCapability = 99,
    NullPointer = 100,
    AbsentInformation = 101,
    InvalidEventType = 102,
    IllegalArgument = 103,
    NativeMethod = 104,
    ClassLoaderUnsupported = 106,
    OutOfMemory = 110,
    AccessDenied = 111,
    WrongPhase = 112,
    Internal = 113,
    UnattachedThread = 115,
    InvalidEnvironment = 116,
}

/// A Java exception has no way to the agent. The function's caller discards it.
impl From<runtime::Thrown> for Error {
    fn from(_: runtime::Thrown) -> Error {
        Error::Internal
    }
}

/// The `jvmtiError` for an outcome.
pub(crate) fn code_of(outcome: Result) -> i32 {
    outcome.map_or_else(|error| error as i32, |()| 0)
}

pub(crate) fn require(condition: bool, otherwise: Error) -> Result {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// A count or a position that an agent has passed, which must not be negative.
pub(crate) fn natural(number: i32) -> Result<usize> {
    usize::try_from(number).map_err(|_| Error::IllegalArgument)
}

/// As `jvmti.h` spells it: `JVMTI_ERROR_INVALID_THREAD`.
pub(crate) fn name_of(code: i32) -> Option<String> {
    if code == 0 {
        return Some("JVMTI_ERROR_NONE".into());
    }
    let error = ALL.iter().find(|error| **error as i32 == code)?;
    let mut name = String::from("JVMTI_ERROR");
    for letter in format!("{error:?}").chars() {
        if letter.is_uppercase() {
            name.push('_');
        }
        name.push(letter.to_ascii_uppercase());
    }
    Some(name)
}
