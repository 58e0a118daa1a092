/* Checks runtime/cpu/simd.h against scalar C, for whichever precision and instruction set it is built. It prints each
 * function's worst error, and a digest of all results by which two builds can be compared. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/simd.h"

#ifndef SAMPLES
#define SAMPLES 8192
#endif
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define LIMIT(name) V_BY_PRECISION(FLT_##name, DBL_##name)
#define EXPECT(condition) expect(condition, #condition)

typedef long double exact;

static uint64_t random_state = 1, digest;
static int failures;

static void expect(bool holds, const char *what)
{
    if (!holds && failures++ < 40)
        printf("FAILED: %s\n", what);
}

static uint64_t random_bits(void)
{
    random_state ^= random_state << 13;
    random_state ^= random_state >> 7;
    return random_state ^= random_state << 17;
}

static const v_number special_reals[] = {0,
                                         0.5,
                                         1,
                                         1.5,
                                         2,
                                         2.5,
                                         3,
                                         4,
                                         7,
                                         10,
                                         0.1,
                                         1e-5,
                                         87.5,
                                         88.7,
                                         89,
                                         103,
                                         104,
                                         176,
                                         708.5,
                                         709.7,
                                         710,
                                         745,
                                         746,
                                         1418,
                                         0x1p31,
                                         0x1p31 - 1,
                                         0x1p31 - 128,
                                         V_ALL_WHOLE - 1,
                                         V_ALL_WHOLE - 0.5,
                                         V_ALL_WHOLE + 1,
                                         2 * V_ALL_WHOLE - 1,
                                         2 * V_ALL_WHOLE + 2,
                                         1e30,
                                         0.5 - LIMIT(EPSILON) / 4,
                                         1 - LIMIT(EPSILON) / 2,
                                         1 + LIMIT(EPSILON),
                                         LIMIT(TRUE_MIN),
                                         LIMIT(MIN) / 3,
                                         LIMIT(MIN),
                                         LIMIT(MAX),
                                         INFINITY,
                                         NAN};
enum { SPECIALS = 2 * COUNT(special_reals) };

static v_number special_real(int index)
{
    return index % 2 ? -special_reals[index / 2] : special_reals[index / 2];
}

/* Any bit pattern but a signalling NaN, or a number from one of the ranges that models use. */
static v_number random_real(void)
{
    const v_word bits = (v_word)random_bits();
    const double unit = (double)(random_bits() >> 11) * 0x1p-52 - 1;
    static const double scales[] = {1, 2, 10, 110, 750};
    v_number any;
    memcpy(&any, &bits, sizeof any);
    const int kind = (int)(random_bits() % 8);
    if (kind < COUNT(scales))
        return (v_number)(unit * scales[kind]);
    return kind == 5 ? (v_number)(int)(unit * 20) : isnan(any) ? NAN : any;
}

static bool same(v_number a, v_number b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static double error_in_ulp(v_number got, exact wanted)
{
    const v_number rounded = (v_number)wanted;
    if (same(got, rounded) && (!isfinite(got) || got == wanted))
        return 0;
    if (isnan(got) || isnan(rounded) || isinf(wanted) || wanted == 0 || !signbit(got) != !signbit(rounded))
        return INFINITY;
    const exact ulp = fmaxl(ldexpl(LIMIT(EPSILON), ilogbl(wanted)), LIMIT(TRUE_MIN));
    return (double)(fabsl((isinf(got) ? copysignl(ldexpl(1, LIMIT(MAX_EXP)), got) : got) - wanted) / ulp);
}

static v_number scalar_mod(v_number a, v_number b)
{
    const v_number rest = V_SCALAR(fmod)(a, b);
    return rest == 0 ? V_SCALAR(copysign)(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

static v_number scalar_idiv(v_number a, v_number b)
{
    return isfinite(a) && isfinite(b) && b != 0 ? V_SCALAR(round)((a - scalar_mod(a, b)) / b) : V_SCALAR(floor)(a / b);
}

static int32_t scalar_to_int(v_number x)
{
    return isnan(x) ? 0 : x >= 0x1p31 ? INT32_MAX : x <= -0x1p31 ? INT32_MIN : (int32_t)x;
}

static vreal as_real(vbool mask)
{
    return v_select(mask, v_real(1), v_real(0));
}

/* One that takes |a| to anywhere in the range of a real, where an error in the logarithm counts most. */
static vreal steep_exponent(vreal a, vreal b)
{
    return v_mod(b, v_real(V_BY_PRECISION(88, 709))) / v_log(v_abs(a));
}

/* Name, the vector expression, the scalar one, and the error allowed in ulp. */
#define LIBRARY(X, name) X(name, v_##name(a), name##l(a), 4)
#define ROUNDED(X, name) X(name, v_##name(a), V_SCALAR(name)(a), 0)
#define RELATION(X, name, relation) X(name, as_real(v_##name(a, b)), a relation b, 0)
// clang-format off
#define FUNCTIONS(X) \
    RELATION(X, lt, <) RELATION(X, le, <=) RELATION(X, gt, >) RELATION(X, ge, >=) RELATION(X, eq, ==) \
    RELATION(X, ne, !=) ROUNDED(X, floor) ROUNDED(X, ceil) ROUNDED(X, round) ROUNDED(X, trunc) ROUNDED(X, sqrt) \
    X(abs, v_abs(a), fabsl(a), 0) \
    X(sign, v_sign(a), a > 0 ? 1 : a < 0 ? -1 : a, 0) \
    X(min, v_min(a, b), a < b || isnan(a) ? a : b, 0) \
    X(max, v_max(a, b), a > b || isnan(a) ? a : b, 0) \
    X(min_fast, v_min_fast(a, b), a < b ? a : b, 0) \
    X(max_fast, v_max_fast(a, b), a > b ? a : b, 0) \
    X(mod, v_mod(a, b), scalar_mod(a, b), 0) \
    X(idiv, v_idiv(a, b), scalar_idiv(a, b), 0) \
    X(isnan, as_real(v_isnan(a)), isnan(a) != 0, 0) \
    X(isfinite, as_real(v_isfinite(a)), isfinite(a) != 0, 0) \
    X(fma, v_fma(a, b, v_real(-1)), V_SCALAR(fma)(a, b, -1), 0) \
    X(copysign, v_copysign(a, b), V_SCALAR(copysign)(a, b), 0) \
    X(pow_half, v_pow_half(a), powl(a, 0.5L), 0.501) \
    X(exp, v_exp(a), expl(a), 1.5) \
    X(log, v_log(a), logl(a), 1.5) \
    X(pow, v_pow(a, b), powl(a, b), 1.5) \
    X(pow_near_limits, v_pow(v_abs(a), steep_exponent(a, b)), powl(fabsl(a), steep_exponent(v_real(a), v_real(b))[0]), 1.5) \
    X(pow_from_log, v_pow_from_log(a, b, v_log(v_abs(a))), powl(a, b), 1.5 + 4 * fmin(fabs(b * log(fabs((double)a))), 750)) \
    X(fixed_power, v_pow_from_log(a, v_real(-1.25), v_log(v_abs(a))), powl(a, -1.25), 1.5 + 4 * fmin(fabs(1.25 * log(fabs((double)a))), 750)) \
    X(newton_quotient, v_newton_quotient(a, b), (exact)a / b, 2) \
    X(scaled_reciprocal, v_reciprocal(a, v_scale(a)) * v_scale(a), 1.0L / a, 1) \
    X(newton_reciprocal, v_newton_reciprocal(a, v_scale(a)) * v_scale(a), 1.0L / a, 1) \
    X(hypot, v_hypot(a, b), hypotl(a, b), 4) \
    X(atan2, v_atan2(a, b), atan2l(a, b), 4) \
    X(gamma, v_gamma(a), V_SCALAR(tgamma)(a), 0) \
    X(lgamma, v_lgamma(a), V_SCALAR(lgamma)(a), 0) \
    X(cbrt, v_cbrt(a), cbrtl(a), 1.5) X(log2, v_log2(a), log2l(a), 2) X(log10, v_log10(a), log10l(a), 2) \
    LIBRARY(X, expm1) LIBRARY(X, log1p) LIBRARY(X, sin) \
    LIBRARY(X, cos) LIBRARY(X, tan) LIBRARY(X, asin) LIBRARY(X, acos) LIBRARY(X, atan) LIBRARY(X, sinh) \
    LIBRARY(X, cosh) LIBRARY(X, tanh) LIBRARY(X, erf) LIBRARY(X, erfc)
// clang-format on

#define DEFINE(name, vector, scalar, ulp)                                                                              \
    static vreal vector_##name(vreal a, vreal b)                                                                       \
    {                                                                                                                  \
        (void)b;                                                                                                       \
        return vector;                                                                                                 \
    }                                                                                                                  \
    static exact wanted_##name(v_number a, v_number b, double *allowed)                                                \
    {                                                                                                                  \
        (void)b;                                                                                                       \
        *allowed = ulp;                                                                                                \
        return scalar;                                                                                                 \
    }
FUNCTIONS(DEFINE)

typedef struct {
    const char *name;
    vreal (*vector)(vreal, vreal);
    exact (*wanted)(v_number, v_number, double *);
} function;

/* Every pair of special values, then random ones. Each lane is also computed with copies of itself for neighbours. */
static void check_function(function checked)
{
    double worst = 0;
    int reported = 0;
    for (int first = 0; first < SPECIALS * SPECIALS + SAMPLES; first += FUSE_LANES) {
        vreal a = {0}, b = {0};
        for (int lane = 0, i = first; lane < FUSE_LANES; lane++, i++) {
            a[lane] = i < SPECIALS * SPECIALS ? special_real(i % SPECIALS) : random_real();
            b[lane] = i < SPECIALS * SPECIALS ? special_real(i / SPECIALS) : random_real();
        }
        const vreal got = checked.vector(a, b);
        for (int lane = 0; lane < FUSE_LANES; lane++) {
            double allowed;
            const exact wanted = checked.wanted(a[lane], b[lane], &allowed);
            const double error = error_in_ulp(got[lane], wanted);
            const v_number alone = checked.vector(v_real(a[lane]), v_real(b[lane]))[0];
            if ((error > allowed || !same(alone, got[lane])) && reported++ < 3) {
                printf("FAILED: %s(%a, %a) is %a, alone %a, and should be %a\n", checked.name, a[lane], b[lane],
                       got[lane], alone, (double)wanted);
                failures++;
            }
            worst = fmax(worst, error);
            digest = digest * 1000003 + (isnan(got[lane]) ? 0 : ((v_bits)got)[lane]);
        }
    }
    printf("%s %.2f\n", checked.name, worst);
}

/* Users round these, so they must not fall just short. */
static void check_exact_results(void)
{
    EXPECT(v_exp(v_real(0))[0] == 1);
    v_number power = 1;
    for (int i = 0; i <= V_BY_PRECISION(10, 22); i++, power *= 10) {
        EXPECT(v_log10(v_real(power))[0] == i);
        EXPECT(v_pow(v_real(10), v_real(i))[0] == power);
    }
    for (int i = -100; i <= 100; i++) {
        EXPECT(v_log2(v_real(ldexp(1, i)))[0] == i);
        EXPECT(v_pow(v_real(2), v_real(i))[0] == ldexp(1, i));
        EXPECT(v_pow(v_real(i), v_real(3))[0] == i * i * i);
        EXPECT(v_cbrt(v_real(i * i * i))[0] == i);
    }
    for (int i = 0; i < SAMPLES; i++) {
        const v_number x = random_real();
        EXPECT(same(v_pow(v_real(x), v_real(1))[0], x));
    }
}

static int32_t random_int(void)
{
    static const int32_t specials[] = {0, 1, -1, 2, -2, 3, -7, INT32_MAX, INT32_MIN, INT32_MIN + 1};
    const uint64_t bits = random_bits();
    return bits % 2 ? specials[bits / 2 % COUNT(specials)] : (int32_t)(bits >> 32) >> (bits / 2 % 32);
}

static void check_int_lane(vint x, vint y, int lane)
{
    const int64_t a = x[lane], b = y[lane], quotient = b ? (int64_t)floor((double)a / (double)b) : 0;
    EXPECT(v_add_int(x, y)[lane] == (int32_t)(a + b) && v_sub_int(x, y)[lane] == (int32_t)(a - b));
    EXPECT(v_mul_int(x, y)[lane] == (int32_t)(a * b) && v_neg_int(x)[lane] == (int32_t)-a);
    EXPECT(v_abs_int(x)[lane] == (int32_t)llabs(a) && v_sign_int(x)[lane] == (a > 0) - (a < 0));
    EXPECT(v_min_int(x, y)[lane] == (a < b ? a : b) && v_max_int(x, y)[lane] == (a > b ? a : b));
    EXPECT(v_high_product_int(x, y)[lane] == (int32_t)((uint64_t)(uint32_t)a * (uint32_t)b >> 32));
    EXPECT(v_idiv_int(x, y)[lane] == (int32_t)quotient && v_mod_int(x, y)[lane] == (b ? a - quotient * b : 0));
    EXPECT(v_holds_in(v_lt_int(x, y), lane) == (a < b) && v_holds_in(v_le_int(x, y), lane) == (a <= b) &&
           v_holds_in(v_eq_int(x, y), lane) == (a == b));
    EXPECT(v_holds_in(v_gt_int(x, y), lane) == (a > b) && v_holds_in(v_ge_int(x, y), lane) == (a >= b) &&
           v_holds_in(v_ne_int(x, y), lane) == (a != b));
    EXPECT(v_select_int(v_lt_int(x, y), y, x)[lane] == (a < b ? b : a));
    EXPECT(v_holds_in(v_select_bool(v_lt_int(x, y), v_bool(false), v_bool(true)), lane) == (a >= b));
    EXPECT(v_to_real(x)[lane] == (v_number)a);
}

static void check_ints(void)
{
    for (int i = 0; i < 2000; i++) {
        vint x = {0}, y = {0};
        vreal real = {0};
        for (int lane = 0; lane < FUSE_LANES; lane++) {
            x[lane] = random_int();
            y[lane] = random_int();
            real[lane] = i % 2 ? random_real() : special_real((int)(random_bits() % SPECIALS));
        }
        for (int lane = 0; lane < FUSE_LANES; lane++) {
            check_int_lane(x, y, lane);
            EXPECT(v_to_int(real)[lane] == scalar_to_int(real[lane]));
        }
    }
}

enum { ROWS = 5, WIDTH = FUSE_LANES + 3, CELLS = ROWS * WIDTH };

typedef struct {
    v_number reals[CELLS];
    int32_t ints[CELLS];
    uint8_t bools[CELLS];
} cells;

static void check_copies(const cells *from)
{
    cells to = {0};
    v_store_real(to.reals + 1, v_load_real(from->reals + 1));
    v_store_int(to.ints + 1, v_load_int(from->ints + 1));
    v_store_bool(to.bools + 1, v_load_bool(from->bools + 1));
    bool any = false;
    for (int i = 0; i < CELLS; i++) {
        const bool is_copied = i >= 1 && i <= FUSE_LANES;
        EXPECT(to.reals[i] == (is_copied ? from->reals[i] : 0) && to.ints[i] == (is_copied ? from->ints[i] : 0));
        EXPECT(to.bools[i] == (is_copied && from->bools[i]));
        any |= to.bools[i];
    }
    EXPECT(v_any(v_load_bool(from->bools + 1)) == any);
}

static int clamp(int index, int extent)
{
    return index < 0 ? 0 : index >= extent ? extent - 1 : index;
}

static void check_look_ups(const cells *from)
{
    const int64_t extents[] = {ROWS, WIDTH};
    vint rows = {0}, indices[2] = {{0}};
    for (int lane = 0; lane < FUSE_LANES; lane++) {
        indices[0][lane] = random_int();
        indices[1][lane] = random_int();
        rows[lane] = (int32_t)(random_bits() % ROWS);
    }
    for (int lane = 0; lane < FUSE_LANES; lane++) {
        int at = rows[lane] * WIDTH + lane;
        EXPECT(v_gather_real(from->reals, WIDTH, rows)[lane] == from->reals[at]);
        EXPECT(v_gather_int(from->ints + (ROWS - 1) * WIDTH, -WIDTH, ROWS - 1 - rows)[lane] == from->ints[at]);
        EXPECT(v_holds_in(v_gather_bool(from->bools, WIDTH, rows), lane) == (from->bools[at] != 0));
        at = clamp(indices[0][lane], ROWS) * WIDTH + clamp(indices[1][lane], WIDTH);
        EXPECT(v_lookup_real(from->reals, extents, 2, indices)[lane] == from->reals[at]);
        EXPECT(v_lookup_int(from->ints, extents, 2, indices)[lane] == from->ints[at]);
        EXPECT(v_holds_in(v_lookup_bool(from->bools, extents, 2, indices), lane) == (from->bools[at] != 0));
    }
}

static void check_memory(void)
{
    for (int round = 0; round < 500; round++) {
        cells from;
        for (int i = 0; i < CELLS; i++) {
            from.ints[i] = random_int();
            from.reals[i] = (v_number)from.ints[i] / 3;
            from.bools[i] = random_bits() % (round % 2 ? 2 : FUSE_LANES) ? 0 : (uint8_t)random_bits();
        }
        check_copies(&from);
        check_look_ups(&from);
    }
}

/* The columns have no byte to spare, for a sanitizer's sake; the rows have a gap after each. */
static void check_transposes(int levels)
{
    enum { GAPPED = FUSE_LANES + 1 };
    v_number *columns = calloc(FUSE_LANES * levels, sizeof *columns), *rows = calloc(levels * GAPPED, sizeof *rows);
    if (!columns || !rows)
        abort();
    for (int i = 0; i < FUSE_LANES * levels; i++)
        columns[i] = i + 1;
    EXPECT(v_columns_to_rows(columns, levels, rows, GAPPED, levels, 5, 3) ==
           5 + 3 * v_count_transpose_requests(levels));
    for (int level = 0; level < levels; level++)
        for (int lane = 0; lane < GAPPED; lane++) {
            EXPECT(rows[level * GAPPED + lane] == (lane < FUSE_LANES ? lane * levels + level + 1 : 0));
            rows[level * GAPPED + lane] *= -1;
        }
    v_rows_to_columns(columns, levels, rows, GAPPED, levels, 0, 0);
    for (int i = 0; i < FUSE_LANES * levels; i++)
        EXPECT(columns[i] == -(i + 1));
    free(columns);
    free(rows);
}

/* The row is allocated exactly, so that a sanitizer sees any access beyond it. */
static void check_part(int first, int count)
{
    v_number *row = malloc((size_t)count * sizeof *row);
    for (int i = 0; i < count; i++)
        row[i] = (v_number)i + 1;
    const vreal x = v_load_part_real(row, first, count), slid = v_slide_real(-x, x);
    v_store_part_real(row, first, count, -x);
    for (int lane = 0; lane < FUSE_LANES; lane++) {
        EXPECT(x[lane] == (first + lane >= 0 && first + lane < count ? first + lane + 1 : 0));
        EXPECT(slid[lane] == (lane ? x[lane - 1] : -x[FUSE_LANES - 1]));
    }
    const vbool before = v_lt(x, v_real(3)), within = v_within(first, count);
    for (int lane = 0; lane < FUSE_LANES; lane++)
        EXPECT(v_holds_in(v_slide_bool(before, within), lane) == (lane ? x[lane - 1] != 0 : x[FUSE_LANES - 1] < 3));
    for (int i = 0; i < count; i++)
        EXPECT(row[i] == (i >= first && i < first + FUSE_LANES ? -(i + 1) : i + 1));
    free(row);
}

int main(void)
{
#define ENTRY(name, ...) {#name, vector_##name, wanted_##name},
    static const function functions[] = {FUNCTIONS(ENTRY)};
    for (int i = 0; i < COUNT(functions); i++)
        check_function(functions[i]);
    check_exact_results();
    check_ints();
    check_memory();
    for (int count = 1; count <= 2 * FUSE_LANES; count++)
        for (int first = -FUSE_LANES - 1; first <= count + 1; first++)
            check_part(first, count);
    for (int levels = FUSE_LANES; levels <= 3 * FUSE_LANES + 1; levels++)
        check_transposes(levels);
    printf("digest %016llx\n", (unsigned long long)digest);
    return failures != 0;
}
