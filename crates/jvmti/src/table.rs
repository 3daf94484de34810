//! The function table, `jvmtiInterface_1_`.
//!
//! A row has the function's number and name in the specification, the phases in which it may be
//! called, any capability that it needs, and its body.

use std::sync::LazyLock;

use runtime::{Handle, Value};

use crate::boundary::{Call, Function};
use crate::capabilities::{self, *};
use crate::classes::{describe, members, modules, prefixes, redefinition};
use crate::debugging::{frames, points, variables};
use crate::environment::{self, Environment};
use crate::error::{Error, Result};
use crate::heap::{tags, walk};
use crate::phase::{ANY, LIVE, ONLOAD, ONLOAD_OR_LIVE, START_OR_LIVE};
use crate::system::{self, ELAPSED, TOTAL_CPU};
use crate::threads::{self, Target, groups, monitors, stack, suspension};
use crate::{events, raw_monitor};

const LENGTH: usize = 156;

/// For the reserved places, and for the few functions that we lack.
fn not_available(_: &Environment) -> Result {
    Err(Error::NotAvailable)
}

macro_rules! table {
    ($($number:literal $name:ident: $phases:ident $(, $needs:expr)? => $body:expr;)*) => {{
        let mut table = [not_available.address::<ANY, NONE>(); LENGTH];
        $(table[$number - 1] = $body.address::<$phases, { NONE $(| $needs)? }>();)*
        table
    }};
}

pub(crate) fn address() -> usize {
    TABLE.as_ptr() as usize
}

static TABLE: LazyLock<[usize; LENGTH]> = LazyLock::new(|| {
    table! {
        46 Allocate: ANY => system::allocate;
        47 Deallocate: ANY => system::deallocate;

        17 GetThreadState: LIVE => threads::state;
        18 GetCurrentThread: START_OR_LIVE => threads::current;
        4 GetAllThreads: LIVE => threads::all;
        5 SuspendThread: LIVE, SUSPEND => suspension::change_one::<true>;
        6 ResumeThread: LIVE, SUSPEND => suspension::change_one::<false>;
        92 SuspendThreadList: LIVE, SUSPEND => suspension::change_list::<true>;
        93 ResumeThreadList: LIVE, SUSPEND => suspension::change_list::<false>;
        118 SuspendAllVirtualThreads: LIVE, SUSPEND | VIRTUAL_THREADS => suspension::change_virtual::<true>;
        119 ResumeAllVirtualThreads: LIVE, SUSPEND | VIRTUAL_THREADS => suspension::change_virtual::<false>;
        7 StopThread: LIVE, SIGNAL_THREAD => threads::stop;
        8 InterruptThread: LIVE, SIGNAL_THREAD => threads::interrupt;
        9 GetThreadInfo: LIVE => threads::info;
        10 GetOwnedMonitorInfo: LIVE, OWNED_MONITOR_INFO => monitors::owned;
        153 GetOwnedMonitorStackDepthInfo: LIVE, OWNED_MONITOR_STACK_DEPTH_INFO => monitors::owned_with_depths;
        11 GetCurrentContendedMonitor: LIVE, CURRENT_CONTENDED_MONITOR => monitors::contended;
        12 RunAgentThread: LIVE => threads::run_agent_thread;
        102 GetThreadLocalStorage: START_OR_LIVE => environment::get_thread_storage;
        103 SetThreadLocalStorage: START_OR_LIVE => environment::set_thread_storage;

        13 GetTopThreadGroups: LIVE => groups::top;
        14 GetThreadGroupInfo: LIVE => groups::info;
        15 GetThreadGroupChildren: LIVE => groups::children;

        104 GetStackTrace: LIVE => stack::trace;
        100 GetAllStackTraces: LIVE => stack::all_traces;
        101 GetThreadListStackTraces: LIVE => stack::listed_traces;
        16 GetFrameCount: LIVE => stack::frame_count;
        19 GetFrameLocation: LIVE => stack::frame_location;
        80 PopFrame: LIVE, POP_FRAME => frames::pop;
        20 NotifyFramePop: LIVE, FRAME_POP_EVENTS => frames::notify_pop;
        67 ClearAllFramePops: LIVE, FRAME_POP_EVENTS => frames::clear_pops;
        81 ForceEarlyReturnObject: LIVE, FORCE_EARLY_RETURN => frames::force_return::<Option<Handle>>;
        82 ForceEarlyReturnInt: LIVE, FORCE_EARLY_RETURN => frames::force_return::<i32>;
        83 ForceEarlyReturnLong: LIVE, FORCE_EARLY_RETURN => frames::force_return::<i64>;
        84 ForceEarlyReturnFloat: LIVE, FORCE_EARLY_RETURN => frames::force_return::<f32>;
        85 ForceEarlyReturnDouble: LIVE, FORCE_EARLY_RETURN => frames::force_return::<f64>;
        86 ForceEarlyReturnVoid: LIVE, FORCE_EARLY_RETURN
            => |cx: &mut Call, thread: Target| frames::force_return(cx, thread, Value::Void);

        106 GetTag: START_OR_LIVE, TAG_OBJECTS => tags::get;
        107 SetTag: START_OR_LIVE, TAG_OBJECTS => tags::set;
        114 GetObjectsWithTags: LIVE, TAG_OBJECTS => tags::find;
        108 ForceGarbageCollection: LIVE => crate::heap::collect;
        115 FollowReferences: LIVE, TAG_OBJECTS => walk::follow_references;
        116 IterateThroughHeap: LIVE, TAG_OBJECTS => walk::iterate;
        // The forerunners of those two, from JVMTI 1.0.
        109 IterateOverObjectsReachableFromObject: LIVE, TAG_OBJECTS => not_available;
        110 IterateOverReachableObjects: LIVE, TAG_OBJECTS => not_available;
        111 IterateOverHeap: LIVE, TAG_OBJECTS => not_available;
        112 IterateOverInstancesOfClass: LIVE, TAG_OBJECTS => not_available;
        156 SetHeapSamplingInterval: ONLOAD_OR_LIVE, SAMPLED_OBJECT_ALLOC_EVENTS => not_available;

        21 GetLocalObject: LIVE, LOCAL_VARIABLES => variables::get_object;
        155 GetLocalInstance: LIVE, LOCAL_VARIABLES => variables::get_receiver;
        22 GetLocalInt: LIVE, LOCAL_VARIABLES => variables::get::<i32>;
        23 GetLocalLong: LIVE, LOCAL_VARIABLES => variables::get::<i64>;
        24 GetLocalFloat: LIVE, LOCAL_VARIABLES => variables::get::<f32>;
        25 GetLocalDouble: LIVE, LOCAL_VARIABLES => variables::get::<f64>;
        26 SetLocalObject: LIVE, LOCAL_VARIABLES => variables::set::<Option<Handle>>;
        27 SetLocalInt: LIVE, LOCAL_VARIABLES => variables::set::<i32>;
        28 SetLocalLong: LIVE, LOCAL_VARIABLES => variables::set::<i64>;
        29 SetLocalFloat: LIVE, LOCAL_VARIABLES => variables::set::<f32>;
        30 SetLocalDouble: LIVE, LOCAL_VARIABLES => variables::set::<f64>;

        38 SetBreakpoint: LIVE, BREAKPOINT_EVENTS => points::change_breakpoint::<true>;
        39 ClearBreakpoint: LIVE, BREAKPOINT_EVENTS => points::change_breakpoint::<false>;
        41 SetFieldAccessWatch: LIVE, FIELD_ACCESS_EVENTS => points::change_access_watch::<true>;
        42 ClearFieldAccessWatch: LIVE, FIELD_ACCESS_EVENTS => points::change_access_watch::<false>;
        43 SetFieldModificationWatch: LIVE, FIELD_MODIFICATION_EVENTS => points::change_modification_watch::<true>;
        44 ClearFieldModificationWatch: LIVE, FIELD_MODIFICATION_EVENTS => points::change_modification_watch::<false>;

        3 GetAllModules: LIVE => modules::all;
        40 GetNamedModule: LIVE => modules::named;
        94 AddModuleReads: LIVE => modules::add_reads;
        95 AddModuleExports: LIVE => modules::add_exports;
        96 AddModuleOpens: LIVE => modules::add_opens;
        97 AddModuleUses: LIVE => modules::add_uses;
        98 AddModuleProvides: LIVE => modules::add_provides;
        99 IsModifiableModule: LIVE => modules::is_modifiable;

        78 GetLoadedClasses: LIVE => describe::loaded;
        79 GetClassLoaderClasses: LIVE => describe::initiated;
        48 GetClassSignature: START_OR_LIVE => describe::signature;
        49 GetClassStatus: START_OR_LIVE => describe::status;
        50 GetSourceFileName: START_OR_LIVE, SOURCE_FILE_NAME => describe::source_file;
        51 GetClassModifiers: START_OR_LIVE => describe::modifiers;
        52 GetClassMethods: START_OR_LIVE => describe::methods;
        53 GetClassFields: START_OR_LIVE => describe::fields;
        54 GetImplementedInterfaces: START_OR_LIVE => describe::interfaces;
        145 GetClassVersionNumbers: START_OR_LIVE => describe::version;
        146 GetConstantPool: START_OR_LIVE, CONSTANT_POOL => describe::constant_pool;
        55 IsInterface: START_OR_LIVE => describe::is_interface;
        56 IsArrayClass: START_OR_LIVE => describe::is_array;
        45 IsModifiableClass: START_OR_LIVE => describe::is_modifiable;
        57 GetClassLoader: START_OR_LIVE => describe::loader;
        90 GetSourceDebugExtension: START_OR_LIVE, SOURCE_DEBUG_EXTENSION => describe::debug_extension;
        152 RetransformClasses: LIVE, RETRANSFORM_CLASSES => redefinition::retransform;
        87 RedefineClasses: LIVE, REDEFINE_CLASSES => redefinition::redefine;

        154 GetObjectSize: START_OR_LIVE => crate::heap::object_size;
        58 GetObjectHashCode: START_OR_LIVE => crate::heap::hash_code;
        59 GetObjectMonitorUsage: LIVE, MONITOR_INFO => monitors::usage;

        60 GetFieldName: START_OR_LIVE => members::field_name;
        61 GetFieldDeclaringClass: START_OR_LIVE => members::field_class;
        62 GetFieldModifiers: START_OR_LIVE => members::field_modifiers;
        63 IsFieldSynthetic: START_OR_LIVE, SYNTHETIC_ATTRIBUTE => members::is_field_synthetic;

        64 GetMethodName: START_OR_LIVE => members::method_name;
        65 GetMethodDeclaringClass: START_OR_LIVE => members::method_class;
        66 GetMethodModifiers: START_OR_LIVE => members::method_modifiers;
        68 GetMaxLocals: START_OR_LIVE => members::max_locals;
        69 GetArgumentsSize: START_OR_LIVE => members::arguments_size;
        70 GetLineNumberTable: START_OR_LIVE, LINE_NUMBERS => members::line_numbers;
        71 GetMethodLocation: START_OR_LIVE => members::extent;
        72 GetLocalVariableTable: LIVE, LOCAL_VARIABLES => members::local_variables;
        75 GetBytecodes: START_OR_LIVE, BYTECODES => members::bytecodes;
        76 IsMethodNative: START_OR_LIVE => members::is_native;
        77 IsMethodSynthetic: START_OR_LIVE, SYNTHETIC_ATTRIBUTE => members::is_method_synthetic;
        91 IsMethodObsolete: START_OR_LIVE => members::is_obsolete;
        73 SetNativeMethodPrefix: ANY, NATIVE_METHOD_PREFIX => prefixes::set_one;
        74 SetNativeMethodPrefixes: ANY, NATIVE_METHOD_PREFIX => prefixes::set_all;

        31 CreateRawMonitor: ONLOAD_OR_LIVE => raw_monitor::create;
        32 DestroyRawMonitor: ONLOAD_OR_LIVE => raw_monitor::destroy;
        33 RawMonitorEnter: ANY => raw_monitor::enter;
        34 RawMonitorExit: ANY => raw_monitor::exit;
        35 RawMonitorWait: ANY => raw_monitor::wait;
        36 RawMonitorNotify: ANY => raw_monitor::notify;
        37 RawMonitorNotifyAll: ANY => raw_monitor::notify_all;

        120 SetJNIFunctionTable: START_OR_LIVE => not_available;
        121 GetJNIFunctionTable: START_OR_LIVE => not_available;

        122 SetEventCallbacks: ONLOAD_OR_LIVE => events::set_callbacks;
        2 SetEventNotificationMode: ONLOAD_OR_LIVE => events::set_notification_mode;
        123 GenerateEvents: LIVE => events::generate;
        124 GetExtensionFunctions: ONLOAD_OR_LIVE => system::extensions;
        125 GetExtensionEvents: ONLOAD_OR_LIVE => system::extensions;
        126 SetExtensionEventCallback: ONLOAD_OR_LIVE => |_: &Environment| Err(Error::IllegalArgument);

        140 GetPotentialCapabilities: ONLOAD_OR_LIVE => capabilities::get_potential;
        142 AddCapabilities: ONLOAD_OR_LIVE => capabilities::add;
        143 RelinquishCapabilities: ONLOAD_OR_LIVE => capabilities::relinquish;
        89 GetCapabilities: ANY => capabilities::get;

        134 GetCurrentThreadCpuTimerInfo: START_OR_LIVE, CURRENT_THREAD_CPU_TIME => system::timer_info::<TOTAL_CPU>;
        135 GetCurrentThreadCpuTime: START_OR_LIVE, CURRENT_THREAD_CPU_TIME => system::current_thread_cpu_time;
        136 GetThreadCpuTimerInfo: LIVE, THREAD_CPU_TIME => system::timer_info::<TOTAL_CPU>;
        137 GetThreadCpuTime: LIVE, THREAD_CPU_TIME => system::thread_cpu_time;
        138 GetTimerInfo: ANY => system::timer_info::<ELAPSED>;
        139 GetTime: ANY => system::time;
        144 GetAvailableProcessors: ANY => system::processors;

        149 AddToBootstrapClassLoaderSearch: ONLOAD_OR_LIVE => system::add_to_boot_search;
        151 AddToSystemClassLoaderSearch: ONLOAD_OR_LIVE => system::add_to_system_search;
        130 GetSystemProperties: ONLOAD_OR_LIVE => system::get_properties;
        131 GetSystemProperty: ONLOAD_OR_LIVE => system::get_property;
        132 SetSystemProperty: ONLOAD => system::set_property;

        133 GetPhase: ANY => system::phase;
        127 DisposeEnvironment: ANY => environment::dispose;
        147 GetEnvironmentLocalStorage: ANY => environment::get_storage;
        148 SetEnvironmentLocalStorage: ANY => environment::set_storage;
        88 GetVersionNumber: ANY => system::version;
        128 GetErrorName: ANY => system::error_name;
        150 SetVerboseFlag: ANY => system::set_verbose;
        129 GetJLocationFormat: ANY => system::location_format;
    }
});
