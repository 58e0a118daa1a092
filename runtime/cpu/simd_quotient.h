/* Products and quotients under --fp relaxed. core/scalars.h has the same for single values, and explains them. */
#ifndef FUSE_SIMD_QUOTIENT_H
#define FUSE_SIMD_QUOTIENT_H

#include "cpu/simd_basic.h"

/* The empty assembly hides where the number came from, so it cannot be contracted into a sum. */
V_INLINE vreal v_mul(vreal a, vreal b)
{
    vreal product = a * b;
#if defined(__x86_64__)
    __asm__("" : "+v"(product));
#elif defined(__aarch64__)
    __asm__("" : "+w"(product));
#else
    __asm__("" : "+m"(product));
#endif
    return product;
}

V_INLINE vreal v_scale(vreal divisor)
{
    const v_number scale = V_BY_PRECISION(0x1p32F, 0x1p128);
#if FUSE_LANES >= 8 && !defined(__clang__)
    /* The sign and the two leading bits of the exponent tell the same, to within a factor of two in the limits. */
    return __builtin_shuffle((vreal){scale, 1, 1, 1 / scale, scale, 1, 1, 1 / scale},
                             (v_bits)divisor >> V_BY_PRECISION(29, 61));
#else
    const v_number limit = V_BY_PRECISION(0x1p64F, 0x1p512);
    const vreal size = v_abs(divisor);
    return v_select(v_lt(size, v_real(1 / limit)), v_real(scale),
                    v_select(v_ge(size, v_real(limit)), v_real(1 / scale), v_real(1)));
#endif
}

V_INLINE vreal v_reciprocal(vreal divisor, vreal scale)
{
    return 1 / (divisor * scale);
}

/* AMD's divider is far faster than Intel's. */
#if defined(__tune_znver3__) || defined(__tune_znver4__) || defined(__tune_znver5__)
#define V_HAS_FAST_DIVIDER 1
#else
#define V_HAS_FAST_DIVIDER 0
#endif

/* x / divisor, in the chain of a narrow tile's sweep. The C compiler drops the work of the way that is not taken. */
V_INLINE vreal v_sooner_quotient(vreal x, vreal divisor, vreal by_reciprocal)
{
    return V_HAS_FAST_DIVIDER && V_BYTES == 64 ? x / divisor : by_reciprocal;
}

/* Only AVX-512 has a good estimate, and a fast divider is faster than the steps. */
#if defined(V_RECIPROCAL_ESTIMATE) && !V_HAS_FAST_DIVIDER
#define V_TAKES_NEWTON 1
#else
#define V_TAKES_NEWTON 0
#endif

#if V_TAKES_NEWTON
/* Each step doubles the estimate's 14 bits, which ends within 0.63 ulp. If the result is not a normal number, it is
 * of no use. */
V_INLINE vreal v_refined_estimate(vreal divisor)
{
    vreal reciprocal = V_RECIPROCAL_ESTIMATE(divisor);
    for (int step = 0; step < V_BY_PRECISION(1, 2); step++)
        reciprocal = v_fma(v_fma(-divisor, reciprocal, v_real(1)), reciprocal, reciprocal);
    return reciprocal;
}
#endif

/* x / divisor within 2 ulp. With the steps, the divider is used only for a divisor that is zero, tiny,
 * huge or not finite. */
V_INLINE vreal v_newton_quotient(vreal x, vreal divisor)
{
#if V_TAKES_NEWTON
    const vreal reciprocal = v_refined_estimate(divisor), quotient = v_mul(x, reciprocal);
    const vbool is_unusual = V_NOT_NORMAL(reciprocal);
    return __builtin_expect(v_any(is_unusual), 0) ? v_select(is_unusual, x / divisor, quotient) : quotient;
#else
    return x / divisor;
#endif
}

/* As v_reciprocal. Once scaled, a divisor that the steps fail on is zero or not finite, and its estimate is exact. */
V_INLINE vreal v_newton_reciprocal(vreal divisor, vreal scale)
{
#if V_TAKES_NEWTON
    const vreal reciprocal = v_refined_estimate(divisor * scale);
    return v_select(v_isnan(reciprocal), V_RECIPROCAL_ESTIMATE(divisor * scale), reciprocal);
#else
    return v_reciprocal(divisor, scale);
#endif
}

V_INLINE vreal v_quotient(vreal x, vreal divisor, vreal reciprocal)
{
    if (!V_HAS_FMA)
        return x / divisor;
    /* A zero excess would lose the sign of a zero, and one that is not finite means that the guess is not. */
    const vreal guess = x * reciprocal, excess = v_fma(guess, divisor, -x);
    return v_select(v_isfinite(excess) & v_ne(excess, v_real(0)), v_fma(-excess, reciprocal, guess), guess);
}

#endif
