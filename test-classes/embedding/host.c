/* Loads a JVM as the bridges of Python and R do. The arguments are the library, and a way to use it. */
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(, __VA_ARGS__))

static jint (*create)(JavaVM **, void **, void *);
static jint (*created)(JavaVM **, jsize, jsize *);
static JavaVM *vm;
static sigjmp_buf after_fault;
/* Lies where the executable minijvm would have its own thread-local variables. */
static __thread volatile char own[4096];

static jint start(JNIEnv **env, char *flag) {
    JavaVMOption options[] = {{"-Djava.class.path=classes", NULL}, {"-Dshift=late", NULL}, {flag, NULL}};
    JavaVMInitArgs arguments = {JNI_VERSION_10, 3, options, JNI_FALSE};
    return create(&vm, (void **)env, &arguments);
}

static jsize count(void) {
    JavaVM *found;
    jsize number = -1;
    created(&found, 1, &number);
    return number;
}

static void work(JNIEnv *env) {
    jclass guest = JNI(FindClass, "Guest");
    jmethodID method = JNI(GetStaticMethodID, guest, "work", "(I)Ljava/lang/String;");
    puts(JNI(GetStringUTFChars, JNI(CallStaticObjectMethod, guest, method, 20000), NULL));
}

static void *attach_and_work(void *unused) {
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_10, "visitor", NULL};
    if ((*vm)->AttachCurrentThread(vm, (void **)&env, &arguments)) abort();
    work(env);
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

static void on_fault(int signal) { siglongjmp(after_fault, 1); }

static void live(void) {
    static int *volatile nowhere;
    JNIEnv *env, *other;
    pthread_t thread;
    signal(SIGSEGV, on_fault);
    printf("before: %d\n", count());
    printf("created: %d\n", start(&env, "-Xmx32m"));
    JavaVM *first = vm;
    printf("again: %d, count %d\n", start(&other, "-Xmx32m"), count());
    vm = first;
    work(env);
    if (pthread_create(&thread, NULL, attach_and_work, NULL) || pthread_join(thread, NULL)) abort();
    if (sigsetjmp(after_fault, 1)) puts("the host handles its own fault"); else *nowhere = 1;
    jclass guest = JNI(FindClass, "Guest");
    JNI(CallStaticVoidMethod, guest, JNI(GetStaticMethodID, guest, "start", "()V"));
    (*vm)->DetachCurrentThread(vm);
    printf("destroyed: %d\n", (*vm)->DestroyJavaVM(vm));
    printf("after: %d\n", count());
    for (size_t i = 0; i < sizeof own; i++) if (own[i]) abort();
}

/* Failures that leave the host running, and free to try again. */
static void fail(void) {
    const size_t gigabyte = 1UL << 30;
    JNIEnv *env;
    printf("unknown flag: %d\n", start(&env, "-Xnothing"));
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    void *low = mmap((void *)gigabyte, 32 * gigabyte, PROT_NONE, flags, -1, 0);
    printf("no addresses: %d\n", start(&env, "-Xmx32m"));
    munmap(low, 32 * gigabyte);
    printf("created: %d\n", start(&env, "-Xmx32m"));
    jclass system = JNI(FindClass, "java/lang/System");
    jmethodID get = JNI(GetStaticMethodID, system, "getProperty", "(Ljava/lang/String;)Ljava/lang/String;");
    puts(JNI(GetStringUTFChars, JNI(CallStaticObjectMethod, system, get, JNI(NewStringUTF, "java.vm.vendor")), NULL));
}

int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library) return puts(dlerror()), 1;
    create = dlsym(library, "JNI_CreateJavaVM");
    created = dlsym(library, "JNI_GetCreatedJavaVMs");
    setvbuf(stdout, NULL, _IONBF, 0);
    if (strcmp(argv[2], "live") == 0) live(); else fail();
}
