/* The IR: for each proc, one flat graph of single values. Arrays, structs, functions and conditions are gone.
 *
 * A value at `center` has levels 0 … n-1, and one at `face` 0 … n. An operand may be narrower than its user, and is
 * then the same at each level. Where a shift leaves the column, a value is arbitrary; the front end has proved that no
 * output depends on it. Operands have lower ids than their users, except along back edges (ir_is_back_edge). */
#ifndef IR_VALUE_H
#define IR_VALUE_H

#include <stdint.h>

#include "base/base.h"
#include "ir/operation.h"

typedef int ir_id; /* 0 is no value */

typedef enum { IR_SCALAR, IR_COLUMN, IR_CENTER, IR_FACE } ir_location;

/* The operands of carries, phis and loops. */
enum { IR_START = 0, IR_NEXT = 1, IR_PHI_LOOP = 2, IR_LOOP_END = 1, IR_LOOP_EXIT = 2 };

/* What the author called a number: a name, or else the expression that was folded into it. */
typedef struct ir_constant {
    const char *name;
    source_span expression;
    double number;
    const struct ir_constant *next;
} ir_constant;
/* Those of arrays in memory. */
enum { IR_STATE = 0, IR_ADDRESS = 1, IR_WRITTEN = 2, IR_COMPONENTS = 1 };

/* The `part` of a look-up whose first operand is the number of a row, in range, and whose second is the last index. The
 * entry point refuses a table with more rows than an int can count. */
enum { IR_BY_ROW = 1 };

/* A loop's `part`. The optimiser makes all but the first, and their passes each go through whole columns. */
enum {
    IR_PLAIN_LOOP,
    IR_MASKED_LOOP,      /* it has no counter; a column takes passes while its third operand, a `column` phi, holds */
    IR_COUNTED_LOOP,     /* its bounds are uniform, its step is 1 or -1, and it has no exit */
    IR_INDEPENDENT_LOOP, /* counted upward; a phi is a sum, or an array that each pass uses at its own index */
    IR_SPECTRAL_LOOP,    /* independent, and neighbouring passes read neighbouring entries of a table */
};

/* A place in the source, as reached through one chain of calls. */
typedef struct ir_site {
    source_span statement;        /* the innermost statement; of one with a block, only its head */
    const char *function;         /* the fn or proc that holds it; null at the top level */
    const struct ir_site *caller; /* null in the entry point */
    source_span target;           /* what the statement declares or assigns, if anything */
    const ir_constant *mentioned; /* in the statement */
    const ir_constant *operands;  /* of the one operation that has this copy of the statement's site */
} ir_site;

typedef struct {
    ir_op op : 8;
    ir_type type : 8;
    ir_location location : 8;
    bool is_buffer : 1;  /* never recomputed */
    bool is_metric : 1;  /* a height or a thickness of the grid */
    bool is_defined : 1; /* at every level: conditions keep it from its operands' undefined ones */
    int operand_count;
    ir_id *operands;
    union {
        double number;
        struct {
            int index, part;
        };
    };
    const char *name;    /* the author's, such as `q[ice]` or `state.T`; may be null */
    const ir_site *site; /* where it was first computed; may be null */
    int statement;       /* which of the entry point's own top-level statements that was, from 0 */
    unsigned generation; /* the builder never merges fields of different ones, so that an adjoint can recompute */
} ir_value;

typedef enum { IR_IN, IR_OUT, IR_INOUT } ir_intent;

/* One dimension of a table, or of an array of fields. */
typedef struct {
    enum { IR_EXTENT_CONSTANT, IR_EXTENT_FREE, IR_EXTENT_TIED } kind;
    int count;               /* constant */
    int argument, dimension; /* tied: the free extent that it must equal */
    const char *name;        /* constant: as the source has it, unless that is a bare number; or null */
} ir_extent;

typedef struct {
    const char *name;
    source_span span;
    ir_intent intent;
    ir_type type;
    ir_location location;         /* `scalar` for a table */
    bool is_profile;              /* all columns share it. At `column`, that is what users call a `scalar` argument */
    bool is_scratch;              /* made by the planner, for a value that crosses between kernels */
    int table_rank;               /* 0 unless it is a table */
    int_vec dims;                 /* of an array of fields; 0 for an extent that comes at run time */
    string_vec dim_names;         /* for each, its enum's name, or null */
    const char **component_names; /* `q[ice]`, row by row; null unless it is an array */
    int components;               /* the product of the dims that are constants */
    const char *derivative_of;    /* in a derived proc, the name of an argument or a param; or null */
    const ir_extent *extents;     /* may be null, so read them with ir_extent_of */
    bool is_list;                 /* no constant dimension of it is ever held as an axis */
    bool is_member;               /* of a struct, and so named with a dot: `sun.k` */
} ir_argument;

/* Argument 0 of every proc is `z_face`, an `in` field on faces; with flat geometry it is a profile. */
enum { IR_HEIGHTS = 0 };

/* A component's value on exit. An `inout` that keeps its value needs no store. */
typedef struct {
    int argument, component;
    ir_id value; /* of the argument's type, and at most as wide */
    const ir_site *site;
    int statement;
} ir_store;

/* A run-time parameter, or one member of one. The members of a struct are adjacent, in their declared order. */
typedef struct {
    const char *name; /* as the host spells it: `dt`, `rain.fall.a`, `kelp.rate` */
    source_span span;
    ir_type type;
    int_vec dims;
    int count;              /* the product of the dims */
    int first_slot;         /* where its elements start when those of all parameters stand in one row */
    const double *defaults; /* `count` of them, or null if the host must set it */
} ir_param;

typedef struct ir_proc {
    arena *memory;
    const config *options;
    const char *name;
    source_span span;
    VEC(ir_argument) arguments;
    VEC(ir_value) values; /* by id */
    VEC(ir_store) stores;
    int min_levels;
    const struct ir_proc *with_rules; /* of an entry point: itself, with each `with_derivative` still in it */
    const struct ir_proc *rolled;     /* the same proc, with loops over its long arrays; null if that is no shorter */
    const struct ir_proc *rolled_with_rules; /* what that was lowered from */
    bool is_derived;
    bool rolls_constants; /* the arguments' long dimensions are axes, even where their extents are constants */

    /* The author's checks of a call, or null: a proc that stores a bool for each, from params and sizes alone. The call
     * is refused, with the message of the same number, at the first that is false. */
    const struct ir_proc *conditions;
    string_vec refusals;

    /* The builder's state. New values take this site, statement and generation, and vertical primitives this range. */
    const ir_site *site;
    int statement, range;
    unsigned generation;
    struct ir_slot *known;
    int known_capacity;
} ir_proc;

typedef struct {
    const config *options;
    VEC(const source_file *) sources; /* the user's files: the compiled one, then its imports */
    VEC(ir_param) params;
    int slot_count;
    VEC(ir_proc *) procs;
} ir_program;

/* The pointer holds until the next value is added. */
static inline ir_value *ir_get(const ir_proc *proc, ir_id id)
{
    return &proc->values.items[id];
}

static inline bool ir_has_levels(ir_location location)
{
    return location >= IR_CENTER;
}

static inline ir_location ir_wider(ir_location a, ir_location b)
{
    return a > b ? a : b;
}

static inline bool ir_is_shared(const ir_argument *argument)
{
    return argument->is_profile || argument->table_rank;
}

/* A total is a sum over all the columns. What a proc stores in it is one column's term. */
static inline bool ir_is_total(const ir_argument *argument)
{
    return ir_is_shared(argument) && argument->intent != IR_IN;
}

static inline bool ir_is_column_loop(const ir_value *value)
{
    return value->op == IR_LOOP && value->part != IR_PLAIN_LOOP;
}

static inline bool ir_is_counted_loop(const ir_value *value)
{
    return ir_is_column_loop(value) && value->part != IR_MASKED_LOOP;
}

static inline bool ir_is_independent_loop(const ir_value *value)
{
    return ir_is_counted_loop(value) && value->part != IR_COUNTED_LOOP;
}

/* The number of the `over range` that a vertical primitive stands in, or 0. The front end leaves it only on shifts and
 * carries, where it says that nothing depends on what the one reads beyond the column, or on the other's start. */
enum { IR_FINISHED_RANGE = -1 }; /* one of another proc, whose values were copied here */

static inline int ir_range_of(const ir_value *value)
{
    return ir_operations[value->op].family == IR_VERTICAL ? value->part : 0;
}

static inline bool ir_is_back_edge(const ir_value *user, int operand)
{
    return user->op == IR_LOOP ? operand == IR_LOOP_EXIT
                               : (user->op == IR_PHI || user->op == IR_CARRY) && operand == IR_NEXT;
}

const char *ir_type_name(ir_type type);
const char *ir_location_name(ir_location location);
bool ir_has_totals(const ir_proc *proc);
/* As an annotation has it: `center`, `face profile`, `scalar`, `total`. */
const char *ir_argument_place(const ir_argument *argument);

/* The nearest site, along the chain of calls, that is in the user's own files; null if there is none. */
const ir_site *ir_user_site(const ir_site *site);

#endif
