/* CUDA's intrinsics on the bits of numbers, and its hardware's estimates, as plain C++. They are arithmetic and not
 * accesses to memory, so the emulator does not follow them. */
#ifndef FUSE_EMULATOR_DEVICE_NUMBERS_H
#define FUSE_EMULATOR_DEVICE_NUMBERS_H

#include <fenv.h>

#define FUSE_UNWATCHED static inline __attribute__((no_sanitize("thread"), unused))

template <class To, class From> FUSE_UNWATCHED To fuse_same_bits(From from)
{
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

#define __int_as_float(bits) fuse_same_bits<float, int>(bits)
#define __float_as_int(x) fuse_same_bits<int, float>(x)
#define __double2hiint(x) ((int)(fuse_same_bits<unsigned long long, double>(x) >> 32))
#define __double2loint(x) ((int)fuse_same_bits<unsigned long long, double>(x))
#define __hiloint2double(high, low) fuse_same_bits<double>((unsigned long long)(unsigned)(high) << 32 | (unsigned)(low))

FUSE_UNWATCHED double fuse_fma_upward(double a, double b, double c)
{
    const volatile double factor = a; /* so that the operation stays between the two calls */
    fesetround(FE_UPWARD);
    const volatile double result = __builtin_fma(factor, b, c);
    fesetround(FE_TONEAREST);
    return result;
}

#define __fma_ru fuse_fma_upward

/* The hardware reads and writes only the high word, and takes subnormals for zero. */
FUSE_UNWATCHED double fuse_high_word_only(double x)
{
    const int high = __double2hiint(x);
    return __builtin_isnan(x) ? x : __hiloint2double(high & 0x7ff00000 ? high : high & 0x80000000, 0);
}

FUSE_UNWATCHED double fuse_approximate_reciprocal(double x)
{
    return fuse_high_word_only(1 / fuse_high_word_only(x));
}

FUSE_UNWATCHED double fuse_approximate_reciprocal_root(double x)
{
    return fuse_high_word_only(1 / __builtin_sqrt(fuse_high_word_only(x)));
}

FUSE_UNWATCHED float fuse_approximate_reciprocal(float x)
{
    const float reciprocal = 1 / (__builtin_fabsf(x) < 0x1p-126F ? 0 * x : x);
    return __builtin_fabsf(reciprocal) < 0x1p-126F ? 0 * reciprocal : reciprocal;
}

/* The tables of maths functions stay in the first-level cache, so they are not counted as traffic. */
template <class Row> FUSE_UNWATCHED Row fuse_table_entry(const Row *table, unsigned index)
{
    return table[index];
}

#define fuse_hide_origin(x) (x)
#define fuse_here(number) (number)
#define fuse_prefetch(address) ((void)(address))
#define FUSE_TABLE_ENTRY(table, index) fuse_table_entry(table, index)

#endif
