/* Functions of each shape that the C calling convention treats differently. */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>

typedef struct { long a, b; } Longs;          /* two integer registers */
typedef struct { double a, b; } Doubles;      /* two vector registers */
typedef struct { double a; long b; } Mixed;   /* one of each */
typedef struct { float a, b; } Floats;        /* one vector register */
typedef struct { long a, b, c; } Large;       /* memory */

#define STRUCT(Type) \
    Type add_##Type(Type x, Type y) { x.a += y.a; x.b += y.b; return x; } \
    Type through_##Type(Type (*f)(Type, Type), Type x, Type y) { return f(y, x); }
STRUCT(Longs) STRUCT(Doubles) STRUCT(Mixed) STRUCT(Floats) STRUCT(Large)

/* More arguments of each kind than there are registers for. */
#define MANY signed char a, float b, short c, double d, int e, float f, long g, double h, unsigned short i, float j, \
    long k, double l, int m, float n, long o, double p, _Bool q, float r, int s
double weigh(MANY) {
    double values[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s}, sum = 0;
    for (int index = 0; index < 19; index++) sum = 3 * sum + values[index];
    return sum;
}
double weigh_through(double (*weigher)(MANY)) {
    return weigher(-1, 2, -3, 4, 5, 6, 7, 8, 65535, 10, 11, 12, 13, 14, 15, 16, 1, 18, 19);
}

double sum_pairs(int count, ...) {
    va_list list;
    va_start(list, count);
    double sum = 0;
    while (count--) {
        long factor = va_arg(list, long);
        sum += factor * va_arg(list, double);
    }
    va_end(list);
    return sum;
}

Longs fail_with(int code) {
    errno = code;
    return (Longs){-1, code};
}

signed char narrow(int value) { return (signed char)value; }

void reverse(int *values, int count) {
    for (int i = 0, j = count - 1; i < j; i++, j--) {
        int value = values[i];
        values[i] = values[j];
        values[j] = value;
    }
}

static void *call_twice(void *f) {
    ((void (*)(int))f)(1);
    ((void (*)(int))f)(2);
    return NULL;
}

void on_new_thread(void (*f)(int)) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, call_twice, f) || pthread_join(thread, NULL)) abort();
}
