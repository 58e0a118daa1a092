/* The language's operations on single values that C lacks, for hosts and devices. Define FUSE_F32 as 0 or 1 first. */
#ifndef FUSE_MATH_H
#define FUSE_MATH_H

#include <math.h>

#include "core/launch.h"

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "A Fuse model gives wrong numbers with -ffast-math or -Ofast. Add -fno-fast-math for this file."
#endif

#if FUSE_F32
typedef float fuse_real;
#define FUSE_BY_PRECISION(f32, f64) f32
#else
typedef double fuse_real;
#define FUSE_BY_PRECISION(f32, f64) f64
#endif
#define FUSE_LIBM(name) FUSE_BY_PRECISION(name##f, name)
#define FUSE_INFINITY ((fuse_real)INFINITY)
#define FUSE_NAN ((fuse_real)NAN)

#ifdef __CUDACC__
#define FUSE_MATH static __forceinline__ __host__ __device__ __attribute__((unused))
#else
#define FUSE_MATH static inline __attribute__((always_inline, unused))
#endif

/* Each result is rounded, so no compiler can contract it to an FMA. */
FUSE_MATH fuse_real fuse_mul(fuse_real a, fuse_real b)
{
#ifdef __CUDA_ARCH__
    return FUSE_BY_PRECISION(__fmul_rn, __dmul_rn)(a, b);
#else
    const volatile fuse_real product = a * b;
    return product;
#endif
}

FUSE_MATH fuse_real fuse_add(fuse_real a, fuse_real b)
{
#ifdef __CUDA_ARCH__
    return FUSE_BY_PRECISION(__fadd_rn, __dadd_rn)(a, b);
#else
    return a + b;
#endif
}

FUSE_MATH fuse_real fuse_sub(fuse_real a, fuse_real b)
{
    return fuse_add(a, -b);
}

FUSE_MATH bool fuse_isnan(fuse_real x)
{
#ifdef __CUDA_ARCH__
    return x != x; /* one instruction, so that a minimum or a maximum needs no branch */
#else
    return isnan(x);
#endif
}

FUSE_MATH bool fuse_isfinite(fuse_real x)
{
    return FUSE_LIBM(fabs)(x) < FUSE_INFINITY;
}

FUSE_MATH fuse_real fuse_min(fuse_real a, fuse_real b)
{
    return a < b || fuse_isnan(a) ? a : b;
}

FUSE_MATH fuse_real fuse_max(fuse_real a, fuse_real b)
{
    return a > b || fuse_isnan(a) ? a : b;
}

/* The same in one comparison, where the `limit` is not NaN. */
FUSE_MATH fuse_real fuse_at_most(fuse_real x, fuse_real limit)
{
    return x >= limit ? limit : x;
}

FUSE_MATH fuse_real fuse_at_least(fuse_real x, fuse_real limit)
{
    return x <= limit ? limit : x;
}

FUSE_MATH fuse_real fuse_lesser(fuse_real limit, fuse_real x)
{
    return limit < x ? limit : x;
}

FUSE_MATH fuse_real fuse_greater(fuse_real limit, fuse_real x)
{
    return limit > x ? limit : x;
}

FUSE_MATH fuse_real fuse_sign(fuse_real x)
{
    return x > 0 ? 1 : x < 0 ? -1 : x;
}

FUSE_MATH fuse_real fuse_mod(fuse_real a, fuse_real b)
{
    const fuse_real rest = FUSE_LIBM(fmod)(a, b);
    if (rest == 0)
        return FUSE_LIBM(copysign)(rest, b);
    return (rest < 0) != (b < 0) ? fuse_add(rest, b) : rest;
}

FUSE_MATH fuse_real fuse_idiv(fuse_real a, fuse_real b)
{
    if (!fuse_isfinite(a) || !fuse_isfinite(b) || b == 0)
        return FUSE_LIBM(floor)(a / b);
    return FUSE_LIBM(round)(fuse_sub(a, fuse_mod(a, b)) / b);
}

/* x / d is x * fuse_reciprocal(d, s) * s, where s is this power of two. It is 1 unless d is so small or so large that
 * its reciprocal could overflow or lose digits. */
FUSE_MATH fuse_real fuse_scale(fuse_real divisor)
{
#if defined(__CUDA_ARCH__) && !FUSE_F32
    /* The high word orders doubles as it does floats, which spares the FP64 pipe. */
    const float size = fabsf(__int_as_float(__double2hiint(divisor)));
    const int scale = size < 0x1.ep-64f ? 0x47f00000 : size < 0x1.ep64f ? 0x3ff00000 : 0x37f00000;
    return __hiloint2double(scale, 0);
#else
    const fuse_real size = FUSE_LIBM(fabs)(divisor);
    const fuse_real limit = FUSE_BY_PRECISION(0x1p64f, 0x1p512), scale = FUSE_BY_PRECISION(0x1p32f, 0x1p128);
    return size < 1 / limit ? scale : size >= limit ? 1 / scale : 1;
#endif
}

FUSE_MATH fuse_real fuse_reciprocal(fuse_real divisor, fuse_real scale)
{
    return 1 / (divisor * scale);
}

FUSE_MATH fuse_real fuse_quotient(fuse_real x, fuse_real divisor, fuse_real reciprocal)
{
    (void)reciprocal;
    return x / divisor;
}

/* pow(x, 0.5) */
FUSE_MATH fuse_real fuse_pow_half(fuse_real x)
{
    return x == -FUSE_INFINITY ? FUSE_INFINITY : FUSE_LIBM(fabs)(FUSE_LIBM(sqrt)(x));
}

/* log(abs(x)), given the sum of its factors' logarithms. That fails where one of them, or x, is zero or not finite. */
FUSE_MATH fuse_real fuse_log_given(fuse_real x, fuse_real guess)
{
    return fuse_isfinite(x * guess) && x != 0 ? guess : FUSE_LIBM(log)(FUSE_LIBM(fabs)(x));
}

/* pow(x, y), given log(abs(x)). */
FUSE_MATH fuse_real fuse_pow_from_log(fuse_real x, fuse_real y, fuse_real logarithm)
{
    const fuse_real power = FUSE_LIBM(exp)(y == 0 || logarithm == 0 ? 0 : y * logarithm);
    if (!signbit(x))
        return power;
    if (y != FUSE_LIBM(floor)(y))
        return fuse_isfinite(logarithm) ? FUSE_NAN : power;
    return y == 2 * FUSE_LIBM(floor)(y / 2) ? power : -power;
}

FUSE_MATH int32_t fuse_to_int(fuse_real x)
{
    const fuse_real limit = 2147483648.0f;
    return x >= limit ? INT32_MAX : x <= -limit ? INT32_MIN : fuse_isnan(x) ? 0 : (int32_t)x;
}

/* Ints wrap. */
FUSE_MATH int32_t fuse_add_int(int32_t a, int32_t b)
{
    return (int32_t)((uint32_t)a + (uint32_t)b);
}

FUSE_MATH int32_t fuse_sub_int(int32_t a, int32_t b)
{
    return (int32_t)((uint32_t)a - (uint32_t)b);
}

FUSE_MATH int32_t fuse_mul_int(int32_t a, int32_t b)
{
    return (int32_t)((uint32_t)a * (uint32_t)b);
}

FUSE_MATH int32_t fuse_neg_int(int32_t x)
{
    return fuse_sub_int(0, x);
}

FUSE_MATH int32_t fuse_abs_int(int32_t x)
{
    return x < 0 ? fuse_neg_int(x) : x;
}

FUSE_MATH int32_t fuse_sign_int(int32_t x)
{
    return (x > 0) - (x < 0);
}

FUSE_MATH int32_t fuse_min_int(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

FUSE_MATH int32_t fuse_max_int(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

FUSE_MATH int32_t fuse_cell_within_int(int32_t k, int32_t first, int32_t last)
{
    return fuse_min_int(fuse_max_int(k, first), last);
}

FUSE_MATH int32_t fuse_face_within_int(int32_t k, int32_t first, int32_t last)
{
    return fuse_cell_within_int(k, first, fuse_add_int(last, 1));
}

FUSE_MATH int32_t fuse_xor_int(int32_t a, int32_t b)
{
    return a ^ b;
}

FUSE_MATH int32_t fuse_high_product_int(int32_t a, int32_t b)
{
    return (int32_t)((uint64_t)(uint32_t)a * (uint32_t)b >> 32);
}

FUSE_MATH int32_t fuse_mod_int(int32_t a, int32_t b)
{
    if (b == 0 || b == -1)
        return 0;
    const int32_t rest = a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

FUSE_MATH int32_t fuse_idiv_int(int32_t a, int32_t b)
{
    if (b == 0 || b == -1)
        return fuse_mul_int(a, b);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

/* An index into `count` things. */
FUSE_MATH int32_t fuse_clamp_index(int32_t index, int64_t count)
{
    const int32_t last = count > INT32_MAX ? INT32_MAX : (int32_t)count - 1, lowered = index < last ? index : last;
    return lowered < 0 ? 0 : lowered;
}

/* Where level k of `count` is stored. Define FUSE_TOP_DOWN as 0 or 1 first. */
FUSE_MATH int32_t fuse_stored_level(int32_t k, int32_t count)
{
    return FUSE_TOP_DOWN ? count - 1 - k : k;
}

/* The index of level k in a profile of `count` levels, whose components are `stride` apart, or else dense. */
FUSE_MATH int64_t fuse_profile_at(int32_t count, int32_t k, int32_t component, int64_t stride)
{
    return component * (stride ? stride : count) + fuse_stored_level(k, count);
}

#endif
