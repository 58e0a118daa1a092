/* The vector types, and the few operations that vector extensions cannot express or that compilers translate badly.
 * gcc gets its builtins, because <immintrin.h> would take longer to compile than a small model. clang renames its
 * builtins between releases, so it gets the header. */
#ifndef FUSE_SIMD_TARGET_H
#define FUSE_SIMD_TARGET_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(FUSE_PORTABLE) || !defined(__x86_64__) || !defined(__AVX2__) || !defined(__FMA__)
#define V_BYTES 16
#elif defined(__AVX512F__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define V_BYTES 64
#else
#define V_BYTES 32
#endif
#define V_IS_X86 (V_BYTES > 16)

#if V_BYTES == 64 && !defined(__clang__)
#define V_HAS_MASK_BITS 1
#else
#define V_HAS_MASK_BITS 0
#endif

/* At -O3, gcc 12 has cut a section into several loops and calls to memcpy, and given wrong numbers. That cannot gain
 * anything here, since the loops are a few vectors long. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-tree-loop-distribution", "no-tree-loop-distribute-patterns")
#endif

/* From release 12, gcc can turn a branch around vector arithmetic into masked operations, and take the branch's one bit
 * for the mask of all the lanes. It does so only to vectorise a loop, and these are vectors already. */
#if defined(__AVX512F__) && !defined(__clang__) && __GNUC__ >= 12
#pragma GCC optimize("no-tree-loop-if-convert")
#endif

#if defined(__aarch64__) && defined(__ARM_NEON) && !defined(FUSE_PORTABLE)
#define V_IS_NEON 1
#else
#define V_IS_NEON 0
#endif

#if V_IS_X86 && defined(__clang__)
#include <immintrin.h>
#elif V_IS_NEON
#include <arm_neon.h>
#endif

#if defined(__FMA__) || defined(__FP_FAST_FMA) || defined(__ARM_FEATURE_FMA)
#define V_HAS_FMA 1
#else
#define V_HAS_FMA 0
#endif

#if FUSE_F32
typedef float v_number;
typedef uint32_t v_word;
typedef int32_t v_signed_word;
#define FUSE_LANES (V_BYTES / 4)
#define V_BY_PRECISION(f32, f64) f32
#else
typedef double v_number;
typedef uint64_t v_word;
typedef int64_t v_signed_word;
#define FUSE_LANES (V_BYTES / 8)
#define V_BY_PRECISION(f32, f64) f64
#endif
#define V_MANTISSA_BITS V_BY_PRECISION(23, 52)
#define V_SCALAR(name) V_BY_PRECISION(name##f, name)

typedef v_number vreal __attribute__((vector_size(V_BYTES)));
typedef v_signed_word v_words __attribute__((vector_size(V_BYTES)));
typedef v_word v_bits __attribute__((vector_size(V_BYTES)));
typedef int32_t vint __attribute__((vector_size(4 * FUSE_LANES)));
typedef uint32_t v_unsigned __attribute__((vector_size(4 * FUSE_LANES)));

/* Left to itself, gcc stops inlining in the very large functions that kernels are. */
#define V_INLINE static inline __attribute__((always_inline, unused))
#define V_OUTLINE static __attribute__((noinline, unused))

/* clang knows gcc's spelling only from version 13. */
#define V_PRAGMA(words) _Pragma(#words)
#ifdef __clang__
#define V_UNROLL(count) V_PRAGMA(unroll count)
#else
#define V_UNROLL(count) V_PRAGMA(GCC unroll count)
#endif

/* `f(lane)` for every lane, separated by commas. */
#if FUSE_LANES == 2
#define V_EACH(f) f(0), f(1)
#elif FUSE_LANES == 4
#define V_EACH(f) f(0), f(1), f(2), f(3)
#elif FUSE_LANES == 8
#define V_EACH(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#else
#define V_EACH(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)
#endif

/* Converts each lane, as a cast does. gcc has the builtin from version 9. */
#if defined(__clang__) || __GNUC__ >= 9
#define V_CONVERT(x, type) __builtin_convertvector(x, type)
#else
#define V_CONVERTED(lane) v_converted[lane]
#define V_CONVERT(x, type)                                                                                             \
    __extension__({                                                                                                    \
        const __typeof__(x) v_converted = (x);                                                                         \
        (type){V_EACH(V_CONVERTED)};                                                                                   \
    })
#endif

/* Immediate operands of the x86 instructions. */
enum { V_ROUND_AS_SET = 4, V_ROUND_DOWN = 9, V_ROUND_UP = 10, V_ROUND_TO_ZERO = 11, V_ALL_BUT_NORMAL = 0xbf };

#if V_IS_NEON
typedef V_BY_PRECISION(float32x4_t, float64x2_t) v_neon;
#define V_NEON(name, ...) (vreal) V_BY_PRECISION(name##q_f32, name##q_f64)(__VA_ARGS__)
#define V_FLOOR(x) V_NEON(vrndm, (v_neon)(x))
#define V_CEIL(x) V_NEON(vrndp, (v_neon)(x))
#define V_TRUNC(x) V_NEON(vrnd, (v_neon)(x))
#define V_SQRT(x) V_NEON(vsqrt, (v_neon)(x))
#define V_FMA(a, b, c) V_NEON(vfma, (v_neon)(c), (v_neon)(a), (v_neon)(b))
#elif V_IS_X86
#define V_FLOOR(x) V_ROUND(x, V_ROUND_DOWN)
#define V_CEIL(x) V_ROUND(x, V_ROUND_UP)
#define V_TRUNC(x) V_ROUND(x, V_ROUND_TO_ZERO)
#endif

#if !V_IS_X86
#define V_MIN(a, b) v_select((v_words)((a) < (b)), a, b)
#define V_MAX(a, b) v_select((v_words)((a) > (b)), a, b)

#elif defined(__clang__)
#if V_BYTES == 64
#define V_X86(name) V_BY_PRECISION(_mm512_##name##_ps, _mm512_##name##_pd)
#define V_ROUND(x, mode) V_X86(roundscale)(x, mode)
#define V_SIGN_BITS(mask) V_BY_PRECISION(_mm512_movepi32_mask, _mm512_movepi64_mask)((__m512i)(mask))
#define V_MASKED_LOAD(from, mask) V_X86(maskz_loadu)(V_LANE_BITS(mask), from)
#define V_MASKED_STORE(to, mask, x) V_X86(mask_storeu)(to, V_LANE_BITS(mask), x)
#define V_TIMES_POWER_OF_TWO(mask, x, n) V_X86(maskz_scalef)(V_LANE_BITS(mask), x, n)
#define V_EXPONENT(x) V_X86(getexp)(x)
#define V_PERMUTE(x, lanes) V_X86(permutexvar)((__m512i)(lanes), x)
#define V_SLIDE_BY(before, x, lanes)                                                                                   \
    (vreal) V_BY_PRECISION(_mm512_alignr_epi32((__m512i)(x), (__m512i)(before), -(lanes)&15),                          \
                           _mm512_alignr_epi64((__m512i)(x), (__m512i)(before), -(lanes)&7))
#define V_MANTISSA(x) V_X86(getmant)(x, 0, 3)
#define V_RECIPROCAL_ESTIMATE(x) V_X86(rcp14)(x)
#define V_NOT_NORMAL(x)                                                                                                \
    (v_words) V_BY_PRECISION(_mm512_movm_epi32(_mm512_fpclass_ps_mask(x, V_ALL_BUT_NORMAL)),                           \
                             _mm512_movm_epi64(_mm512_fpclass_pd_mask(x, V_ALL_BUT_NORMAL)))
#else
#define V_X86(name) V_BY_PRECISION(_mm256_##name##_ps, _mm256_##name##_pd)
#define V_ROUND(x, mode) V_X86(round)(x, mode)
#define V_SIGN_BITS(mask) V_X86(movemask)((vreal)(mask))
#define V_BLEND(mask, a, b) V_X86(blendv)(b, a, (vreal)(mask))
#define V_MASKED_LOAD(from, mask) V_X86(maskload)(from, (__m256i)(mask))
#define V_MASKED_STORE(to, mask, x) V_X86(maskstore)(to, (__m256i)(mask), x)
#endif
#define V_MIN(a, b) V_X86(min)(a, b)
#define V_MAX(a, b) V_X86(max)(a, b)
#define V_SQRT(x) V_X86(sqrt)(x)
#define V_FMA(a, b, c) V_X86(fmadd)(a, b, c)

#elif V_BYTES == 64
typedef V_BY_PRECISION(int, long long) v_builtin_words __attribute__((vector_size(V_BYTES)));
#define V_X86(name, suffix) V_BY_PRECISION(__builtin_ia32_##name##ps##suffix, __builtin_ia32_##name##pd##suffix)
#define V_ROUND(x, mode) V_X86(rndscale, _mask)(x, mode, x, -1, V_ROUND_AS_SET)
#define V_SIGN_BITS(mask)                                                                                              \
    V_BY_PRECISION(__builtin_ia32_cvtd2mask512, __builtin_ia32_cvtq2mask512)((v_builtin_words)(mask))
#define V_MIN(a, b) V_X86(min, 512_mask)(a, b, a, -1, V_ROUND_AS_SET)
#define V_MAX(a, b) V_X86(max, 512_mask)(a, b, a, -1, V_ROUND_AS_SET)
#define V_SQRT(x) V_X86(sqrt, 512_mask)(x, x, -1, V_ROUND_AS_SET)
#define V_FMA(a, b, c) V_X86(vfmadd, 512_mask)(a, b, c, -1, V_ROUND_AS_SET)
#define V_MASKED_LOAD(from, mask) V_X86(loadu, 512_mask)(from, (vreal){0}, V_LANE_BITS(mask))
#define V_MASKED_STORE(to, mask, x) V_X86(storeu, 512_mask)(to, x, V_LANE_BITS(mask))
#define V_TIMES_POWER_OF_TWO(mask, x, n) V_X86(scalef, 512_mask)(x, n, (vreal){0}, mask, V_ROUND_AS_SET)
#define V_PERMUTE(x, lanes) __builtin_shuffle(x, lanes)
#define V_SLIDE_BY(before, x, lanes)                                                                                   \
    (vreal) V_BY_PRECISION(__builtin_ia32_alignd512_mask, __builtin_ia32_alignq512_mask)(                              \
        (v_builtin_words)(x), (v_builtin_words)(before), -(lanes) & (FUSE_LANES - 1), (v_builtin_words){0}, -1)
#define V_EXPONENT(x) V_X86(getexp, 512_mask)(x, x, -1, V_ROUND_AS_SET)
#define V_MANTISSA(x) V_X86(getmant, 512_mask)(x, 3 << 2, x, -1, V_ROUND_AS_SET)
#define V_RECIPROCAL_ESTIMATE(x) V_X86(rcp14, 512_mask)(x, x, -1)
#define V_NOT_NORMAL(x) V_X86(fpclass, 512_mask)(x, V_ALL_BUT_NORMAL, -1)
#define V_EXTEND_BYTES(bytes)                                                                                          \
    V_BY_PRECISION(__builtin_ia32_pmovzxbd512_mask, __builtin_ia32_pmovzxbq512_mask)(bytes, (v_builtin_words){0}, -1)
#if !FUSE_F32
#define V_WIDEN(x) __builtin_ia32_pmovsxdq512_mask(x, (v_builtin_words){0}, -1)
#define V_TO_REAL(x) __builtin_ia32_cvtdq2pd512_mask(x, (vreal){0}, -1)
#endif

#else
typedef V_BY_PRECISION(int, long long) v_builtin_words __attribute__((vector_size(V_BYTES)));
#define V_X86(name) V_BY_PRECISION(__builtin_ia32_##name##ps256, __builtin_ia32_##name##pd256)
#define V_ROUND(x, mode) V_X86(round)(x, mode)
#define V_SIGN_BITS(mask) V_X86(movmsk)((vreal)(mask))
#define V_BLEND(mask, a, b) V_X86(blendv)(b, a, (vreal)(mask))
#define V_MIN(a, b) V_X86(min)(a, b)
#define V_MAX(a, b) V_X86(max)(a, b)
#define V_SQRT(x) V_X86(sqrt)(x)
#define V_FMA(a, b, c) V_X86(vfmadd)(a, b, c)
#define V_MASKED_LOAD(from, mask) V_X86(maskload)((const vreal *)(from), (v_builtin_words)(mask))
#define V_MASKED_STORE(to, mask, x) V_X86(maskstore)((vreal *)(to), (v_builtin_words)(mask), x)
#define V_EXTEND_BYTES(bytes) V_BY_PRECISION(__builtin_ia32_pmovzxbd256, __builtin_ia32_pmovzxbq256)(bytes)
#if !FUSE_F32
#define V_WIDEN(x) __builtin_ia32_pmovsxdq256(x)
#define V_TO_REAL(x) __builtin_ia32_cvtdq2pd256(x)
#endif
#endif

/* On ints, gcc takes two instructions for a minimum, three products for a widening one, and crosses lanes to narrow. */
#if V_IS_X86 && !defined(__clang__) && FUSE_LANES == 4
#define V_ON_INTS(name, a, b) __builtin_ia32_##name##128(a, b)
typedef float v_half_floats __attribute__((vector_size(16)));
#define V_HALF(mask, which) (v_half_floats) __builtin_ia32_vextractf128_pd256((vreal)(mask), which)
#define V_NARROW(mask) (vint) __builtin_ia32_shufps(V_HALF(mask, 0), V_HALF(mask, 1), 0x88)
#elif V_IS_X86 && !defined(__clang__) && FUSE_LANES == 8
#define V_ON_INTS(name, a, b) __builtin_ia32_##name##256(a, b)
#endif

#ifndef V_NARROW
#define V_NARROW(mask) V_CONVERT(mask, vint)
#endif
#ifndef V_BLEND
#define V_BLEND(mask, a, b) (vreal)(((mask) & (v_words)(a)) | (~(mask) & (v_words)(b)))
#endif
#ifndef V_WIDEN
#define V_WIDEN(x) V_CONVERT(x, v_words)
#define V_TO_REAL(x) V_CONVERT(x, vreal)
#endif

#endif
