/* What is known of a proc's long arrays, as the front end leaves them. */
#ifndef ARRAYS_FACTS_H
#define ARRAYS_FACTS_H

#include "ir/ir.h"

enum {
    ARRAYS_MOST_AXES = 6, /* a long dimension is among an array's last so many */
    ARRAYS_LONG = 32,     /* a constant extent from here on may be long */
};

/* Whether that dimension of an argument is an axis. One with a constant extent is only if `rolls_constants`. */
bool arrays_is_axis(const ir_argument *argument, int dimension, bool rolls_constants);

/* How many fields stand for the argument: one for each element of the dimensions that are no axes. */
int arrays_count_pieces(const ir_proc *proc, int argument);

typedef struct {
    const ir_site *site;
    const char *message, *hint;
} arrays_fault;

/* Something for each axis, from the last dimension's on; 0 where there is no such axis. */
typedef struct {
    int on[ARRAYS_MOST_AXES];
} per_axis;

/* A shape holds lengths: a positive one is a constant, and a negative one names an argument's extent. */
typedef struct {
    arena *scratch;
    const ir_proc *proc;
    const bool *is_live, *is_vertical, *is_pointwise;
    const ir_id *scopes;
    ir_order order;
    per_axis *shapes;
    unsigned char *axes; /* a bit for each in the shape; a value with any is an array */
    bool *keeps_arrays;  /* by loop: its arrays are in memory. Any other is run again for each element */
    bool *is_covering;   /* by phi: each pass writes its own element and reads no other, and none is left out */
    bool *is_reread;     /* so costly, and read so often, that it is worth keeping */
} array_facts;

/* Start the facts as `{scratch, proc}`. False if there is a fault. */
bool facts_find(array_facts *facts, arrays_fault *fault);
per_axis facts_argument_shape(const array_facts *facts, int argument);
/* 0 unless the value is a constant or an extent. */
int facts_length_of(const ir_value *extent);
ir_id facts_length_value(ir_proc *proc, int length);
/* The same length in a proc whose arguments are numbered anew. */
int facts_renumber_length(int length, const int *arguments);
bool facts_are_equal(const per_axis *a, const per_axis *b);
/* Whether the value is an array whose elements are found in memory: an argument, or a loop's phi or result. */
bool facts_is_stored(const array_facts *facts, ir_id id);
/* Whether the value is another array, its last operand, but at some indices. `pins` then gets those, as old ids. */
bool facts_is_update(const array_facts *facts, ir_id id, per_axis *pins);

/* The index on one axis at which a pass makes all of its changes to an array phi; 0 if there is no single one. */
ir_id facts_written_index(const array_facts *facts, ir_id phi, int axis);
/* The axis on which that index is the counter of the phi's loop, or -1. */
int facts_own_axis(const array_facts *facts, ir_id phi);
/* Whether the value is in the loop, at any depth. */
bool facts_is_within(const array_facts *facts, ir_id id, ir_id loop);

#endif
