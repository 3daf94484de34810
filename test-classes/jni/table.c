/* Calls every function in JNI's table and prints what it sees, for comparison between VMs.
 * It prints nothing that the specification leaves open, such as whether an array was copied. */
#include <jni.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(, __VA_ARGS__))
#define NATIVE(type, name, ...) \
    JNIEXPORT type JNICALL Java_JniTable_##name(JNIEnv *env, jclass self __VA_OPT__(, __VA_ARGS__))
#define SHOW(value) \
    _Generic((value), jobject: show_object, jlong: show_long, default: show_number)(env, #value, (value))
#define PRIMITIVES(X) \
    X(Boolean, jboolean, z, Z) X(Byte, jbyte, b, B) X(Char, jchar, c, C) X(Short, jshort, s, S) \
    X(Int, jint, i, I) X(Long, jlong, j, J) X(Float, jfloat, f, F) X(Double, jdouble, d, D)

static JavaVM *vm;

static void show_number(JNIEnv *env, const char *what, double value) { printf("%s = %.17g\n", what, value); }

static void show_long(JNIEnv *env, const char *what, jlong value) { printf("%s = %ld\n", what, value); }

static void show_object(JNIEnv *env, const char *what, jobject value) {
    JNI(PushLocalFrame, 4);
    jclass string = JNI(FindClass, "java/lang/String");
    jmethodID value_of = JNI(GetStaticMethodID, string, "valueOf", "(Ljava/lang/Object;)Ljava/lang/String;");
    jstring text = JNI(CallStaticObjectMethod, string, value_of, value);
    const char *chars = JNI(GetStringUTFChars, text, NULL);
    printf("%s = %s\n", what, chars);
    JNI(ReleaseStringUTFChars, text, chars);
    JNI(PopLocalFrame, NULL);
}

/* Runs a call that must throw, and prints the exception's class. */
#define THROWS(call) (call, show_thrown(env, #call))
static void show_thrown(JNIEnv *env, const char *what) {
    jthrowable thrown = JNI(ExceptionOccurred);
    JNI(ExceptionClear);
    show_object(env, what, thrown ? JNI(GetObjectClass, thrown) : NULL);
}

static void collect(JNIEnv *env) {
    jclass system = JNI(FindClass, "java/lang/System");
    JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *loaded_into, void *reserved) {
    JNIEnv *env;
    vm = loaded_into;
    setvbuf(stdout, NULL, _IOLBF, 0);
    SHOW((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8));
    SHOW(JNI(FindClass, "JniTable$Base"));
    return JNI_VERSION_1_8;
}

NATIVE(void, classes, jbyteArray definition, jobject loader) {
    jclass base = JNI(FindClass, "JniTable$Base"), derived = JNI(FindClass, "JniTable$Derived");
    jclass runnable = JNI(FindClass, "java/lang/Runnable");
    SHOW(JNI(GetVersion));
    SHOW(JNI(FindClass, "[[Ljava/lang/String;"));
    THROWS(JNI(FindClass, "no/Such"));
    SHOW(JNI(GetSuperclass, derived));
    SHOW(JNI(GetSuperclass, runnable));
    SHOW(JNI(IsAssignableFrom, derived, runnable));
    SHOW(JNI(IsAssignableFrom, base, derived));
    SHOW(JNI(IsInstanceOf, NULL, base));
    SHOW(JNI(IsInstanceOf, loader, base));
    SHOW(JNI(GetModule, runnable));
    SHOW(JNI(AllocObject, derived));
    THROWS(JNI(AllocObject, runnable));

    jbyte *bytes = JNI(GetByteArrayElements, definition, NULL);
    THROWS(JNI(DefineClass, NULL, loader, bytes, 20));
    jclass defined = JNI(DefineClass, "JniTable$DefinedFromC", loader, bytes, JNI(GetArrayLength, definition));
    JNI(ReleaseByteArrayElements, definition, bytes, JNI_ABORT);
    SHOW(defined);
    SHOW(JNI(GetStaticIntField, defined, JNI(GetStaticFieldID, defined, "answer", "I")));
}

/* The forms that take a va_list, each behind a variadic function. */
#define LIST_CALL(type, call) { va_list list; va_start(list, id); type result = call; va_end(list); return result; }
#define LIST_FORMS(Name, type, letter, CODE) \
    static type virtual_##letter(JNIEnv *env, jobject object, jmethodID id, ...) \
        LIST_CALL(type, JNI(Call##Name##MethodV, object, id, list)) \
    static type exact_##letter(JNIEnv *env, jobject object, jclass class, jmethodID id, ...) \
        LIST_CALL(type, JNI(CallNonvirtual##Name##MethodV, object, class, id, list)) \
    static type static_##letter(JNIEnv *env, jclass class, jmethodID id, ...) \
        LIST_CALL(type, JNI(CallStatic##Name##MethodV, class, id, list))
PRIMITIVES(LIST_FORMS)
LIST_FORMS(Object, jobject, l, )
static jobject construct(JNIEnv *env, jclass class, jmethodID id, ...) LIST_CALL(jobject, JNI(NewObjectV, class, id, list))

static void call_void(JNIEnv *env, int form, jobject object, jclass class, jmethodID id, ...) {
    va_list list;
    va_start(list, id);
    if (form == 0) JNI(CallVoidMethodV, object, id, list);
    if (form == 1) JNI(CallNonvirtualVoidMethodV, object, class, id, list);
    if (form == 2) JNI(CallStaticVoidMethodV, class, id, list);
    va_end(list);
}

#define MEMBERS(Name, letter, code) { \
    jmethodID method = JNI(GetMethodID, base, #letter, "(BF)" code); \
    jmethodID function = JNI(GetStaticMethodID, derived, "s" #letter, "(BF)" code); \
    SHOW(JNI(Call##Name##Method, object, method, x, y)); \
    SHOW(JNI(Call##Name##MethodA, object, method, pair)); \
    SHOW(virtual_##letter(env, object, method, x, y)); \
    SHOW(JNI(CallNonvirtual##Name##Method, object, base, method, x, y)); \
    SHOW(JNI(CallNonvirtual##Name##MethodA, object, base, method, pair)); \
    SHOW(exact_##letter(env, object, base, method, x, y)); \
    SHOW(JNI(CallStatic##Name##Method, base, function, x, y)); \
    SHOW(JNI(CallStatic##Name##MethodA, base, function, pair)); \
    SHOW(static_##letter(env, base, function, x, y)); \
    jfieldID field = JNI(GetFieldID, derived, #letter, code), shared = JNI(GetStaticFieldID, base, "s" #letter, code); \
    SHOW(JNI(Get##Name##Field, object, field)); \
    SHOW(JNI(GetStatic##Name##Field, base, shared)); \
    JNI(Set##Name##Field, object, field, static_##letter(env, base, function, x, y)); \
    JNI(SetStatic##Name##Field, base, shared, virtual_##letter(env, object, method, x, y)); \
    SHOW(JNI(Get##Name##Field, object, field)); \
    SHOW(JNI(GetStatic##Name##Field, base, shared)); \
}
#define PRIMITIVE_MEMBERS(Name, type, letter, CODE) MEMBERS(Name, letter, #CODE)

NATIVE(void, members, jobject object) {
    jclass derived = JNI(GetObjectClass, object), base = JNI(GetSuperclass, derived);
    const jbyte x = -7;
    const jfloat y = 2.5f;
    const jvalue pair[] = {{.b = x}, {.f = y}};
    PRIMITIVES(PRIMITIVE_MEMBERS)
    MEMBERS(Object, l, "Ljava/lang/Object;")

    jmethodID v = JNI(GetMethodID, base, "v", "(BF)V"), sv = JNI(GetStaticMethodID, base, "sv", "(BF)V");
    JNI(CallVoidMethod, object, v, x, y);
    JNI(CallVoidMethodA, object, v, pair);
    JNI(CallNonvirtualVoidMethod, object, base, v, x, y);
    JNI(CallNonvirtualVoidMethodA, object, base, v, pair);
    JNI(CallStaticVoidMethod, base, sv, x, y);
    JNI(CallStaticVoidMethodA, base, sv, pair);
    for (int form = 0; form < 3; form++) call_void(env, form, object, base, form == 2 ? sv : v, x, y);

    jmethodID init = JNI(GetMethodID, base, "<init>", "(ZBCSIJFDLjava/lang/Object;)V");
    const jvalue all[] = {{.z = 1}, {.b = -1}, {.c = 65535}, {.s = -3}, {.i = 4}, {.j = 1L << 40}, {.f = 6}, {.d = 7}, {.l = base}};
    SHOW(JNI(NewObject, base, init, 1, -1, 65535, -3, 4, 1L << 40, 6.0f, 7.0, base));
    SHOW(construct(env, base, init, 1, -1, 65535, -3, 4, 1L << 40, 6.0f, 7.0, base));
    SHOW(JNI(NewObjectA, base, init, all));

    SHOW(JNI(ToReflectedMethod, base, init, JNI_FALSE));
    jobject method = JNI(ToReflectedMethod, base, sv, JNI_TRUE);
    JNI(CallStaticVoidMethodA, base, JNI(FromReflectedMethod, method), pair);
    jobject field = JNI(ToReflectedField, derived, JNI(GetFieldID, derived, "j", "J"), JNI_FALSE);
    SHOW(field);
    SHOW(JNI(GetLongField, object, JNI(FromReflectedField, field)));
    THROWS(JNI(GetMethodID, base, "sv", "(BF)V"));
    THROWS(JNI(GetStaticMethodID, base, "v", "(BF)V"));
    THROWS(JNI(GetFieldID, base, "j", "I"));
    THROWS(JNI(GetStaticFieldID, base, "j", "J"));
}

NATIVE(void, strings, jstring text) {
    jsize length = JNI(GetStringLength, text);
    SHOW(length);
    SHOW(JNI(GetStringUTFLength, text));
#ifdef JNI_VERSION_24
    SHOW(JNI(GetStringUTFLengthAsLong, text));
#endif
    const char *utf = JNI(GetStringUTFChars, text, NULL);
    for (const char *next = utf; *next; next++) SHOW(*next & 0xff);
    SHOW(JNI(GetStringLength, JNI(NewStringUTF, utf)));
    JNI(ReleaseStringUTFChars, text, utf);

    const jchar *chars = JNI(GetStringChars, text, NULL);
    SHOW(JNI(NewString, chars + 2, 2));
    JNI(ReleaseStringChars, text, chars);

    jstring latin1 = JNI(NewStringUTF, "café");
    chars = JNI(GetStringCritical, latin1, NULL);
    jchar last = chars[3];
    JNI(ReleaseStringCritical, latin1, chars);
    SHOW(last);

    jchar region[2];
    char bytes[16] = {0};
    JNI(GetStringRegion, text, 4, 2, region);
    SHOW(region[1]);
    JNI(GetStringUTFRegion, text, 2, 2, bytes);
    puts(bytes);
    THROWS(JNI(GetStringRegion, text, length - 1, 2, region));
    THROWS(JNI(GetStringUTFRegion, text, -1, 1, bytes));
}

#define ARRAY(Name, type, letter, CODE) { \
    type values[4] = {1, 0, 1, 1}; \
    jarray array = JNI(New##Name##Array, 4); \
    JNI(Set##Name##ArrayRegion, array, 1, 3, values); \
    type *elements = JNI(Get##Name##ArrayElements, array, NULL); \
    collect(env); \
    elements[0] = 1; \
    JNI(Release##Name##ArrayElements, array, elements, JNI_COMMIT); \
    elements[3] = 0; \
    JNI(Release##Name##ArrayElements, array, elements, 0); \
    JNI(Get##Name##ArrayRegion, array, 0, 4, values); \
    for (int i = 0; i < 4; i++) SHOW(values[i]); \
    THROWS(JNI(Get##Name##ArrayRegion, array, 2, 3, values)); \
    THROWS(JNI(Set##Name##ArrayRegion, array, 1, 0x7fffffff, values)); \
}

NATIVE(void, arrays) {
    PRIMITIVES(ARRAY)
    THROWS(JNI(NewIntArray, -1));

    jintArray from = JNI(NewIntArray, 2), to = JNI(NewIntArray, 2);
    jint values[2] = {5, 6};
    JNI(SetIntArrayRegion, from, 0, 2, values);
    jint *source = JNI(GetPrimitiveArrayCritical, from, NULL), *target = JNI(GetPrimitiveArrayCritical, to, NULL);
    target[0] = source[0] * source[1];
    JNI(ReleasePrimitiveArrayCritical, to, target, 0);
    JNI(ReleasePrimitiveArrayCritical, from, source, JNI_ABORT);
    JNI(GetIntArrayRegion, to, 0, 1, values);
    SHOW(values[0]);

    jobjectArray texts = JNI(NewObjectArray, 3, JNI(FindClass, "java/lang/String"), JNI(NewStringUTF, "filler"));
    JNI(SetObjectArrayElement, texts, 1, NULL);
    for (int i = 0; i < JNI(GetArrayLength, texts); i++) SHOW(JNI(GetObjectArrayElement, texts, i));
    THROWS(JNI(SetObjectArrayElement, texts, 0, self));
    THROWS(JNI(GetObjectArrayElement, texts, 3));
}

NATIVE(void, references) {
    jobject kept = JNI(NewStringUTF, "kept"), dropped = JNI(NewStringUTF, "dropped");
    jobject global = JNI(NewGlobalRef, kept);
    jweak to_kept = JNI(NewWeakGlobalRef, kept), to_dropped = JNI(NewWeakGlobalRef, dropped);
    SHOW(JNI(GetObjectRefType, kept));
    SHOW(JNI(GetObjectRefType, global));
    SHOW(JNI(GetObjectRefType, to_kept));
    JNI(DeleteLocalRef, kept);
    JNI(DeleteLocalRef, dropped);
    collect(env);
    SHOW(JNI(IsSameObject, to_kept, global));
    SHOW(JNI(IsSameObject, to_dropped, NULL));
    SHOW(JNI(NewLocalRef, to_kept));
    SHOW(JNI(NewGlobalRef, to_dropped));
    JNI(DeleteGlobalRef, global);
    collect(env);
    SHOW(JNI(IsSameObject, to_dropped, to_kept));
    JNI(DeleteWeakGlobalRef, to_kept);
    JNI(DeleteWeakGlobalRef, to_dropped);

    SHOW(JNI(PushLocalFrame, 1));
    SHOW(JNI(EnsureLocalCapacity, 5000));
    jobject first = JNI(NewStringUTF, "first of many");
    for (int i = 0; i < 4000; i++) JNI(NewIntArray, 100);
    collect(env);
    SHOW(JNI(PopLocalFrame, first));
}

NATIVE(void, exceptions) {
    SHOW(JNI(ExceptionCheck));
    JNI(CallStaticVoidMethod, self, JNI(GetStaticMethodID, self, "fail", "()V"));
    SHOW(JNI(ExceptionCheck));
    jthrowable thrown = JNI(ExceptionOccurred);
    JNI(ExceptionDescribe);
    SHOW(JNI(ExceptionCheck));
    SHOW(thrown);
    THROWS(JNI(Throw, thrown));
    SHOW(JNI(ThrowNew, JNI(FindClass, "java/lang/ArithmeticException"), "from C"));
}

static void run(JNIEnv *env, jobject object) {
    JNI(CallVoidMethod, object, JNI(GetMethodID, JNI(FindClass, "java/lang/Runnable"), "run", "()V"));
}

static void *attach_twice(void *object) {
    JNIEnv *env = NULL;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "attached", NULL};
    SHOW((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8));
    SHOW((*vm)->AttachCurrentThread(vm, (void **)&env, &arguments));
    run(env, object);
    collect(env);
    SHOW((*vm)->DetachCurrentThread(vm));
    SHOW((*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, &arguments));
    /* Detaching releases this monitor. */
    JNI(MonitorEnter, object);
    run(env, object);
    SHOW((*vm)->DetachCurrentThread(vm));
    return NULL;
}

NATIVE(void, threads, jobject object) {
    JavaVM *found;
    JNI(GetJavaVM, &found);
    SHOW(found == vm);
#ifdef JNI_VERSION_21
    SHOW(JNI(IsVirtualThread, object));
#endif
    pthread_t thread;
    jobject global = JNI(NewGlobalRef, object);
    if (pthread_create(&thread, NULL, attach_twice, global) || pthread_join(thread, NULL)) abort();
    JNI(DeleteGlobalRef, global);
    SHOW(JNI(MonitorEnter, object));
    run(env, object);
    SHOW(JNI(MonitorExit, object));
    run(env, object);
    THROWS(JNI(MonitorExit, object));
}

NATIVE(jobject, buffers, jobject direct, jobject on_heap) {
    static char memory[] = "native";
    ((char *)JNI(GetDirectBufferAddress, direct))[3] = 33;
    SHOW(JNI(GetDirectBufferCapacity, direct));
    SHOW(JNI(GetDirectBufferCapacity, on_heap));
    SHOW(JNI(GetDirectBufferAddress, on_heap) == NULL);
    return JNI(NewDirectByteBuffer, memory, strlen(memory));
}

static jint twice(JNIEnv *env, jclass self, jint x) { return 2 * x; }

NATIVE(void, register, jboolean on) {
    JNINativeMethod right = {"registered", "(I)I", twice}, wrong = {"registered", "(J)I", twice};
    THROWS(JNI(RegisterNatives, self, &wrong, 1));
    SHOW(on ? JNI(RegisterNatives, self, &right, 1) : JNI(UnregisterNatives, self));
}

NATIVE(jint, recurse, jint depth) {
    return JNI(CallStaticIntMethod, self, JNI(GetStaticMethodID, self, "bounce", "(I)I"), depth);
}

NATIVE(jint, overloaded__I, jint x) { return -x; }

NATIVE(jint, overloaded___3Ljava_lang_String_2, jobjectArray texts) { return JNI(GetArrayLength, texts); }

NATIVE(jbyte, narrow_1_000e9, jint x) { return (jbyte)x; }

/* More arguments of each kind than there are registers for. */
NATIVE(jdouble, spilled, jbyte a, jdouble b, jshort c, jfloat d, jchar e, jdouble f, jint g, jfloat h, jlong i,
       jdouble j, jboolean k, jfloat l, jobject m, jdouble n, jint o, jfloat p, jlong q, jdouble r) {
    printf("%d %g %d %g %d %g %d %g %ld %g %d %g %g %d %g %ld\n", a, b, c, d, e, f, g, h, i, j, k, l, n, o, p, q);
    SHOW(m);
    return r;
}
