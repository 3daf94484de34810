//! The `JVM_*` symbols that the JDK's native libraries import from `libjvm.so`.
//!
//! The libraries bind eagerly, so every symbol must exist. Most are reached only through a Java
//! native that is bound straight to Rust, and are stubs that throw.

use std::ptr::from_ref;

use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;
use runtime::{exception, vm};

use super::convert::{Text, enter};
use super::env::Env;
use super::invocation;
use super::library::Library;

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadLibrary(path: Text, throws: bool) -> Library {
    open(Library::open(path.bytes().unwrap_or_default()), throws)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> Library {
    open(Library::open_in_jdk("libzip.so"), false)
}

fn open(result: Result<Library, String>, throws: bool) -> Library {
    result.unwrap_or_else(|why| {
        if throws {
            throw(exception::UNSATISFIED_LINK, &why);
        }
        Library(0)
    })
}

#[unsafe(no_mangle)]
extern "C" fn JVM_UnloadLibrary(library: Library) {
    // SAFETY: the class library closes each handle once, when its loader has been collected.
    unsafe { libc::dlclose(library.0 as _) };
}

#[unsafe(no_mangle)]
extern "C" fn JVM_FindLibraryEntry(library: Library, name: Text) -> usize {
    library.find(name.bytes().unwrap_or_default())
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    invocation::is_supported(version)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> bool {
    false
}

/// Paths need no translation on Linux.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: Text) -> Text {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_ActiveProcessorCount() -> i32 {
    crate::natives::available_processors() as i32
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsUseContainerSupport() -> bool {
    true
}

/// Whether a control group limits this process's memory.
#[unsafe(no_mangle)]
extern "C" fn JVM_IsContainerized() -> bool {
    // SAFETY: `sysconf` only reads.
    let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
    heap::machine_memory() < physical as usize
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime() -> i64 {
    vm().now().as_nanos() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_CurrentTimeMillis() -> i64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as i64)
}

/// Milliseconds since the whole heap was last collected.
#[unsafe(no_mangle)]
extern "C" fn JVM_MaxObjectInspectionAge() -> i64 {
    let last = vm().heap.statistics().full.last.map(|pause| pause.start + pause.duration);
    vm().now().saturating_sub(last.unwrap_or_default()).as_millis() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMutex> {
    Box::new(RawMutex::INIT)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_monitor: Box<RawMutex>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMutex) -> i32 {
    monitor.lock();
    0
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorExit(monitor: &RawMutex) {
    // SAFETY: C code exits only what it has entered.
    unsafe { monitor.unlock() }
}

/// The table of the management libraries. The beans' natives are bound to Rust, so the libraries
/// need only its third entry, to load.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement() -> usize {
    extern "C" fn version() -> usize {
        0x2004_0000
    }
    extern "C" fn other() -> usize {
        unsupported("a function of JVM_GetManagement's table")
    }
    static TABLE: [extern "C" fn() -> usize; 64] = {
        let mut table = [other as _; 64];
        table[2] = version as _;
        table
    };
    from_ref(&TABLE) as usize
}

fn throw(class: &str, message: &str) {
    enter(Env::current().expect("the JDK calls its VM on attached threads"), |cx| {
        _ = cx.throw(class, message)
    });
}

fn unsupported(name: &str) -> usize {
    throw(exception::UNSUPPORTED_OPERATION, &format!("minijvm does not implement {name}"));
    0
}

macro_rules! stubs {
    ($($name:ident)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("JVM_", stringify!($name)))]
            extern "C" fn stub() -> usize {
                unsupported(concat!("JVM_", stringify!($name)))
            }
        };
    )*};
}

stubs! {
    AddModuleExports AddModuleExportsToAll AddModuleExportsToAllUnnamed AddReadsModule AreNestMates
    ArrayCopy AssertionStatusDirectives BeforeHalt CallStackWalk ConstantPoolGetClassAt
    ConstantPoolGetClassAtIfLoaded ConstantPoolGetClassRefIndexAt ConstantPoolGetDoubleAt
    ConstantPoolGetFieldAt ConstantPoolGetFieldAtIfLoaded ConstantPoolGetFloatAt ConstantPoolGetIntAt
    ConstantPoolGetLongAt ConstantPoolGetMemberRefInfoAt ConstantPoolGetMethodAt
    ConstantPoolGetMethodAtIfLoaded ConstantPoolGetNameAndTypeRefIndexAt ConstantPoolGetNameAndTypeRefInfoAt
    ConstantPoolGetSize ConstantPoolGetStringAt ConstantPoolGetTagAt ConstantPoolGetUTF8At
    CreateThreadSnapshot CurrentCarrierThread CurrentThread DefineArchivedModules DefineClassWithSource
    DefineModule DesiredAssertionStatus DumpClassListToFile DumpDynamicArchive DumpThreads
    EnsureMaterializedForStackWalk_func ExpandStackFrameInfo FillInStackTrace FindClassFromBootLoader
    FindClassFromCaller FindClassFromClass FindLoadedClass FindPrimitiveClass FindScopedValueBindings
    FindSignal FreeMemory GC GetAllThreads GetAndClearReferencePendingList GetArrayElement GetArrayLength
    GetCDSConfigStatus GetCPClassNameUTF GetCPFieldClassNameUTF GetCPFieldModifiers GetCPFieldSignatureUTF
    GetCPMethodClassNameUTF GetCPMethodModifiers GetCPMethodNameUTF GetCPMethodSignatureUTF GetCallerClass
    GetClassAccessFlags GetClassAnnotations GetClassCPEntriesCount GetClassCPTypes GetClassConstantPool
    GetClassContext GetClassDeclaredConstructors GetClassDeclaredFields GetClassDeclaredMethods
    GetClassFieldsCount GetClassFileVersion GetClassInterfaces GetClassMethodsCount GetClassModifiers
    GetClassNameUTF GetClassSignature GetClassSigners GetClassTypeAnnotations GetDeclaredClasses
    GetDeclaringClass GetEnclosingMethodInfo GetExtendedNPEMessage GetFieldIxModifiers
    GetFieldTypeAnnotations GetInheritedAccessControlContext GetMethodIxArgsSize GetMethodIxByteCode
    GetMethodIxByteCodeLength GetMethodIxExceptionIndexes GetMethodIxExceptionTableEntry
    GetMethodIxExceptionTableLength GetMethodIxExceptionsCount GetMethodIxLocalsCount GetMethodIxMaxStack
    GetMethodIxModifiers GetMethodIxNameUTF GetMethodIxSignatureUTF GetMethodParameters
    GetMethodTypeAnnotations GetNanoTimeAdjustment GetNestHost GetNestMembers GetNextThreadIdOffset
    GetPermittedSubclasses GetPrimitiveArrayElement GetProperties GetProtectionDomain
    GetRandomSeedForDumping GetRecordComponents GetSimpleBinaryName GetStackAccessControlContext
    GetStackTrace GetSystemPackage GetSystemPackages GetTemporaryDirectory GetVmArguments Halt HasReferencePendingList HoldsLock
    IHashCode InitAgentProperties InitClassName InitStackTraceElement InitStackTraceElementArray
    InitializeFromArchive InternString Interrupt InvokeMethod IsArrayClass IsCDSDumpingEnabled
    IsConstructorIx IsContinuationsSupported IsDumpingClassList IsFinalizationEnabled
    IsForeignLinkerSupported IsHiddenClass IsInterface IsPreviewEnabled IsPrimitiveClass IsRecord
    IsSameClassPackage IsSharingEnabled IsVMGeneratedMethodIx LatestUserDefinedLoader LogLambdaFormInvoker
    LookupDefineClass LookupLambdaProxyClassFromArchive MaxMemory MoreStackWalk NeedsClassInitBarrierForCDS
    NewArray NewInstanceFromConstructor NewMultiArray PhantomReferenceRefersTo
    PrintWarningAtDynamicAgentLoad RaiseSignal ReferenceClear ReferenceRefersTo RegisterContinuationMethods
    RegisterLambdaProxyClassForArchiving RegisterSignal ReleaseUTF ReportFinalizationComplete ResumeThread
    ScopedValueCache SetArrayElement SetBootLoaderUnnamedModule SetClassSigners SetCurrentThread
    SetNativeThreadName SetPrimitiveArrayElement SetScopedValueCache SetStackWalkContinuation
    SetThreadPriority Sleep SleepNanos StartThread StopThread SupportsCX8 SuspendThread
    TakeVirtualThreadListToUnblock TotalMemory VirtualThreadDisableSuspend VirtualThreadEnd
    VirtualThreadHideFrames VirtualThreadMount VirtualThreadPinnedEvent VirtualThreadStart
    VirtualThreadUnmount WaitForReferencePendingList Yield
}
