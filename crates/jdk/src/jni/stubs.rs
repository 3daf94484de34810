//! The `JVM_*` symbols that exist only because the JDK's libraries bind eagerly. The natives that
//! would call them are bound straight to Rust, so each just throws.

use runtime::exception::UNSUPPORTED_OPERATION;

use super::exceptions::throw_in_current_thread;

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
    TABLE.as_ptr() as usize
}

fn unsupported(name: &str) -> usize {
    throw_in_current_thread(
        UNSUPPORTED_OPERATION,
        &format!("minijvm does not implement {name}"),
    );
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
    AddModuleExports AddModuleExportsToAll AddModuleExportsToAllUnnamed AddReadsModule AreNestMates ArrayCopy
    AssertionStatusDirectives BeforeHalt CallStackWalk ConstantPoolGetClassAt ConstantPoolGetClassAtIfLoaded
    ConstantPoolGetClassRefIndexAt ConstantPoolGetDoubleAt ConstantPoolGetFieldAt
    ConstantPoolGetFieldAtIfLoaded ConstantPoolGetFloatAt ConstantPoolGetIntAt ConstantPoolGetLongAt
    ConstantPoolGetMemberRefInfoAt ConstantPoolGetMethodAt ConstantPoolGetMethodAtIfLoaded
    ConstantPoolGetNameAndTypeRefIndexAt ConstantPoolGetNameAndTypeRefInfoAt ConstantPoolGetSize
    ConstantPoolGetStringAt ConstantPoolGetTagAt ConstantPoolGetUTF8At CreateThreadSnapshot
    CurrentCarrierThread CurrentThread DefineArchivedModules DefineClassWithSource DefineModule
    DesiredAssertionStatus DumpClassListToFile DumpDynamicArchive DumpThreads
    EnsureMaterializedForStackWalk_func ExpandStackFrameInfo FillInStackTrace FindClassFromBootLoader
    FindClassFromCaller FindClassFromClass FindLoadedClass FindPrimitiveClass FindScopedValueBindings
    FindSignal FreeMemory GC GetAllThreads GetAndClearReferencePendingList GetArrayElement GetArrayLength
    GetCDSConfigStatus GetCPClassNameUTF GetCPFieldClassNameUTF GetCPFieldModifiers GetCPFieldSignatureUTF
    GetCPMethodClassNameUTF GetCPMethodModifiers GetCPMethodNameUTF GetCPMethodSignatureUTF GetCallerClass
    GetClassAccessFlags GetClassAnnotations GetClassCPEntriesCount GetClassCPTypes GetClassConstantPool
    GetClassContext GetClassDeclaredConstructors GetClassDeclaredFields GetClassDeclaredMethods
    GetClassFieldsCount GetClassFileVersion GetClassInterfaces GetClassMethodsCount GetClassModifiers
    GetClassNameUTF GetClassSignature GetClassSigners GetClassTypeAnnotations GetDeclaredClasses
    GetDeclaringClass GetEnclosingMethodInfo GetExtendedNPEMessage GetFieldIxModifiers GetFieldTypeAnnotations
    GetInheritedAccessControlContext GetMethodIxArgsSize GetMethodIxByteCode GetMethodIxByteCodeLength
    GetMethodIxExceptionIndexes GetMethodIxExceptionTableEntry GetMethodIxExceptionTableLength
    GetMethodIxExceptionsCount GetMethodIxLocalsCount GetMethodIxMaxStack GetMethodIxModifiers
    GetMethodIxNameUTF GetMethodIxSignatureUTF GetMethodParameters GetMethodTypeAnnotations
    GetNanoTimeAdjustment GetNestHost GetNestMembers GetNextThreadIdOffset GetPermittedSubclasses
    GetPrimitiveArrayElement GetProperties GetProtectionDomain GetRandomSeedForDumping GetRecordComponents
    GetSimpleBinaryName GetStackAccessControlContext GetStackTrace GetSystemPackage GetSystemPackages
    GetTemporaryDirectory GetVmArguments Halt HasReferencePendingList HoldsLock IHashCode InitAgentProperties
    InitClassName InitStackTraceElement InitStackTraceElementArray InitializeFromArchive InternString
    Interrupt InvokeMethod IsArrayClass IsCDSDumpingEnabled IsConstructorIx IsContinuationsSupported
    IsDumpingClassList IsFinalizationEnabled IsForeignLinkerSupported IsHiddenClass IsInterface
    IsPreviewEnabled IsPrimitiveClass IsRecord IsSameClassPackage IsSharingEnabled IsThreadAlive
    IsVMGeneratedMethodIx
    LatestUserDefinedLoader LogLambdaFormInvoker LookupDefineClass LookupLambdaProxyClassFromArchive MaxMemory
    MoreStackWalk NeedsClassInitBarrierForCDS NewArray NewInstanceFromConstructor NewMultiArray
    PhantomReferenceRefersTo RaiseSignal ReferenceClear ReferenceRefersTo
    RegisterContinuationMethods RegisterLambdaProxyClassForArchiving RegisterSignal ReleaseUTF
    ReportFinalizationComplete ResumeThread ScopedValueCache SetArrayElement SetBootLoaderUnnamedModule
    SetClassSigners SetCurrentThread SetNativeThreadName SetPrimitiveArrayElement SetScopedValueCache
    SetStackWalkContinuation SetThreadPriority Sleep SleepNanos StartThread StopThread SupportsCX8
    SuspendThread TakeVirtualThreadListToUnblock TotalMemory VirtualThreadDisableSuspend VirtualThreadEnd
    VirtualThreadHideFrames VirtualThreadMount VirtualThreadPinnedEvent VirtualThreadStart
    VirtualThreadUnmount WaitForReferencePendingList Yield
}
