/* Reverse mode. A scope is copied forward, and then its values are transposed from the last to the first: each takes
 * the terms that its users gave it, and gives terms to its operands. */
#ifndef DERIVE_ADJOINT_H
#define DERIVE_ADJOINT_H

#include "derive/saved_arrays.h"
#include "derive/terms.h"
#include "derive/transcript.h"

/* What is known of an old loop. */
typedef struct {
    int_vec phis, results;
    int_vec inputs;    /* the values from outside that anything in it reads */
    bool is_vertical;  /* it reads other levels of what changes in it, or changes an array */
    bool has_gather;   /* it reads an active field with `at`, or an active array */
    bool needs_states; /* the transpose of a pass reads some phi */
    bool is_ordered;   /* its passes must be transposed from the last to the first */
    int tape_length;
    int_vec taped; /* reads of its array phis */

    checkpoint_record record; /* of its latest copy */
    VEC(saved_ring) rings;    /* likewise, for each array phi that is needed */
    ir_id reversed_counter;   /* while one of its passes is being transposed */
} adjoint_loop;

/* What is known of an old phi. */
typedef struct {
    bool is_chained;    /* a pass only adds terms to it, or replaces some of its elements */
    bool keeps_adjoint; /* which is the same in every pass, as that of a sum is */
    bool is_needed;     /* by the transpose of a pass */
} adjoint_phi;

/* The adjoint of a long array. It is zero wherever it does not count, which a second array says. That one holds ints,
 * since the builder would write the replacement of a bool as logic on the whole array. */
typedef struct {
    ir_id value, counts;
    ir_location domain;
} array_term;

typedef struct {
    per_axis indices;
    ir_id value, counts;
    ir_location domain;
} element_term;

typedef struct {
    VEC(array_term) wholes;
    VEC(element_term) elements;
} array_terms;

/* The loop that is being reversed, if it reads no other levels of what changes in it. */
typedef struct {
    ir_location domain; /* of all the terms in it, so that none is summed over levels there; or `scalar` */
    bool skips_gathers; /* the terms of `at` and of arrays are left to another replay, */
    ir_id gathers_only; /* in which this loop gives no other terms to its inputs */
} adjoint_context;

typedef struct {
    transcript *copy;
    int checkpoints;
    const bool *is_active;
    const ir_id *scopes;
    ir_order order;
    int *cluster_sizes;
    adjoint_loop **loops;     /* by old id */
    adjoint_phi *phis;        /* by old id */
    const array_facts *facts; /* null if there are no long arrays */
    array_terms *arrays;      /* by old id */
    ir_id *tapes;             /* by old read */
    term_vec *terms;          /* by old id, and then by table */
    int *phases;              /* by old id, within its scope */
    int last_statement;
    unsigned generation_step, generation_count;
    int pass, pass_count; /* as a term has it */
    adjoint_context context;
    ir_id is_due; /* whether every replay around this place is reversing a pass, and not only advancing one */
    mask_set masks;
    formula_book formulas;
} adjoint_pass;

/* adjoint.c. Long arrays must be as derive/elementwise.h leaves them. */
adjoint_pass adjoint_begin(transcript *copy, const int_vec *varying, const int_vec *wanted, int checkpoints);
/* Gives a term to an old value, if that is active. */
void adjoint_give(adjoint_pass *pass, ir_id old, term given);
/* The same, whatever the context says. */
void adjoint_keep(adjoint_pass *pass, ir_id old, term given);
/* Takes an old value's terms, and adds them up. */
term adjoint_collect(adjoint_pass *pass, ir_id old);
/* Transposes the values of one cluster, which are in their forward order. */
void adjoint_reverse_cluster(adjoint_pass *pass, const ir_id *members, int count);
/* A bit for each. */
unsigned adjoint_active_operands(const adjoint_pass *pass, const ir_value *value);
/* What a sweep does no more than add up, if the old value is that sum; otherwise 0. */
ir_id adjoint_summand(const adjoint_pass *pass, ir_id old);

/* adjoint_scope.c. The phis and the counter of the scope's loop must have their copies. */
/* With `records`, the active loops that stand directly in it keep what their reversal needs. */
void adjoint_copy_scope(adjoint_pass *pass, ir_id scope, bool records);
void adjoint_reverse_scope(adjoint_pass *pass, ir_id scope);

/* loop_survey.c */
void adjoint_survey_loops(adjoint_pass *pass);

/* adjoint_loop.c */
void adjoint_reverse_loop(adjoint_pass *pass, ir_id old);

/* adjoint_arrays.c */
/* The array that the old value is one element of, or 0. */
ir_id adjoint_array_read(const adjoint_pass *pass, ir_id old, per_axis *indices);
/* That of an old array, in the new proc. */
per_axis adjoint_shape(const adjoint_pass *pass, ir_id old);
array_term adjoint_no_array(ir_proc *proc, ir_location domain);
void adjoint_give_array(adjoint_pass *pass, ir_id old, array_term given);
/* It has no value if there were no terms. */
array_term adjoint_collect_array(adjoint_pass *pass, ir_id old);
void adjoint_transpose_read(adjoint_pass *pass, ir_id old, term given);
void adjoint_transpose_replacement(adjoint_pass *pass, ir_id old);

/* An id of no value, under which the results of a table's scatters are added up like the terms of a `column` input. */
static inline ir_id adjoint_table_id(const adjoint_pass *pass, int argument)
{
    return pass->copy->from->values.count + argument;
}

static inline bool adjoint_is_table_id(const adjoint_pass *pass, ir_id old)
{
    return old >= pass->copy->from->values.count;
}

static inline bool adjoint_is_array(const adjoint_pass *pass, ir_id old)
{
    return pass->facts && !adjoint_is_table_id(pass, old) && pass->facts->axes[old];
}

static inline bool adjoint_has_terms(const adjoint_pass *pass, ir_id old)
{
    return adjoint_is_array(pass, old) ? pass->arrays[old].wholes.count > 0 || pass->arrays[old].elements.count > 0
                                       : pass->terms[old].count > 0;
}

/* Whether the old value is in the loop, at any depth. */
static inline bool adjoint_is_inside(const adjoint_pass *pass, ir_id old, ir_id loop)
{
    if (adjoint_is_table_id(pass, old))
        return false;
    while (old && pass->scopes[old] != loop)
        old = pass->scopes[old];
    return old != 0;
}

#endif
