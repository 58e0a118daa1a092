/* Comparisons, and what is done with their results. A `vbool` takes &, |, ^ and ~, and is otherwise opaque.
 *
 * It is all ones or all zeros in each lane, except with AVX-512 and gcc, where it is a bit for each lane. clang finds
 * the mask registers by itself, and gcc would copy each mask to a vector and back. */
#ifndef FUSE_SIMD_MASK_H
#define FUSE_SIMD_MASK_H

#include "cpu/simd_target.h"

#define V_X(lane) x

/* Where LLVM merges a select with bitwise operations into a masked vpternlog, it can write the wrong truth table
 * (llvm-project 157929). It merges them only if it sees that one choice is made from the other, which this hides. */
#if defined(__clang__) && defined(__AVX512F__) && V_IS_X86
#define V_KEEP_FROM_SELECT(choice) __asm__("" : "+v"(choice))
#else
#define V_KEEP_FROM_SELECT(choice) (void)0
#endif

V_INLINE vreal v_real(v_number x)
{
    return (vreal){V_EACH(V_X)};
}

V_INLINE vint v_int(int32_t x)
{
    return (vint){V_EACH(V_X)};
}

V_INLINE vint v_blend_int(vint mask, vint a, vint b)
{
    return (mask & a) | (~mask & b);
}

#if V_HAS_MASK_BITS
typedef V_BY_PRECISION(uint16_t, uint8_t) vbool;

#define V_LANE_BITS(mask) (mask)
#define V_COMPARE(a, b, relation, code) V_X86(cmp, 512_mask)(a, b, code, -1, V_ROUND_AS_SET)
#define V_COMPARE_INTS(a, b, relation, code)                                                                           \
    V_BY_PRECISION(__builtin_ia32_cmpd512_mask, __builtin_ia32_cmpd256_mask)(a, b, code, -1)

V_INLINE vbool v_bool(bool holds)
{
    return (vbool) - (int)holds;
}

/* Each word must be all ones or all zeros. */
V_INLINE vbool v_mask_of(v_words words)
{
    return V_SIGN_BITS(words);
}

V_INLINE v_words v_words_of(vbool mask)
{
    return (v_words)V_BY_PRECISION(__builtin_ia32_cvtmask2d512, __builtin_ia32_cvtmask2q512)(mask);
}

V_INLINE bool v_holds_in(vbool mask, int lane)
{
    return mask >> lane & 1;
}

V_INLINE vreal v_select(vbool mask, vreal a, vreal b)
{
    return V_X86(blendm, _512_mask)(b, a, mask);
}

V_INLINE vint v_select_int(vbool mask, vint a, vint b)
{
    return V_BY_PRECISION(__builtin_ia32_blendmd_512_mask, __builtin_ia32_blendmd_256_mask)(b, a, mask);
}

V_INLINE vreal v_zero_where(vbool mask, vreal x)
{
    return v_select(mask, v_real(0), x);
}

V_INLINE vreal v_nan_where(vbool mask, vreal x)
{
    return v_select(mask, v_real(NAN), x);
}
#else
typedef v_words vbool;

#define V_LANE_BITS(mask) V_SIGN_BITS(mask)
#define V_COMPARE(a, b, relation, code) (vbool)((a)relation(b))
#define V_COMPARE_INTS(a, b, relation, code) (vbool) V_WIDEN((vint)((a)relation(b)))

V_INLINE vbool v_bool(bool holds)
{
    const v_signed_word x = -(v_signed_word)holds;
    return (vbool){V_EACH(V_X)};
}

V_INLINE vbool v_mask_of(v_words words)
{
    return words;
}

V_INLINE v_words v_words_of(vbool mask)
{
    return mask;
}

V_INLINE bool v_holds_in(vbool mask, int lane)
{
    return mask[lane] & 1;
}

V_INLINE vreal v_select(vbool mask, vreal a, vreal b)
{
    V_KEEP_FROM_SELECT(a);
    return V_BLEND(mask, a, b);
}

V_INLINE vint v_select_int(vbool mask, vint a, vint b)
{
    V_KEEP_FROM_SELECT(a);
    return v_blend_int(V_NARROW(mask), a, b);
}

V_INLINE vreal v_zero_where(vbool mask, vreal x)
{
    return (vreal)(~mask & (vbool)x);
}

V_INLINE vreal v_nan_where(vbool mask, vreal x)
{
    return (vreal)(mask | (vbool)x);
}
#endif

/* The codes are the predicates of x86's instructions. */
#define V_DEFINE_COMPARISON(name, relation, real_code, int_code)                                                       \
    V_INLINE vbool v_##name(vreal a, vreal b)                                                                          \
    {                                                                                                                  \
        return V_COMPARE(a, b, relation, real_code);                                                                   \
    }                                                                                                                  \
    V_INLINE vbool v_##name##_int(vint a, vint b)                                                                      \
    {                                                                                                                  \
        return V_COMPARE_INTS(a, b, relation, int_code);                                                               \
    }

V_DEFINE_COMPARISON(lt, <, 17, 1)
V_DEFINE_COMPARISON(le, <=, 18, 2)
V_DEFINE_COMPARISON(gt, >, 30, 6)
V_DEFINE_COMPARISON(ge, >=, 29, 5)
V_DEFINE_COMPARISON(eq, ==, 0, 0)
V_DEFINE_COMPARISON(ne, !=, 4, 4)

V_INLINE vbool v_select_bool(vbool mask, vbool a, vbool b)
{
    V_KEEP_FROM_SELECT(a);
    return (mask & a) | (~mask & b);
}

V_INLINE bool v_any(vbool mask)
{
#if V_IS_X86
    return V_LANE_BITS(mask) != 0;
#else
    typedef uint64_t halves __attribute__((vector_size(16)));
    return (((halves)mask)[0] | ((halves)mask)[1]) != 0;
#endif
}

#endif
