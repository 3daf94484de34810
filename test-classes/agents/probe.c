/* A native agent that calls the functions which the JDK's own two agents do not, and misuses some. */

#include <jvmti.h>
#include <stdio.h>
#include <string.h>

static jvmtiEnv *ti;
static jrawMonitorID lock;
static jlong freed_tag;
static int collections, has_helper_run;

#define SAY(...) (printf(__VA_ARGS__), putchar('\n'), fflush(stdout))
#define TI(function, ...) (*ti)->function(ti, __VA_ARGS__)
#define MUST(function, ...) must(#function, TI(function, __VA_ARGS__))
#define SHOW(function, ...) show(#function, TI(function, __VA_ARGS__))

static void show(const char *function, jvmtiError error) {
    char *name;
    TI(GetErrorName, error, &name);
    SAY("%s: %s", function, name);
    TI(Deallocate, (unsigned char *) name);
}

static void must(const char *function, jvmtiError error) {
    if (error != JVMTI_ERROR_NONE) show(function, error);
}

static void say_phase(const char *event) {
    jvmtiPhase phase;
    MUST(GetPhase, &phase);
    SAY("%s in phase %d", event, phase);
}

static void say_thread(const char *event, jthread thread) {
    jvmtiThreadInfo info;
    if (TI(GetThreadInfo, thread, &info) == JVMTI_ERROR_NONE && !strcmp(info.name, "worker")) SAY("%s worker", event);
}

static void say_class(const char *event, jclass class) {
    char *signature;
    jint status;
    MUST(GetClassSignature, class, &signature, NULL);
    MUST(GetClassStatus, class, &status);
    if (!strcmp(signature, "LProbed$Node;")) SAY("%s %s, status %d", event, signature, status);
}

static void JNICALL on_start(jvmtiEnv *env, JNIEnv *jni) { say_phase("VMStart"); }
static void JNICALL on_init(jvmtiEnv *env, JNIEnv *jni, jthread thread) { say_phase("VMInit"); }
static void JNICALL on_death(jvmtiEnv *env, JNIEnv *jni) { say_phase("VMDeath"); }
static void JNICALL on_thread_start(jvmtiEnv *env, JNIEnv *jni, jthread thread) { say_thread("ThreadStart", thread); }
static void JNICALL on_thread_end(jvmtiEnv *env, JNIEnv *jni, jthread thread) { say_thread("ThreadEnd", thread); }
static void JNICALL on_load(jvmtiEnv *env, JNIEnv *jni, jthread thread, jclass class) { say_class("ClassLoad", class); }
static void JNICALL on_prepare(jvmtiEnv *env, JNIEnv *jni, jthread thread, jclass class) { say_class("ClassPrepare", class); }
static void JNICALL on_collected(jvmtiEnv *env) { collections++; }

static void JNICALL on_free(jvmtiEnv *env, jlong tag) {
    MUST(RawMonitorEnter, lock);
    freed_tag = tag;
    MUST(RawMonitorNotifyAll, lock);
    MUST(RawMonitorExit, lock);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    SAY("options %s, an unknown version gives %d", options, (*vm)->GetEnv(vm, (void **) &ti, JVMTI_VERSION + (50 << 16)));
    if ((*vm)->GetEnv(vm, (void **) &ti, JVMTI_VERSION) != JNI_OK) return JNI_ERR;
    if (!strcmp(options, "fail")) return JNI_ERR;
    if (!strcmp(options, "greedy")) {
        jvmtiCapabilities wanted = {.can_generate_compiled_method_load_events = 1};
        SHOW(AddCapabilities, &wanted);
        SHOW(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, NULL);
        return JNI_OK;
    }
    say_phase("Agent_OnLoad");
    jint count;
    jthread *threads;
    SHOW(GetAllThreads, &count, &threads);
    SHOW(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_BREAKPOINT, NULL);
    SHOW(SetEventNotificationMode, JVMTI_ENABLE, 30, NULL);
    SHOW(SetSystemProperty, "java.vm.name", "other");
    MUST(SetSystemProperty, "probed", "yes");

    jvmtiCapabilities wanted = {
        .can_tag_objects = 1, .can_generate_object_free_events = 1, .can_generate_garbage_collection_events = 1,
        .can_get_monitor_info = 1, .can_set_native_method_prefix = 1, .can_get_line_numbers = 1,
    };
    MUST(AddCapabilities, &wanted);
    MUST(SetNativeMethodPrefix, "wrapped_");
    MUST(CreateRawMonitor, "probe", &lock);
    jvmtiEventCallbacks callbacks = {
        .VMStart = on_start, .VMInit = on_init, .VMDeath = on_death, .ThreadStart = on_thread_start,
        .ThreadEnd = on_thread_end, .ClassLoad = on_load, .ClassPrepare = on_prepare,
        .GarbageCollectionFinish = on_collected, .ObjectFree = on_free,
    };
    MUST(SetEventCallbacks, &callbacks, sizeof callbacks);
    jvmtiEvent events[] = {
        JVMTI_EVENT_VM_START, JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH, JVMTI_EVENT_THREAD_START,
        JVMTI_EVENT_THREAD_END, JVMTI_EVENT_CLASS_LOAD, JVMTI_EVENT_CLASS_PREPARE,
        JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, JVMTI_EVENT_OBJECT_FREE,
    };
    for (size_t i = 0; i < sizeof events / sizeof *events; i++) MUST(SetEventNotificationMode, JVMTI_ENABLE, events[i], NULL);
    return JNI_OK;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) { say_phase("Agent_OnUnload"); }

JNIEXPORT jint JNICALL Java_Probed_answer(JNIEnv *jni, jclass class) { return 41; }

/* The order of a walk is the VM's choice, so these only add up what they see. */
static jint JNICALL on_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
        jlong referrer_class_tag, jlong size, jlong *tag, jlong *referrer_tag, jint length, void *total) {
    if (kind != JVMTI_HEAP_REFERENCE_FIELD || referrer_class_tag == 0) return 0;
    *(int *) total += 1000 * info->field.index;
    return JVMTI_VISIT_OBJECTS;
}

static jint JNICALL on_field(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
        jlong *tag, jvalue value, jvmtiPrimitiveType type, void *total) {
    if (class_tag != 0 && kind == JVMTI_HEAP_REFERENCE_FIELD) *(int *) total += value.i;
    return 0;
}

static jint JNICALL on_array(jlong class_tag, jlong size, jlong *tag, jint count, jvmtiPrimitiveType type,
        const void *elements, void *total) {
    for (int i = 0; i < count; i++) *(int *) total += 100 * ((const jint *) elements)[i];
    return 0;
}

static void walk_heap(JNIEnv *jni, jobject first, jobject garbage) {
    MUST(SetTag, (*jni)->GetObjectClass(jni, first), 1);
    MUST(SetTag, first, 2);
    MUST(SetTag, garbage, 3);
    must("ForceGarbageCollection", (*ti)->ForceGarbageCollection(ti));
    jlong tag = 2;
    jint count;
    jobject *found;
    MUST(GetObjectsWithTags, 1, &tag, &count, &found, NULL);
    SAY("tagged %d %d, collected %d", count, (*jni)->IsSameObject(jni, found[0], first), collections > 0);

    int total = 0;
    jvmtiHeapCallbacks callbacks = {.heap_reference_callback = on_reference, .primitive_field_callback = on_field};
    MUST(FollowReferences, 0, NULL, first, &callbacks, &total);
    SAY("reachable %d", total);
    total = 0;
    callbacks.array_primitive_value_callback = on_array;
    MUST(IterateThroughHeap, JVMTI_HEAP_FILTER_UNTAGGED, NULL, &callbacks, &total);
    SAY("in the heap %d", total);
}

static void walk_stack(void) {
    jthread self;
    jvmtiStackInfo *stack;
    MUST(GetCurrentThread, &self);
    MUST(GetThreadListStackTraces, 1, &self, 10, &stack);
    for (int i = 0; i < stack->frame_count; i++) {
        char *name;
        jint lines;
        jvmtiLineNumberEntry *table;
        MUST(GetMethodName, stack->frame_buffer[i].method, &name, NULL, NULL);
        SAY("at %s %ld, state %x", name, (long) stack->frame_buffer[i].location, stack->state);
        SHOW(GetLineNumberTable, stack->frame_buffer[i].method, &lines, &table);
    }
    jvmtiFrameInfo frame;
    jint count;
    MUST(GetStackTrace, NULL, -1, 1, &frame, &count);
    SAY("outermost %d", frame.method == stack->frame_buffer[1].method);
    SHOW(GetStackTrace, NULL, 2, 1, &frame, &count);
    SHOW(GetFrameLocation, NULL, 2, &frame.method, &frame.location);
}

static void JNICALL helper(jvmtiEnv *env, JNIEnv *jni, void *argument) {
    MUST(RawMonitorEnter, lock);
    *(int *) argument = 1;
    MUST(RawMonitorNotify, lock);
    MUST(RawMonitorExit, lock);
}

JNIEXPORT void JNICALL Java_Probed_inspect(JNIEnv *jni, jclass class, jobject first, jobject garbage, jthread unstarted) {
    walk_heap(jni, first, garbage);
    walk_stack();
    jvmtiMonitorUsage usage;
    MUST(GetObjectMonitorUsage, first, &usage);
    SAY("entered %d, waiting %d", usage.entry_count, usage.waiter_count);

    jint number;
    SHOW(GetFrameCount, unstarted, &number);
    SHOW(GetFrameCount, first, &number);
    SHOW(GetClassStatus, first, &number);
    SHOW(GetClassStatus, class, NULL);
    SHOW(SuspendThread, unstarted);
    SHOW(RawMonitorExit, lock);
    jvmtiCapabilities late = {.can_generate_breakpoint_events = 1};
    SHOW(AddCapabilities, &late);

    MUST(RawMonitorEnter, lock);
    MUST(RawMonitorEnter, lock);
    MUST(RunAgentThread, unstarted, helper, &has_helper_run, JVMTI_THREAD_NORM_PRIORITY);
    while (!has_helper_run) MUST(RawMonitorWait, lock, 0);
    MUST(RawMonitorExit, lock);
    SHOW(RawMonitorExit, lock);
}

JNIEXPORT jint JNICALL Java_Probed_awaitFreed(JNIEnv *jni, jclass class) {
    must("ForceGarbageCollection", (*ti)->ForceGarbageCollection(ti));
    MUST(RawMonitorEnter, lock);
    while (freed_tag == 0) MUST(RawMonitorWait, lock, 0);
    MUST(RawMonitorExit, lock);
    return (jint) freed_tag;
}
