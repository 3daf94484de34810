//! HotSpot's flags that have no row in our table: those we ignore, and those we refuse.
//!
//! A flag is ignored only if a program does the same without it. Each list holds names with spaces
//! between them; a name that ends in `*` stands for all that start so.

const TUNING: &str = "-server -client -Xint -Xmixed -Xcomp -Xbatch -Xshare -Xrs -Xnoclassgc -Xcheck -Xdiag \
    -Xdebug -Xfuture -Xincgc -Xmaxf* -Xminf* -Xoss* -Xmaxjitcodesize* --illegal-access";

const TUNING_XX: &str = "UseSerialGC UseParallelGC UseParallelOldGC UseG1GC UseZGC UseShenandoahGC UseEpsilonGC \
    G1* ZGenerational ZCollectionInterval ZUncommit* Shenandoah* ParallelGCThreads ConcGCThreads ParallelRefProc* \
    MaxGCPauseMillis GCPauseIntervalMillis GCTimeRatio GCTimeLimit GCHeapFreeLimit UseGCOverheadLimit GCLocker* \
    InitiatingHeapOccupancyPercent UseAdaptiveSizePolicy AdaptiveSize* UseDynamicNumberOf* ScavengeBeforeFullGC \
    ExplicitGCInvokesConcurrent MinHeapFreeRatio MaxHeapFreeRatio MinHeapSize SoftMaxHeapSize ShrinkHeapInSteps \
    MaxRAM MinRAMPercentage InitialRAMPercentage TargetSurvivorRatio InitialTenuringThreshold InitialSurvivorRatio \
    OldSize ResizeTLAB MinTLABSize ResizePLAB SoftRefLRUPolicyMSPerMB UseStringDeduplication StringDeduplication* \
    StringTableSize CompactStrings OptimizeStringConcat AlwaysPreTouch UseLargePages* LargePageSizeInBytes \
    UseTransparentHugePages UseNUMA* UseCondCardMark UseContainerSupport AlwaysActAsServerClassMachine \
    NeverActAsServerClassMachine AggressiveHeap UseCompressedOops UseCompressedClassPointers UseCompactObjectHeaders \
    ObjectAlignmentInBytes MetaspaceSize MinMetaspaceFreeRatio MaxMetaspaceFreeRatio CompressedClassSpaceSize \
    ClassUnloading* PermSize MaxPermSize Tier* CICompiler* CompileCommand* CompileThreshold* CompilationMode \
    CompilerThreadStackSize VMThreadStackSize BackgroundCompilation UseCompiler UseInterpreter UseOnStackReplacement \
    ReservedCodeCacheSize InitialCodeCacheSize UseCodeCacheFlushing SegmentedCodeCache NonProfiledCodeHeapSize \
    ProfiledCodeHeapSize NonNMethodCodeHeapSize Inline* MaxInline* FreqInlineSize MaxTrivialSize MaxNodeLimit \
    DontCompileHugeMethods DoEscapeAnalysis EliminateAllocations EliminateLocks UseSuperWord UseAVX UseSSE \
    LoopUnrollLimit UseCountedLoopSafepoints LoopStripMiningIter TypeProfile* PerMethodRecompilationCutoff \
    PerBytecodeRecompilationCutoff AutoBoxCacheMax EnableJVMCI* UseJVMCI* UseBiasedLocking BiasedLocking* \
    RestrictContended EnableContended UseThreadPriorities ThreadPriorityPolicy GuaranteedSafepointInterval \
    OmitStackTraceInFastThrow PreserveFramePointer DebugNonSafepoints SharedArchiveFile AutoCreateSharedArchive \
    UseSharedSpaces VerifySharedSpaces AOTCache AOTMode AOTClassLinking UsePerfData PerfDisableSharedMem \
    DisableAttachMechanism EnableDynamicAgentLoading ReduceSignalUsage MaxFDLimit ErrorFile CreateCoredumpOnCrash \
    SuppressFatalErrorMessage PrintWarnings DisplayVMOutputToStderr DisplayVMOutputToStdout NativeMemoryTracking \
    UnlockExperimentalVMOptions UnlockDiagnosticVMOptions IgnoreUnrecognizedVMOptions";

const LACKING: &[(&str, &str)] = &[
    ("Java agents", "-javaagent"),
    (
        "native agents or debugger interface (JVMTI)",
        "-agentlib -agentpath -Xrun*",
    ),
    ("flight recorder", "StartFlightRecording FlightRecorder*"),
    (
        "class-data archives",
        "-Xshare:dump ArchiveClassesAtExit DumpLoadedClassList AOTCacheOutput",
    ),
    ("commands to run on errors", "OnError OnOutOfMemoryError"),
    (
        "HotSpot option files (it reads @files)",
        "Flags VMOptionsFile",
    ),
    (
        "HotSpot diagnostics",
        "PrintFlags* PrintCompilation PrintAssembly PrintCommandLineFlags PrintVMOptions",
    ),
    ("splash screen", "-splash"),
    (
        "way to replace the boot class path (see --patch-module)",
        "-Xbootclasspath",
    ),
    (
        "launcher queries",
        "--list-modules --describe-module -d --validate-modules --dry-run -XshowSettings",
    ),
];

pub fn only_tunes_hotspot(flag: &str) -> bool {
    is_listed(
        flag,
        if flag.starts_with("-XX:") {
            TUNING_XX
        } else {
            TUNING
        },
    )
}

/// What minijvm would need in order to obey `flag`.
pub fn lack(flag: &str) -> Option<&'static str> {
    LACKING
        .iter()
        .find(|(_, names)| is_listed(flag, names))
        .map(|&(lack, _)| lack)
}

/// The ignored flags, as candidates for a suggestion.
pub fn spellings() -> impl Iterator<Item = String> {
    let xx = TUNING_XX.split(' ').map(|name| format!("-XX:{name}"));
    TUNING
        .split(' ')
        .map(String::from)
        .chain(xx)
        .filter(|name| !name.ends_with('*'))
}

fn is_listed(flag: &str, names: &str) -> bool {
    let flag = flag
        .strip_prefix("-XX:")
        .map_or(flag, |name| name.trim_start_matches(['+', '-']));
    names.split(' ').any(|name| match name.strip_suffix('*') {
        Some(start) => flag.starts_with(start),
        None => flag
            .strip_prefix(name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['=', ':'])),
    })
}
