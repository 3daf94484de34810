/* What libraries do at the edges of the JNI specification, and the ways in which they fail. */
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>
#include <xmmintrin.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(, __VA_ARGS__))
#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_JniCorners_##name(JNIEnv *env, jclass self, __VA_ARGS__)

static JavaVM *vm;

static void run(JNIEnv *env, jobject task) {
    JNI(CallVoidMethod, task, JNI(GetMethodID, JNI(FindClass, "java/lang/Runnable"), "run", "()V"));
}

static void call_twice(JNIEnv *env, jclass class, jmethodID method, ...) {
    va_list list;
    va_start(list, method);
    JNI(CallStaticVoidMethodV, class, method, list);
    JNI(CallStaticVoidMethodV, class, method, list);
    va_end(list);
}

NATIVE(void, showTwice, jint x, jdouble y) {
    jclass box = JNI(FindClass, "JniCorners$Box");
    call_twice(env, box, JNI(GetStaticMethodID, box, "show", "(ID)V"), x, y);
}

NATIVE(void, showMany, jintArray array) {
    jmethodID show = JNI(GetStaticMethodID, self, "show", "(ZBCSIJFD[I)V");
    JNI(CallStaticVoidMethod, self, show, JNI_TRUE, -2, 'c', -4, 5, (jlong)6 << 40, 7.5f, 8.25, array);
}

NATIVE(jobject, allocate, jclass class) { return JNI(AllocObject, class); }

NATIVE(jobject, constructLater, jint value) {
    jclass class = JNI(FindClass, "JniCorners$Box");
    jobject box = JNI(AllocObject, class);
    JNI(CallVoidMethod, box, JNI(GetMethodID, class, "<init>", "(I)V"), value);
    return box;
}

NATIVE(jboolean, isAssignable, jclass from, jclass to) { return JNI(IsAssignableFrom, from, to); }

/* Keeps a queue of references, so that the one deleted is never the newest. */
NATIVE(jboolean, churnReusesReferences, jint rounds) {
    enum { LENGTH = 50 };
    jarray queue[LENGTH] = {0}, early = NULL;
    jboolean is_reused = JNI_FALSE;
    for (int i = 0; i < rounds; i++) {
        jarray *place = &queue[i % LENGTH];
        if (*place && JNI(GetArrayLength, *place) != i % LENGTH) abort();
        JNI(DeleteLocalRef, *place);
        if (i % 7 == 0) JNI(PushLocalFrame, 1);
        *place = JNI(NewIntArray, i % LENGTH);
        if (i % 7 == 0) *place = JNI(PopLocalFrame, *place);
        is_reused |= *place == early;
        if (i == rounds / 2) early = *place;
    }
    return is_reused;
}

static void detach(void *unused) { (*vm)->DetachCurrentThread(vm); }

static void *attach_and_run(void *task) {
    JNIEnv *env;
    pthread_key_t key;
    if ((*vm)->AttachCurrentThread(vm, (void **)&env, NULL) || pthread_key_create(&key, detach)) abort();
    pthread_setspecific(key, env);
    run(env, task);
    return NULL;
}

NATIVE(void, detachAtThreadEnd, jobject task) {
    pthread_t thread;
    JNI(GetJavaVM, &vm);
    if (pthread_create(&thread, NULL, attach_and_run, JNI(NewGlobalRef, task)) || pthread_join(thread, NULL)) abort();
}

NATIVE(void, critical, jintArray array, jobject meanwhile) {
    jsize length = JNI(GetArrayLength, array);
    jint *elements = JNI(GetPrimitiveArrayCritical, array, NULL);
    if (meanwhile) run(env, meanwhile); else usleep(1000);
    for (int i = 0; i < length; i++) elements[i]++;
    JNI(ReleasePrimitiveArrayCritical, array, elements, 0);
}

NATIVE(void, runningTotal, jintArray source, jintArray target) {
    jsize length = JNI(GetArrayLength, source);
    jint *from = JNI(GetPrimitiveArrayCritical, source, NULL), *to = JNI(GetPrimitiveArrayCritical, target, NULL);
    for (int i = 1; i < length; i++) to[i] = from[i - 1] + 1;
    JNI(ReleasePrimitiveArrayCritical, target, to, 0);
    JNI(ReleasePrimitiveArrayCritical, source, from, JNI_ABORT);
}

/* Sets bits of the floating-point mode for good, and returns those that differ from the default. */
NATIVE(jint, changeMode, jint bits, jobject meanwhile) {
    _mm_setcsr(_mm_getcsr() | bits);
    if (meanwhile) run(env, meanwhile);
    return (_mm_getcsr() & 0xffc0) ^ 0x1f80;
}

static int recurse(volatile int *depth) {
    volatile int next = *depth + 1;
    return next ? recurse(&next) + next : 0;
}

NATIVE(void, fail, jint how) {
    static int *volatile nowhere;
    if (how == 0) raise(SIGPIPE);
    if (how == 1) *nowhere = 1;
    if (how == 2) recurse(&how);
    if (how == 3) abort();
    if (how == 4) JNI(GetArrayLength, self);
    if (how == 5) JNI(FatalError, "on purpose");
}
