// Division and the common maths functions for kernels under --fp relaxed. docs/arithmetic.md gives their errors.
//
// CUDA's own take up to three times as many FP64 instructions. Its division and square root also branch to a long path
// wherever an operand is zero, which in physics is often, and ptxas cannot overlap other work across such a branch.
#ifndef FUSE_MATHS_CUH
#define FUSE_MATHS_CUH

#include "cuda/calls.cuh"

#define FUSE_RARELY(condition) __builtin_expect(condition, 0)
#define FUSE_RARE static __device__ __attribute__((noinline, unused))

#if FUSE_F32

FUSE_DEVICE float fuse_fast_reciprocal(float divisor, float scale)
{
    return fuse_approximate_reciprocal(divisor * scale);
}

// The hardware's reciprocal may be an ulp off, which is too much for fuse_fast_quotient.
FUSE_DEVICE float fuse_nearest_reciprocal(float divisor, float scale)
{
    const float guess = fuse_fast_reciprocal(divisor, scale);
    const float error = fmaf(-divisor * scale, guess, 1.0f);
    return fabsf(error) < 1 ? fmaf(guess, error, guess) : guess;
}

FUSE_DEVICE bool fuse_is_finite_and_not_zero(float x)
{
    return fabsf(x) > 0 && fabsf(x) < FUSE_INFINITY;
}

FUSE_DEVICE bool fuse_is_usual_divisor(float divisor)
{
    return fabsf(divisor) >= 0x1p-100f && fabsf(divisor) < 0x1p126f;
}

#define fuse_fast_sqrt sqrtf
#define fuse_fast_exp expf
#define fuse_fast_log logf
#define fuse_fast_pow_half fuse_pow_half
#define fuse_fast_log_given fuse_log_given
#define fuse_fast_pow_from_log fuse_pow_from_log

#else

#include "cuda/tables.cuh"

// Tests of a double's high word, read as a float, take no FP64 instruction. It reads as NaN from 2^1017 on, and as
// zero only for the least subnormals.
FUSE_DEVICE float fuse_high_word(double x)
{
    return __int_as_float(__double2hiint(x));
}

FUSE_DEVICE double fuse_with_high_word(double x, int high)
{
    return __hiloint2double(high, __double2loint(x));
}

// It also fails for the least and the greatest numbers; its callers allow for that.
FUSE_DEVICE bool fuse_is_finite_and_not_zero(double x)
{
    return fabsf(fuse_high_word(x)) > 0;
}

// From 2^-920, so that a residual keeps its bits, to 2^1017.
FUSE_DEVICE bool fuse_is_usual_divisor(double divisor)
{
    return fabsf(fuse_high_word(divisor)) >= 0x1p-115f;
}

// The hardware gives 20 bits, and one cubic step the rest.
FUSE_DEVICE double fuse_fast_reciprocal(double divisor, double scale)
{
    const double scaled = divisor * scale, guess = fuse_approximate_reciprocal(scaled);
    double error = fma(-scaled, guess, 1.0);
    // For zero and infinity the guess is right, but the error is NaN. Any positive number in its place keeps the guess.
    error = fuse_with_high_word(error, __float_as_int(fminf(fuse_high_word(error), 1)));
    // The reciprocal of 1 - 2^-53 is just over halfway between two doubles. Rounding upward keeps it from being a tie.
    return fma(guess, __fma_ru(error, error, error), guess);
}

#define fuse_nearest_reciprocal fuse_fast_reciprocal

FUSE_DEVICE double fuse_fast_sqrt(double x)
{
    const bool is_small = fabsf(fuse_high_word(x)) < 0x1.ep-64f; // below 2^-512
    const double scaled = x * __hiloint2double(is_small ? 0x4ff00000 : 0x3ff00000, 0);
    const double guess = fuse_approximate_reciprocal_root(scaled);
    double root = scaled * guess, half_inverse = fuse_with_high_word(guess, __double2hiint(guess) - (1 << 20));
    const double error = fma(-root, half_inverse, 0.5);
    root = fma(root, error, root);
    half_inverse = fma(half_inverse, error, half_inverse);
    root = fma(fma(-root, root, scaled), half_inverse, root);
    root = fuse_with_high_word(root, __double2hiint(root) - (is_small ? 128 << 20 : 0));
    const bool is_positive = (unsigned)__double2hiint(scaled) - 1 < 0x7fefffffu;
    const bool is_negative = (unsigned)__double2hiint(scaled) > 0x80000000u;
    return is_positive ? root : fuse_with_high_word(scaled, is_negative ? 0x7ff80000 : __double2hiint(scaled));
}

FUSE_DEVICE double fuse_fast_pow_half(double x)
{
    return fuse_fast_sqrt(x == -FUSE_INFINITY ? FUSE_INFINITY : x + 0.0);
}

// exp(x) is 2^(n / 64) exp(r), where r is at most log(2) / 128.
FUSE_DEVICE double fuse_exp_normal(double x)
{
    const double shifter = 0x1.8p52, shifted = fma(x, 0x1.71547652b82fep6, shifter), whole = shifted - shifter;
    const int n = __double2loint(shifted);
    const double r = fma(whole, -0x1.cf79abc9e3b3ap-46, fma(whole, -0x1.62e42fefap-7, x));
    const double entry = FUSE_TABLE_ENTRY(fuse_exp_table, n & 63);
    const double series = fma(r, fma(r, fma(r, 1.0 / 120, 0.041666728), 1.0 / 6), 0.49999999999933);
    const double power = fma(entry, fma(r * r, series, r), entry);
    return fuse_with_high_word(power, (int)((unsigned)__double2hiint(power) + ((unsigned)(n >> 6) << 20)));
}

FUSE_DEVICE bool fuse_has_normal_exp(double x)
{
    return fabsf(fuse_high_word(x)) < 4.19140625f; // below 708
}

// From -746 to minus infinity.
FUSE_DEVICE bool fuse_has_zero_exp(double x)
{
    return (unsigned)__double2hiint(x) - 0xc0875000u < 0xfff00000u - 0xc0875000u || x == -FUSE_INFINITY;
}

FUSE_RARE double fuse_exp_rare(double x)
{
    return exp(x);
}

FUSE_DEVICE double fuse_fast_exp(double x)
{
    const double power = fuse_exp_normal(x);
    if (FUSE_RARELY(!fuse_has_normal_exp(x)))
        return fuse_has_zero_exp(x) ? 0 : fuse_exp_rare(x);
    return power;
}

FUSE_RARE double fuse_log_rare(double x)
{
    return log(x);
}

// log(x) is n log(2) - log(c) + log(1 + r), where the table's c brings r within 1/128.
FUSE_DEVICE double fuse_fast_log(double x)
{
    const unsigned high = __double2hiint(x), from_start = high - FUSE_LOG_START;
    const fuse_log_row row = FUSE_TABLE_ENTRY(fuse_log_table, from_start >> 14 & 63);
    const double r = fma(fuse_with_high_word(x, (int)(high - (from_start & 0xfff00000u))), row.inverse, -1.0);
    double series = fma(r, fma(r, 0.14286731595470797, -0.16667811138713884), 0.19999999976715255);
    series = fma(r, fma(r, fma(r, series, -0.24999999973804704), 0.33333333333333415), -0.5000000000000009);
    const double logarithm =
        fma((double)((int)from_start >> 20), 0x1.62e42fefa39efp-1, row.logarithm) + fma(r * r, series, r);
    if (FUSE_RARELY(high - 0x00100000u >= 0x7fe00000u)) // not a positive, normal number
        return x == 0 ? -FUSE_INFINITY : fuse_log_rare(x);
    return logarithm;
}

FUSE_DEVICE double fuse_fast_log_given(double x, double guess)
{
    if (FUSE_RARELY(!fuse_is_finite_and_not_zero(x) || fuse_high_word(guess) != fuse_high_word(guess)))
        return x == 0 ? -FUSE_INFINITY : fabs(x) == FUSE_INFINITY ? FUSE_INFINITY : x != x ? x : fuse_log_rare(fabs(x));
    return guess;
}

FUSE_RARE double fuse_pow_rare(double x, double y, double logarithm)
{
    return fuse_pow_from_log(x, y, logarithm);
}

FUSE_DEVICE double fuse_fast_pow_from_log(double x, double y, double logarithm)
{
    const double exponent = __dmul_rn(y, logarithm), power = fuse_exp_normal(exponent);
    if (FUSE_RARELY(!fuse_has_normal_exp(exponent) || __double2hiint(x) < 0)) {
        if (__double2hiint(x) >= 0 && fabs(exponent) > 746)
            return __double2hiint(exponent) < 0 ? 0 : FUSE_INFINITY;
        return fuse_pow_rare(x, y, logarithm);
    }
    return power;
}

#endif

// One step on the residual rounds a quotient correctly. A zero excess would lose the sign of a zero, and one that is
// not finite means that the guess is not.
FUSE_DEVICE fuse_real fuse_fast_quotient(fuse_real x, fuse_real divisor, fuse_real reciprocal)
{
    const fuse_real guess = fuse_mul(x, reciprocal), excess = FUSE_LIBM(fma)(guess, divisor, -x);
    return fuse_is_finite_and_not_zero(excess) ? FUSE_LIBM(fma)(-excess, reciprocal, guess) : guess;
}

FUSE_DEVICE fuse_real fuse_scaled_quotient(fuse_real x, fuse_real divisor)
{
    const fuse_real scale = fuse_scale(divisor);
    return fuse_fast_quotient(x * scale, divisor * scale, fuse_nearest_reciprocal(divisor, scale));
}

FUSE_RARE fuse_real fuse_quotient_rare(fuse_real x, fuse_real divisor)
{
    return fuse_scaled_quotient(x, divisor);
}

namespace // models of different precision link together
{

// A kernel writes `x / by(d)` for a quotient within 2 ulp, and `x / exactly_by(d)` for the correctly rounded one. nvcc
// shares the reciprocal among those with one divisor. An unusual divisor is either scaled, at the price of two more
// products in every quotient, or sent down a branch, which keeps ptxas from overlapping the work around it.
template <bool is_exact, bool branches> struct fuse_divisor {
    fuse_real value;
    __forceinline__ __device__ explicit fuse_divisor(fuse_real divisor) : value(divisor) {}
};

template <bool is_exact> FUSE_DEVICE fuse_real operator/(fuse_real x, fuse_divisor<is_exact, false> divisor)
{
    if (is_exact)
        return fuse_scaled_quotient(x, divisor.value);
    // The last product is exact, so it does no harm if nvcc contracts it into a sum.
    const fuse_real scale = fuse_scale(divisor.value);
    return x * fuse_fast_reciprocal(divisor.value, scale) * scale;
}

template <bool is_exact> FUSE_DEVICE fuse_real operator/(fuse_real x, fuse_divisor<is_exact, true> divisor)
{
    fuse_real quotient = is_exact ? fuse_fast_quotient(x, divisor.value, fuse_nearest_reciprocal(divisor.value, 1))
                                  : x * fuse_fast_reciprocal(divisor.value, 1);
    if (FUSE_RARELY(!fuse_is_usual_divisor(divisor.value)))
        quotient = fuse_quotient_rare(x, divisor.value);
    return quotient;
}

} // namespace

#endif
