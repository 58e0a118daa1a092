/* No fixed tolerance suits random programs: a difference can cancel, and a last bit can decide a comparison. So where a
 * result differs, the reference runs again and again with noise in just those operations that a back end may round in
 * its own way. A difference is explained once the noise has moved that very element about as far. What no such
 * operation reaches must have the same bits.
 *
 * Which operations those are is written here from the manual, and shares nothing with the optimiser. */
#include "rounding.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    NOISE_ULPS = 16,     /* well over any back end's error, so that noise crosses a threshold if that error can */
    MOST_OVER_NOISE = 4, /* a difference may be so many times what the noise did */
    MOST_NOISY_RUNS = 128,
    TRIVIAL_EPSILONS = 64, /* in an inexact output, a smaller difference is not worth a noisy run */
};

/* What `--fp relaxed` must leave as written in the operations that make a value. Each includes those before it. */
typedef enum {
    GUARDS_NOTHING,
    GUARDS_SUM,      /* if it is a sum, the products and quotients in it */
    GUARDS_QUOTIENT, /* and itself, if it is a quotient */
    GUARDS_ALL,      /* it is a part of such a sum */
} guard;

typedef struct {
    eval_noise base;
    const ir_proc *proc;
    const guard *guards; /* by id; null under --fp strict */
    uint64_t state;
    bool is_biased; /* each operation errs alike at every point, as a multiplication by a reciprocal does */
} noise_source;

static guard guard_of_operand(const ir_value *user, guard own, int operand)
{
    if (ir_op_has(user->op, IR_COMPARES | IR_ROUNDS))
        return GUARDS_QUOTIENT;
    switch (user->op) {
    case IR_ACOS:
    case IR_ASIN:
        return GUARDS_QUOTIENT;
    case IR_LOG:
    case IR_LOG1P:
    case IR_LOG2:
    case IR_LOG10:
    case IR_SQRT:
        return GUARDS_SUM;
    case IR_POW:
        return operand > 0 ? GUARDS_NOTHING : own == GUARDS_ALL ? GUARDS_ALL : GUARDS_SUM;
    case IR_ADD:
    case IR_SUB:
        return own == GUARDS_NOTHING ? GUARDS_NOTHING : GUARDS_ALL;
    case IR_MUL:
    case IR_DIV:
        return own == GUARDS_ALL ? GUARDS_ALL : GUARDS_NOTHING;
    case IR_NEG:
    case IR_ABS:
    case IR_MIN:
    case IR_MAX:
        return own;
    default:
        return ir_op_has(user->op, IR_PASSES_ON) ? own : GUARDS_NOTHING;
    }
}

static const guard *find_guards(const ir_proc *proc, arena *memory)
{
    const bool *is_live = ir_find_live(proc, memory);
    guard *guards = ARENA_ARRAY(memory, guard, proc->values.count);
    for (bool has_changed = true; has_changed;) { /* again, for the back edges */
        has_changed = false;
        for (ir_id id = proc->values.count - 1; id > 0; id--) {
            const ir_value *user = ir_get(proc, id);
            for (int i = 0; i < user->operand_count && is_live[id]; i++) {
                const ir_id operand = user->operands[i];
                const guard needed = guard_of_operand(user, guards[id], i);
                if (ir_get(proc, operand)->type == IR_REAL && guards[operand] < needed) {
                    guards[operand] = needed;
                    has_changed = true;
                }
            }
        }
    }
    return guards;
}

/* By argument, whether any operation that a back end may round in its own way leads to it. */
static const bool *find_inexact_outputs(const ir_proc *proc, bool is_strict, arena *memory)
{
    bool *is_inexact = ARENA_ARRAY(memory, bool, proc->values.count);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (ir_id id = 1; id < proc->values.count; id++) {
            const ir_value *value = ir_get(proc, id);
            bool is_now = ir_is_call(value->op) || (!is_strict && (value->op == IR_MUL || value->op == IR_DIV));
            for (int i = 0; i < value->operand_count; i++)
                is_now |= is_inexact[value->operands[i]];
            has_changed |= is_now != is_inexact[id];
            is_inexact[id] = is_now;
        }
    }
    bool *outputs = ARENA_ARRAY(memory, bool, proc->arguments.count);
    VEC_EACH (store, &proc->stores)
        outputs[store->argument] |= is_inexact[store->value];
    return outputs;
}

/* How far a back end may be from the reference, in units of NOISE_ULPS. */
static double freedom(const noise_source *noise, ir_id id, const double *x, double result)
{
    const ir_op op = ir_get(noise->proc, id)->op;
    const guard guarded = noise->guards ? noise->guards[id] : GUARDS_ALL;
    switch (op) {
    case IR_MUL: /* contraction keeps what rounding would have dropped */
        return guarded < GUARDS_ALL && fma(x[0], x[1], -result) != 0;
    case IR_DIV:
        return guarded < GUARDS_QUOTIENT;
    case IR_POW: /* as exp(y log x), it magnifies the error of the logarithm */
        return x[0] == 1 || x[1] == 0 || x[1] == 1 ? 0 : 1 + fabs(log(fabs(result)));
    default:
        return ir_is_call(op);
    }
}

static double disturb(eval_noise *self, ir_id id, const double *operands, double result)
{
    noise_source *noise = (noise_source *)self;
    /* Contracted into a sum, a product need not overflow. */
    if (isinf(result) && isfinite(operands[0]) && ir_get(noise->proc, id)->op == IR_MUL && isfinite(operands[1]) &&
        freedom(noise, id, operands, result) > 0)
        return copysign(noise->proc->options->is_f32 ? FLT_MAX : DBL_MAX, result);
    const double size = result != 0 && isfinite(result) ? freedom(noise, id, operands, result) : 0;
    if (size == 0)
        return result;
    uint64_t biased = hash_bytes((const uint64_t[]){noise->state, (uint64_t)id}, 2 * sizeof(uint64_t));
    enum { STEPS = 1 << 20 }; /* whole numbers of ulps could all leave the last bit as it is */
    const double ulps =
        NOISE_ULPS * (2.0 * random_below(noise->is_biased ? &biased : &noise->state, STEPS) / STEPS - 1);
    if (noise->proc->options->is_f32)
        return (float)(result + size * ulps * fmax(fabs(result) * FLT_EPSILON, FLT_TRUE_MIN));
    return result + size * ulps * fmax(fabs(result) * DBL_EPSILON, DBL_TRUE_MIN);
}

static bool is_same(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static double distance(double a, double b)
{
    return is_same(a, b) ? 0 : isnan(a) || isnan(b) ? INFINITY : fabs(a - b);
}

static bool is_trivial(const trial *run, const difference *found)
{
    const double epsilon = run->proc->options->is_f32 ? FLT_EPSILON : DBL_EPSILON;
    return run->fields[found->argument].argument->type == IR_REAL && isfinite(found->expected) &&
           distance(found->actual, found->expected) <= TRIVIAL_EPSILONS * epsilon * fmax(1, fabs(found->expected));
}

static bool is_explained(const trial *run, const difference *found, char *const *noisy)
{
    const field *of = &run->fields[found->argument];
    const double moved = field_get(of, noisy[found->argument], found->index);
    return !is_same(moved, found->expected) &&
           (of->argument->type != IR_REAL ||
            distance(found->actual, found->expected) <= MOST_OVER_NOISE * distance(moved, found->expected));
}

const difference *rounding_find_fault(const trial *run, char *const *actual, bool is_strict)
{
    VEC(difference) open = {0};
    const bool *is_inexact = find_inexact_outputs(run->proc, is_strict, run->memory);
    char *const *expected = trial_evaluate(run, NULL, run->memory);
    for (int argument = 0; argument < run->proc->arguments.count; argument++) {
        const field *of = &run->fields[argument];
        if (memcmp(actual[argument], expected[argument], of->slab * of->slab_count * of->element_bytes) == 0)
            continue;
        for (size_t i = 0; i < of->slab * of->slab_count; i++) {
            const difference found = {argument, i, field_get(of, actual[argument], i),
                                      field_get(of, expected[argument], i)};
            if (!is_same(found.actual, found.expected) && !(is_inexact[argument] && is_trivial(run, &found)))
                VEC_PUSH(run->memory, &open, found);
        }
    }
    const guard *guards = is_strict || open.count == 0 ? NULL : find_guards(run->proc, run->memory);
    for (int seed = 0; seed < MOST_NOISY_RUNS && open.count > 0; seed++) {
        arena scratch = {0};
        noise_source noise = {{disturb}, run->proc, guards, hash_bytes(&seed, sizeof seed), .is_biased = seed % 2};
        char *const *noisy = trial_evaluate(run, &noise.base, &scratch);
        int kept = 0;
        VEC_EACH (found, &open)
            if (!is_explained(run, found, noisy))
                open.items[kept++] = *found;
        open.count = kept;
        arena_free(&scratch);
    }
    return open.count > 0 ? open.items : NULL;
}
