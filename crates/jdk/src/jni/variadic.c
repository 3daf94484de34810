/* The functions that take `...` or a va_list, which stable Rust cannot define. They only unpack. */
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A jvalue. The narrow integers lie in the low bytes of `i`. */
typedef union {
    uint64_t bits;
    int32_t i;
    int64_t j;
    float f;
    double d;
    void *l;
} value;

/* These five are defined in members.rs. */
#define MAX_PARAMETERS 255
enum passing { INT, WORD, FLOAT, DOUBLE };
enum family { VIRTUAL, NONVIRTUAL, STATIC, CONSTRUCTOR };
size_t minijvm_parameters(void *method, uint8_t passings[MAX_PARAMETERS]);
uint64_t minijvm_call(void *env, enum family, void *target, void *method, const value *arguments, bool wants_result);

/* Reads a copy of the list, as HotSpot does, so that the caller may use it again. */
static void unpack(void *method, va_list original, value *arguments) {
    va_list list;
    va_copy(list, original);
    uint8_t passings[MAX_PARAMETERS];
    size_t count = minijvm_parameters(method, passings);
    for (size_t i = 0; i < count; i++) {
        switch (passings[i]) {
        case INT: arguments[i].j = va_arg(list, int); break;
        case WORD: arguments[i].j = va_arg(list, int64_t); break;
        case FLOAT: arguments[i].f = (float)va_arg(list, double); break;
        case DOUBLE: arguments[i].d = va_arg(list, double); break;
        }
    }
    va_end(list);
}

/* The three forms of one call. The trailing parameters are those before the method. */
#define FORMS(name, family, type, member, wanted, ...)                                             \
    static type name##_array(__VA_ARGS__, void *method, const value *arguments) {                  \
        return (value){.bits = minijvm_call(env, family, target, method, arguments, wanted)}.member; \
    }                                                                                              \
    static type name##_list(__VA_ARGS__, void *method, va_list list) {                             \
        value arguments[MAX_PARAMETERS];                                                           \
        unpack(method, list, arguments);                                                           \
        return name##_array(PASS_##family, method, arguments);                                     \
    }                                                                                              \
    static type name(__VA_ARGS__, void *method, ...) {                                             \
        va_list list;                                                                              \
        va_start(list, method);                                                                    \
        type result = name##_list(PASS_##family, method, list);                                    \
        va_end(list);                                                                              \
        return result;                                                                             \
    }
#define PASS_VIRTUAL env, target
#define PASS_NONVIRTUAL env, target, class
#define PASS_STATIC env, target
#define PASS_CONSTRUCTOR env, target
#define ROW(name) name, name##_list, name##_array

/* References and all integers come back in the same register, so one function serves them. */
#define FAMILY(name, family, ...)                                                                  \
    FORMS(name##_word, family, uint64_t, bits, true, __VA_ARGS__)                                  \
    FORMS(name##_float, family, float, f, true, __VA_ARGS__)                                       \
    FORMS(name##_double, family, double, d, true, __VA_ARGS__)                                     \
    FORMS(name##_void, family, uint64_t, bits, false, __VA_ARGS__)                                 \
    void *const minijvm_##name##_calls[30] = {                                                     \
        ROW(name##_word), ROW(name##_word), ROW(name##_word), ROW(name##_word), ROW(name##_word),  \
        ROW(name##_word), ROW(name##_word), ROW(name##_float), ROW(name##_double), ROW(name##_void)};

FAMILY(virtual, VIRTUAL, void *env, void *target)
FAMILY(nonvirtual, NONVIRTUAL, void *env, void *target, void *class __attribute__((unused)))
FAMILY(static, STATIC, void *env, void *target)
FORMS(construct, CONSTRUCTOR, uint64_t, bits, true, void *env, void *target)
void *const minijvm_constructors[3] = {ROW(construct)};

/* Unlike vsnprintf, returns -1 when the text was cut. */
int jio_vsnprintf(char *buffer, size_t size, const char *format, va_list list) {
    if ((intptr_t)size <= 0) return -1;
    int length = vsnprintf(buffer, size, format, list);
    return length >= 0 && (size_t)length < size ? length : -1;
}

int jio_snprintf(char *buffer, size_t size, const char *format, ...) {
    va_list list;
    va_start(list, format);
    int length = jio_vsnprintf(buffer, size, format, list);
    va_end(list);
    return length;
}

int jio_vfprintf(FILE *file, const char *format, va_list list) { return vfprintf(file, format, list); }

int jio_fprintf(FILE *file, const char *format, ...) {
    va_list list;
    va_start(list, format);
    int length = vfprintf(file, format, list);
    va_end(list);
    return length;
}
