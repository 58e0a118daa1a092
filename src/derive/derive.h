/* Derivatives, from IR to IR: tangent and adjoint procs, and the derivative of a function within a proc.
 *
 * They are those of the operations that ran: conditions, indices and numbers of passes are held fixed. Both modes read
 * one formula for each operation from ir/operations.def, so the adjoint is the tangent's exact transpose. */
#ifndef DERIVE_DERIVE_H
#define DERIVE_DERIVE_H

#include "arrays/arrays.h"

enum { DERIVE_USUAL_CHECKPOINTS = 16, DERIVE_MOST_CHECKPOINTS = 256, DERIVE_MOST_BANDS = 511 };

/* Why something cannot be derived. */
typedef struct {
    const char *message, *hint; /* the hint may be null */
    source_span span;
} derive_fault;

/* The same fault, at the author's line. */
derive_fault derive_array_fault(const ir_proc *proc, arrays_fault fault);

/* An argument, `z_face` or a param, as the host spells it. A struct stands for its real members. */
typedef struct {
    const char *name;
    source_span span;
    bool is_param; /* even if an argument has the name too */
} derive_name;

typedef VEC(derive_name) derive_name_vec;

typedef struct {
    bool is_adjoint;
    const char *name;
    source_span span;
    derive_name_vec wrt, of; /* empty for the usual ones */
    const char *prefix;      /* null for `d_` */
    bool accumulates;
    int checkpoints; /* 0 for the usual number */
} derive_request;

/* An argument or a param of the source, and the derived proc's argument for its derivative. */
typedef struct {
    int argument, param; /* one of them is -1 */
    bool is_wrt, is_of;
    int derivative;
} derive_pair;

typedef struct {
    ir_proc *proc;  /* null after a fault */
    int *arguments; /* by the source's argument: the same one in `proc`, or -1 for an output that an adjoint lacks */
    VEC(derive_pair) pairs;
    derive_fault fault;
} derive_result;

derive_result derive_proc(arena *memory, const ir_program *program, const ir_proc *source,
                          const derive_request *request);

/* From `rolled`, which is the source with more of its arrays long, unless that is null or cannot be derived. */
derive_result derive_shorter(arena *memory, const ir_program *program, const ir_proc *source, const ir_proc *rolled,
                             const derive_request *request);

/* The proc with each `with_derivative` replaced by its value; the proc itself if it has none. */
ir_proc *derive_drop_rules(arena *memory, ir_proc *proc);

/* The proc with equal sweeps made one, as those of a scheme and of its derivative are. */
ir_proc *derive_share_sweeps(arena *memory, ir_proc *proc);

/* What a caller passes for one argument. */
typedef struct {
    const ir_id *components; /* null to read the caller's own `argument` */
    const ir_id *lengths;    /* of a field's dimensions; null to measure that argument */
    int argument;
    int_vec indices; /* the first ones of a table, of which the callee gets a row */
} derive_binding;

/* Adds the callee's values to the caller, and returns the value of each of its stores. `levels` holds what stands for
 * IR_LEVELS, at IR_SCALAR, and for IR_LEVEL at its two locations. */
ir_id *derive_inline(ir_proc *caller, const ir_proc *callee, const derive_binding *bindings, const ir_id *levels,
                     arena *scratch);

/* A function that has been applied to unknowns, in a proc that is still being built. */
typedef struct {
    ir_proc *proc;
    int_vec unknowns; /* IR_UNKNOWN leaves, made one after the other just before the function was applied */
    int_vec points;   /* what each stands for */
    int_vec results;
    ir_location from, to; /* of the unknowns and of the results, as written */
    bool is_stencil;      /* for `jacobian`; otherwise it may not read other levels of a field */
    int bands;            /* how many are wanted; 0 for as many as there are */
} derive_function;

typedef struct {
    ir_id *slopes; /* [result][unknown][band]; null after a fault */
    int bands;
    derive_fault fault;
} derive_slopes;

derive_slopes derive_in_place(arena *memory, const derive_function *function);

#endif
