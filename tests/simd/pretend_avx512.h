/* Lets gcc's AVX-512 path run on a CPU that has only AVX2: `gcc -mavx2 -mfma -Wno-psabi -include` this. Each builtin
 * that the runtime uses is written lane by lane, from Intel's description of its instruction. */
#ifndef PRETEND_AVX512_H
#define PRETEND_AVX512_H

#define _DEFAULT_SOURCE
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN: the names are the compiler's */
#undef __GLIBC__ /* libmvec's functions need the real instructions */
#define __AVX512F__ 1
#define __AVX512DQ__ 1
#define __AVX512VL__ 1
#define __asm__(...) /* which would ask for a register of 64 bytes */

/* `value` where bit i of the mask is set, and `other` elsewhere. */
#define PRETEND(other, mask, value)                                                                                    \
    ({                                                                                                                 \
        __auto_type pretended = other;                                                                                 \
        for (int i = 0; i < FUSE_LANES; i++)                                                                           \
            if ((mask) >> i & 1)                                                                                       \
                pretended[i] = value;                                                                                  \
        pretended;                                                                                                     \
    })
/* Bit j is set where `holds`. */
#define PRETEND_BITS(holds)                                                                                            \
    ({                                                                                                                 \
        int pretended_bits = 0;                                                                                        \
        for (int j = 0; j < FUSE_LANES; j++)                                                                           \
            pretended_bits |= (holds) << j;                                                                            \
        pretended_bits;                                                                                                \
    })
#define PRETEND_SIGNS(x) PRETEND_BITS((x)[j] < 0)
#define PRETEND_WORDS(mask) PRETEND((v_words){0}, mask, -1)
#define PRETEND_RELATION(a, b, code)                                                                                   \
    ((code) == 0       ? (a) == (b)                                                                                    \
     : (code) == 1     ? (a) < (b)                                                                                     \
     : (code) == 2     ? (a) <= (b)                                                                                    \
     : (code) == 4     ? (a) != (b)                                                                                    \
     : (code) % 8 == 5 ? (a) >= (b)                                                                                    \
                       : (a) > (b))
#define PRETEND_COMPARE(a, b, code, ...) PRETEND_BITS(PRETEND_RELATION((a)[j], (b)[j], (code) % 16))
#define PRETEND_BLEND(other, x, mask) PRETEND(other, mask, (x)[i])
#define PRETEND_NOT_NORMAL(x, classes, mask) PRETEND_BITS(!isnormal((x)[j]))
#define PRETEND_ESTIMATE(x, other, mask) PRETEND(other, mask, (1 + 0x1p-14L) / (x)[i])
#define PRETEND_ALIGN(high, low, count, other, mask)                                                                   \
    PRETEND(other, mask, (i + (count) < FUSE_LANES ? (low) : (high))[(i + (count)) % FUSE_LANES])
#define PRETEND_LOW_HALF(half) PRETEND((vreal){0}, (1 << FUSE_LANES / 2) - 1, (half)[i])
#define PRETEND_INSERT(x, half, which, other, mask)                                                                    \
    PRETEND(other, mask, i / (FUSE_LANES / 2) == (which) ? (half)[i % (FUSE_LANES / 2)] : (x)[i])
#define PRETEND_SCALE(x, n, other, mask, rounding)                                                                     \
    PRETEND(other, mask, isnan((n)[i]) ? NAN : V_SCALAR(ldexp)((x)[i], (int)(n)[i]))
#define PRETEND_EXPONENT(x, other, mask, rounding) PRETEND(other, mask, V_SCALAR(logb)((x)[i]))
#define PRETEND_MANTISSA(x, mode, other, mask, rounding)                                                               \
    PRETEND(other, mask, !((x)[i] >= 0) ? NAN : (x)[i] == 0 || isinf((x)[i]) ? 1 : scalbn((x)[i], -ilogb((x)[i])))
#define PRETEND_ROUND(x, mode, other, mask, rounding)                                                                  \
    PRETEND(other, mask, ((mode)&3) == 1 ? floor((x)[i]) : ((mode)&3) == 2 ? ceil((x)[i]) : trunc((x)[i]))
#define PRETEND_MIN(a, b, other, mask, rounding) PRETEND(other, mask, (a)[i] < (b)[i] ? (a)[i] : (b)[i])
#define PRETEND_MAX(a, b, other, mask, rounding) PRETEND(other, mask, (a)[i] > (b)[i] ? (a)[i] : (b)[i])
#define PRETEND_SQRT(x, other, mask, rounding) PRETEND(other, mask, V_SCALAR(sqrt)((x)[i]))
#define PRETEND_FMA(a, b, c, mask, rounding) PRETEND(a, mask, V_SCALAR(fma)((a)[i], (b)[i], (c)[i]))
#define PRETEND_LOAD(from, other, mask) PRETEND(other, mask, (from)[i])
#define PRETEND_STORE(to, x, mask) (void)PRETEND(to, mask, (x)[i])
#define PRETEND_EXTEND(bytes, other, mask) PRETEND(other, mask, (uint8_t)(bytes)[i])

#define __builtin_ia32_cvtd2mask512 PRETEND_SIGNS
#define __builtin_ia32_cvtq2mask512 PRETEND_SIGNS
#define __builtin_ia32_rndscaleps_mask PRETEND_ROUND
#define __builtin_ia32_rndscalepd_mask PRETEND_ROUND
#define __builtin_ia32_minps512_mask PRETEND_MIN
#define __builtin_ia32_minpd512_mask PRETEND_MIN
#define __builtin_ia32_maxps512_mask PRETEND_MAX
#define __builtin_ia32_maxpd512_mask PRETEND_MAX
#define __builtin_ia32_sqrtps512_mask PRETEND_SQRT
#define __builtin_ia32_sqrtpd512_mask PRETEND_SQRT
#define __builtin_ia32_vfmaddps512_mask PRETEND_FMA
#define __builtin_ia32_vfmaddpd512_mask PRETEND_FMA
#define __builtin_ia32_loadups512_mask PRETEND_LOAD
#define __builtin_ia32_loadupd512_mask PRETEND_LOAD
#define __builtin_ia32_storeups512_mask PRETEND_STORE
#define __builtin_ia32_storeupd512_mask PRETEND_STORE
#define __builtin_ia32_pmovzxbd512_mask PRETEND_EXTEND
#define __builtin_ia32_pmovzxbq512_mask PRETEND_EXTEND
#define __builtin_ia32_pmovsxdq512_mask PRETEND_LOAD
#define __builtin_ia32_cvtdq2pd512_mask PRETEND_LOAD
#define __builtin_ia32_cvtmask2d512 PRETEND_WORDS
#define __builtin_ia32_cvtmask2q512 PRETEND_WORDS
#define __builtin_ia32_cmpd512_mask PRETEND_COMPARE
#define __builtin_ia32_cmpd256_mask PRETEND_COMPARE
#define __builtin_ia32_blendmd_512_mask PRETEND_BLEND
#define __builtin_ia32_blendmd_256_mask PRETEND_BLEND
#define __builtin_ia32_cmpps512_mask PRETEND_COMPARE
#define __builtin_ia32_cmppd512_mask PRETEND_COMPARE
#define __builtin_ia32_blendmps_512_mask PRETEND_BLEND
#define __builtin_ia32_blendmpd_512_mask PRETEND_BLEND
#define __builtin_ia32_fpclassps512_mask PRETEND_NOT_NORMAL
#define __builtin_ia32_fpclasspd512_mask PRETEND_NOT_NORMAL
#define __builtin_ia32_rcp14ps512_mask PRETEND_ESTIMATE
#define __builtin_ia32_rcp14pd512_mask PRETEND_ESTIMATE
#define __builtin_ia32_scalefps512_mask PRETEND_SCALE
#define __builtin_ia32_scalefpd512_mask PRETEND_SCALE
#define __builtin_ia32_getexpps512_mask PRETEND_EXPONENT
#define __builtin_ia32_getexppd512_mask PRETEND_EXPONENT
#define __builtin_ia32_getmantps512_mask PRETEND_MANTISSA
#define __builtin_ia32_getmantpd512_mask PRETEND_MANTISSA
#define __builtin_ia32_ps512_256ps PRETEND_LOW_HALF
#define __builtin_ia32_pd512_256pd PRETEND_LOW_HALF
#define __builtin_ia32_insertf32x8_mask PRETEND_INSERT
#define __builtin_ia32_insertf64x4_mask PRETEND_INSERT
#define __builtin_ia32_alignd512_mask PRETEND_ALIGN
#define __builtin_ia32_alignq512_mask PRETEND_ALIGN
/* NOLINTEND */

#endif
