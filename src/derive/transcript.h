/* Copies values from one proc into another, through the builder. A derivative is written among such copies. */
#ifndef DERIVE_TRANSCRIPT_H
#define DERIVE_TRANSCRIPT_H

#include "derive/derive.h"
#include "derive/formula.h"

typedef struct {
    const ir_proc *from;
    ir_proc *to;
    arena *scratch;
    const bool *is_live;
    ir_id *copies;                  /* by old id; a leaf's may be set beforehand */
    const derive_binding *bindings; /* by old argument; null if the arguments are the same */
    bool keeps_statement;           /* new values count as part of the builder's present statement */
    bool is_inlined;                /* into a proc whose own ranges are still to be lowered */
    unsigned generation;            /* is added to that of each value */
    const char *prefix;             /* of the names of derivatives */
    const int *derivatives;         /* by old argument: the new one that holds its derivative; null in a function */
    const int *measured;            /* by old argument: the new one that has its extents; null in a function */
    derive_fault fault;
} transcript;

transcript transcript_begin(const ir_proc *from, ir_proc *to, arena *scratch);

/* A proc with the same name and arguments, and no values. */
ir_proc *transcript_empty_like(arena *memory, const ir_proc *proc);

/* Makes the builder attribute what comes next to the old value's place. */
void transcript_stand_at(transcript *copy, ir_id old);

/* Copies a value whose operands have been copied, and leaves its back edge open. */
void transcript_copy(transcript *copy, ir_id old);

/* Makes a new value the copy of an old one, with its name and marks. */
void transcript_replace(transcript *copy, ir_id old, ir_id id);

/* Closes the back edge of the old value's copy, if it has one. */
void transcript_close(transcript *copy, ir_id old);

/* Copies each live value that has no copy yet. */
void transcript_copy_all(transcript *copy);

/* The same, and then the stores. */
void transcript_copy_proc(transcript *copy);

/* The copies of a pointwise value and of its operands. */
formula_point transcript_point(const transcript *copy, ir_id old);

/* Names a derivative after the old value. */
void transcript_name_derivative(transcript *copy, ir_id old, ir_id derivative);

/* Keeps the first fault, and places it at the old value's line. */
void transcript_refuse(transcript *copy, ir_id old, const char *message, const char *hint);
void transcript_refuse_operation(transcript *copy, ir_id old);

#endif
