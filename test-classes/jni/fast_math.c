/* What -ffast-math adds to a library with older compilers: loading it makes the thread flush tiny numbers to zero. */
#include <xmmintrin.h>

__attribute__((constructor)) static void flush_to_zero(void) { _mm_setcsr(_mm_getcsr() | 0x8040); }
