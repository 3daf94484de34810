/* The C half of Calls.java. */
#include <jni.h>

JNIEXPORT jint JNICALL Java_Calls_add(JNIEnv *env, jclass class, jint a, jint b) { return a + b; }

JNIEXPORT jint JNICALL Java_Calls_callBack(JNIEnv *env, jobject self, jint rounds, jstring text) {
    jclass class = (*env)->GetObjectClass(env, self);
    jmethodID next = (*env)->GetMethodID(env, class, "next", "(ILjava/lang/String;Ljava/lang/Object;)I");
    jint count = 0;
    for (jint i = 0; i < rounds; i++) count = (*env)->CallIntMethod(env, self, next, count, text, self);
    return count;
}
