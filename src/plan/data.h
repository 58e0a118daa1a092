/* The plan: every decision about kernels, passes, storage and order, as plain data that the emitters only read. */
#ifndef PLAN_DATA_H
#define PLAN_DATA_H

#include "base/base.h"
#include "ir/ir.h"
#include "plan/choice.h"

/* Memory that a kernel reads or writes: a component of a field, or a buffer for a value that outlives its step. */
typedef enum { PLACE_ARGUMENT, PLACE_LEVELS, PLACE_COLUMN, PLACE_PROFILE, PLACE_KIND_COUNT } plan_place_kind;

typedef struct {
    plan_place_kind kind;
    ir_type type;
    ir_location location;
    int argument, component;
    ir_id value;  /* what a buffer holds */
    int slot;     /* among the buffers of its kind; buffers that are never live together share one */
    int home;     /* on a CPU: the field whose memory a buffer uses, and then it has no slot */
    bool is_phi;  /* of a column loop, so columns that have left the loop must keep it */
    bool is_mask; /* whether a column is still in a loop; false when the kernel starts */
    bool is_read, is_written;
    bool is_wide;      /* it has a value for each of the passes that run side by side */
    bool is_in_record; /* such passes share it, so it lies with the others of its point; a GPU's `slot` is in bytes */
    ir_id components; /* how many, if it is a long array; each load and store then has an address as its last operand */
} plan_place;

/* A node is a value at one level, `k + offset`, within a step. Nodes, like places, count from 1. */
typedef enum {
    NODE_NONE,
    NODE_UNIFORM,   /* a constant, a value from the host, or the counter of a counted loop */
    NODE_LEVEL,     /* the level's index */
    NODE_EDGE,      /* whether k < offset (end < 0), or k >= levels + offset (end > 0) */
    NODE_DISTANCE,  /* `offset` bytes, from one member of a record to another */
    NODE_OPERATION, /* `op` on the operands */
    NODE_LOOKUP,    /* a table or a pick, at the operands; or a scatter, which adds to a table within the column */
    NODE_LOAD,      /* from `place`; arbitrary outside the column */
    NODE_GATHER,    /* (level) from `place`, clamped; or, if `op` is a select, (distance) from it */
    NODE_WINDOW,    /* what `next` was one level earlier in the march */
    NODE_LOOP,      /* (start, end, then whatever else it reads); does not run outside the column */
    NODE_INDEX,
    NODE_PHI,    /* (start), then `next` after each pass. Outside its loop it is the result */
    NODE_STORE,  /* (x) to `place`, within the column; only on its lowest or highest level if `end` is set */
    NODE_EXPORT, /* (x): a host value that a kernel needs */
} plan_node_kind;

/* How a value differs between the lanes of a CPU's vector. The last two are held as single values: lane 0's. */
typedef enum { SPREAD_FREELY, SPREAD_NOT, SPREAD_BY_ONE } plan_spread;

typedef struct {
    plan_node_kind kind;
    ir_op op;
    ir_type type;
    ir_location location;
    ir_id value; /* gives its name and source line */
    const ir_site *site;
    int offset, end, place;
    int next;  /* of a window or a phi; of a loop, its exit */
    int start; /* of a window: the node without levels that it holds at first, or 0 if any value will do */
    int loop;  /* the loop node in which it is computed, or 0 */
    int_vec operands;
    int_vec phis;       /* of a loop */
    bool takes_newton;  /* on a CPU: a division by Newton's method */
    bool may_divide;    /* on a CPU: a product with a reciprocal, whose further operands are (dividend, divisor) */
    int spill_cell;     /* from 1: its cell in the thread's shared memory, if it waits there and not in a register */
    int relay_slot;     /* from 1: its slot in a march's relay, if it goes through that and not straight to its field */
    int partner;        /* in a jammed step: which of the thread's passes it is for, from 0 */
    plan_spread spread; /* of a loop: its counter's */
    bool is_uniform;    /* it can be written out from uniform nodes alone */
    bool is_sum;        /* of a store: it adds the terms of the passes that run side by side, in their order */
} plan_node;

/* On a CPU: asks the cache for what a later vector will need of a field, counted from level k + offset. Of a long
 * array, it asks for the component that the node `access` will reach in the next pass of `loop`. */
typedef struct {
    int place, offset;
    int access;
    ir_id loop;
} plan_prefetch;

typedef VEC(plan_prefetch) plan_prefetch_vec;

/* With levels in a CPU's lanes: a field that is loaded at k + offset, for itself and for the loads behind that. */
typedef struct {
    int place, offset;
} plan_cursor;

typedef struct plan_statement plan_statement;
typedef VEC(plan_statement) plan_block;

/* A loop that spans sections is started in one, and goes on in those that follow. */
typedef enum { LOOP_WHOLE, LOOP_START, LOOP_MIDDLE, LOOP_END } plan_loop_part;

struct plan_statement {
    int node;
    bool is_branch, is_negated; /* then `node` is the condition, and what the body computes is needed only under it */
    plan_block body;            /* of a branch or a loop */
    plan_loop_part part;
    plan_prefetch_vec prefetches; /* come before it, and are made even if its branch is skipped */
};

typedef struct {
    plan_block block;
    int opens, closes; /* the loop of which it is the first section, and the last; or 0 */
} plan_section;

/* Straight-line code for one level of one column. */
typedef struct {
    VEC(plan_node) nodes;
    int_vec windows;              /* in the order in which they move on, after the block */
    plan_prefetch_vec prefetches; /* before the block */
    VEC(plan_cursor) cursors;     /* they move on before the block */
    plan_block block;
    VEC(plan_section)
    sections; /* on a CPU, the block again, in pieces that each run over a strip of vectors; or none */
} plan_body;

/* A test of a node that is known before the step: it holds, it fails, k + offset is at least that, or at most that. */
typedef enum { LIMIT_HOLDS, LIMIT_FAILS, LIMIT_FROM, LIMIT_UP_TO } plan_limit_kind;

typedef struct {
    plan_limit_kind kind;
    int node, offset;
} plan_limit;

/* What a store gives where its step is skipped: a uniform node, or a load. */
typedef struct {
    int store, value;
    bool keeps; /* it loads what is stored there already */
} plan_fill;

/* The nodes of an index at which a side-by-side loop writes, and of its greatest value. Passes that it is clamped for
 * would meet, so they take turns. */
typedef struct {
    int position, last;
} plan_clamp;

typedef enum {
    STEP_COLUMN,   /* once per column */
    STEP_PROFILE,  /* once per level, for all of a tile's columns */
    STEP_PARALLEL, /* at every point of one location, in any order */
    STEP_MARCH,    /* level by level */
    STEP_BARRIER,
    STEP_LOOP, /* repeats the steps up to its STEP_END_LOOP as a counted loop, or else while `mask` holds in any
                  column; a barrier too */
    STEP_END_LOOP,
} plan_step_kind;

typedef struct {
    plan_step_kind kind;
    ir_location location;
    int direction;       /* of a march: 1 or -1 */
    int lowest, highest; /* k runs from `lowest` to `levels + highest` */
    int mask;            /* the place that says which columns take part, or 0 for all */
    int batch;           /* on a GPU: the levels whose loads a thread issues together, or 0 */
    int live_words;      /* on a GPU: the most 32-bit words in registers at once, before any is spilled */
    int relay_slots;
    bool has_sweep;
    bool has_streams; /* on a CPU: it is the first to go through some fields, and fetches them as it goes */
    int head_start;   /* on a CPU: if it fetches for the next tile's first march instead, its 256ths of the work */
    VEC(plan_limit) limits; /* where any is false, the step may be skipped, */
    VEC(plan_fill) fills;   /* except for these stores */
    const ir_site *site;    /* of a loop */
    ir_id loop; /* a counted one that it begins or ends; its body has the nodes of the bounds, and no block */
    int bounds[2];
    VEC(plan_clamp) clamps;
    bool is_side_by_side; /* it is an independent loop's mark, or inside one, and several passes run at once */
    bool adds_terms;      /* of a tile: its stores are sums, and it does nothing else */
    bool is_jammed;       /* a thread takes the choice's `jam` passes at once */
    plan_body body;
} plan_step;

typedef enum {
    PARAM_FIELD,   /* the pointer of argument `index` */
    PARAM_STRIDES, /* its strides */
    PARAM_EXTENT,  /* extent `part` of that table */
    PARAM_UNIFORM, /* the host's value `index` */
    PARAM_ARRAY,   /* the elements of the kernel's pick `index` */
} plan_param_kind;

typedef struct {
    plan_param_kind kind;
    int index, part;
    int bytes, alignment;
    bool is_buffered; /* passed through the device's argument buffer */
} plan_param;

typedef struct {
    /* The kernel's own values. An IR_PARAM there stands for the value `index` of the whole proc, which the host
     * computes. */
    const ir_proc *ir;
    plan_target target;
    plan_choice choice;
    plan_schedule schedule; /* the choice's; on a CPU, pointwise or a march */
    int warm_up;            /* of a chunk: the levels that fill its windows before its first store */
    bool has_level_lanes;   /* on a CPU: a vector holds levels of one column, and a window has its `next` as operand */
    int stream_count;       /* on a CPU: the fields that it asks the cache for */
    VEC(plan_place) places;
    VEC(plan_step) steps;
    int slot_counts[PLACE_KIND_COUNT];
    int wide_slot_counts[PLACE_KIND_COUNT]; /* on a GPU: those for each pass, which are not among the others */
    int record_bytes;                       /* on a GPU: the records take the first of the level slots */
    VEC(plan_param) params; /* after the shape, from the widest alignment down, so there is no padding */
    int param_bytes, buffered_bytes;
    int registers, spill_cells, relay_slots;
    int max_threads;          /* its launch bound, which holds ptxas to the choice's registers */
    int max_threads_fallback; /* that of the variant for tall columns */
    const char *refusal;      /* why it could not be what --schedule asked for, or null */
    const char *split_reason; /* null if it is the proc's only kernel */
} plan_kernel;

typedef struct plan_proc {
    const ir_proc *source; /* the front end's */
    const ir_proc *ir;     /* optimised; its arguments include the scratch fields */
    const ir_proc *share;  /* what the kernels compute between them; null if there are none */
    plan_target target;
    plan_body host; /* computes the uniform values, once per call */
    VEC(plan_kernel) kernels;
    int *scratch_slots;                 /* by argument */
    int scratch_count, profile_count;   /* of scratch fields; and, on a CPU, of scratch profiles */
    const struct plan_proc *assertions; /* has only a host's share, which exports the source's `conditions`; or null */
} plan_proc;

typedef VEC(const plan_proc *) plan_vec;

enum { PLAN_SHAPE_BYTES = 56, PLAN_POINTER_BYTES = 8, PLAN_LEAST_PARAM_LIMIT = PLAN_SHAPE_BYTES + PLAN_POINTER_BYTES };

enum { PLAN_MOST_REGISTERS = 255 };

/* The bytes of one value of a type. */
int plan_uniform_bytes(const config *options, ir_type type);

/* The registers that a thread may use. */
int plan_register_budget(const config *options);

/* Whether the host gives strides for an argument. */
bool plan_has_strides(const ir_proc *proc, int index);

/* Ends the program with an internal error if the plan is unsound. */
void plan_verify(const plan_proc *plan);

/* The plan as text, for --dump. */
void plan_print(text *out, const plan_proc *plan);

/* Whether a part of a proc is the one that a CPU runs for a single column, to make profiles for the rest. */
static inline bool plan_writes_profiles(const ir_proc *part)
{
    const ir_argument *first = &part->arguments.items[part->stores.items[0].argument];
    return first->is_scratch && first->is_profile;
}

/* Whether a CPU kernel works on transposed copies of the host's fields. */
static inline bool plan_is_transposed(const plan_kernel *kernel)
{
    return kernel->ir->options->is_level_fastest && kernel->schedule != PLAN_POINTWISE && !kernel->has_level_lanes;
}

static inline bool plan_is_narrow(const plan_kernel *kernel)
{
    return kernel->choice.cpu_narrow && plan_is_transposed(kernel);
}

/* Whether a step of a CPU kernel goes along a wide tile in bands of levels. */
bool plan_has_bands(const plan_kernel *kernel, const plan_step *step);

/* Whether memory sets the pace of all of a CPU kernel's marches. */
bool plan_is_light(const plan_kernel *kernel);

/* The cost of a CPU body up to which a core overlaps one vector with the next, and memory sets the pace. */
enum { PLAN_MOST_LIGHT_COST = 150 };

/* Roughly, in additions. */
int plan_step_cost(const plan_step *step);

static inline bool plan_step_is_light(const plan_step *step)
{
    return plan_step_cost(step) < PLAN_MOST_LIGHT_COST;
}

static inline bool plan_step_has_body(const plan_step *step)
{
    return step->kind != STEP_BARRIER && step->kind != STEP_LOOP && step->kind != STEP_END_LOOP;
}

/* Whether it is a mark of the very loop whose passes run side by side, and not of one inside that. */
static inline bool plan_step_shares_out_passes(const plan_kernel *kernel, const plan_step *step)
{
    return step->is_side_by_side && ir_is_independent_loop(ir_get(kernel->ir, step->loop));
}

static inline bool plan_has_passes_in_threads(const plan_kernel *kernel)
{
    return kernel->target == PLAN_CUDA && kernel->choice.passes > 1;
}

/* The node of the address that a load or a store of a long array takes, or 0. */
static inline int plan_node_address(const plan_node *node)
{
    const bool has_address =
        (node->kind == NODE_LOAD || node->kind == NODE_STORE) && node->operands.count > (node->kind == NODE_STORE);
    return has_address ? VEC_LAST(&node->operands) : 0;
}

/* Whether its lanes are neighbours in one row of a table. */
static inline bool plan_node_reads_row(const plan_body *body, const plan_node *node)
{
    bool is_row = node->kind == NODE_LOOKUP && node->op == IR_TABLE;
    for (int i = 0; is_row && i < node->operands.count; i++)
        is_row = body->nodes.items[node->operands.items[i]].spread ==
                 (i == node->operands.count - 1 ? SPREAD_BY_ONE : SPREAD_NOT);
    return is_row;
}

/* The place whose memory it is. */
static inline int plan_place_owner(const plan_kernel *kernel, int place)
{
    return kernel->places.items[place].home ? kernel->places.items[place].home : place;
}

/* Whether it is one of the proc's own arrays, whose number of slots is known only at the call. */
static inline bool plan_place_grows(const plan_kernel *kernel, const plan_place *place)
{
    return place->kind == PLACE_LEVELS && place->components && ir_get(kernel->ir, place->components)->op != IR_CONST;
}

/* Of one of the proc's own arrays. One that grows counts as one here. */
static inline int plan_array_slots(const plan_kernel *kernel, const plan_place *place)
{
    return plan_place_grows(kernel, place) ? 1 : (int)ir_get(kernel->ir, place->components)->number;
}

/* Whether it is known without a statement: it takes no variable and no register. */
static inline bool plan_node_is_given(const plan_node *node)
{
    return node->kind == NODE_NONE || node->kind == NODE_UNIFORM || node->kind == NODE_LEVEL ||
           node->kind == NODE_EDGE || node->kind == NODE_DISTANCE;
}

/* Whether one expression computes it. */
static inline bool plan_node_is_expression(const plan_node *node)
{
    return node->kind == NODE_OPERATION || node->kind == NODE_LOOKUP || node->kind == NODE_LOAD ||
           node->kind == NODE_GATHER;
}

static inline bool plan_node_is_scatter(const plan_node *node)
{
    return node->kind == NODE_LOOKUP && node->op == IR_SCATTER;
}

static inline bool plan_node_is_write(const plan_node *node)
{
    return node->kind == NODE_STORE || node->kind == NODE_EXPORT;
}

#endif
