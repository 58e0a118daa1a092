/* The parts of the CUDA emitter. */
#ifndef EMIT_CUDA_EMITTER_H
#define EMIT_CUDA_EMITTER_H

#include "emit/cuda/cuda.h"
#include "emit/print/print.h"

typedef struct {
    const plan_statement *before;
    const plan_statement *skipped; /* if not null, it is only for the threads that did not take this branch */
    const plan_node *load;
    int ahead; /* in levels */
} cuda_prefetch;

typedef struct {
    kernel_emitter common; /* first, since the printer's target is taken for one */
    printer print;
    const char **batches;    /* by node: the array that holds a load's levels, or null */
    const char *store_guard; /* a further test on every store, or null */
    VEC(cuda_prefetch) prefetches;
    const plan_step *passes; /* the head of the side-by-side loop that is open */
    const char *first_pass;  /* the counter of its first lane */
} cuda_kernel;

extern const printer_access cuda_access;

/* How many cells a tile has in use of a loop's mask. */
static inline const char *cuda_mask_cells(const plan_place *mask)
{
    return mask->is_wide ? "passes.count * passes.width" : "tile.columns";
}

/* Declares the kernel's scratch fields and buffers. */
void cuda_declare_places(cuda_kernel *cuda);
/* In a step that runs once per column, lets a value be assigned straight to the register that keeps it. */
void cuda_compute_in_registers(cuda_kernel *cuda);
/* Declares a body's spilled values in shared memory, where its statements use them like variables. */
void cuda_declare_spilled(cuda_kernel *cuda);
/* Declares where `column` is in the fields that a step uses, or that any does if `only` is null. */
void cuda_locate_column(const cuda_kernel *cuda, const plan_step *only, const char *column);
/* A load from level k + offset, where k runs from `lowest` to `levels + highest`. */
const char *cuda_load_at(const cuda_kernel *cuda, const plan_node *node, int offset, int lowest, int highest);
/* The memory of a load or a store, at a level. */
const char *cuda_element(const cuda_kernel *cuda, const plan_node *access, const char *level);

/* The loops over the levels of a step that has begun: one after another, or a tile's thread over its share. */
void cuda_print_march(cuda_kernel *emit, const plan_step *step);
void cuda_print_points(cuda_kernel *emit, const plan_step *step);

/* Whether a node of the body is a load that goes from level to level, and that something uses. */
bool cuda_is_level_load(const printer *print, int index);
/* Chooses where a march asks the cache for each field, and prints the requests that go before a statement. */
void cuda_place_prefetches(cuda_kernel *cuda, const plan_step *step);
void cuda_print_prefetches(printer *print, const plan_statement *statement);
/* For a loop whose passes run side by side: what the kernel begins with, the loop's head, and a step that has begun. */
void cuda_begin_passes(const cuda_kernel *emit);
void cuda_open_passes(cuda_kernel *emit, const plan_step *head);
void cuda_print_passes(cuda_kernel *emit, const plan_step *step);
/* A thread's first level in such a kernel's steps that take each point once. */
const char *cuda_row_of_passes(const plan_step *step);

/* A field's pointer, a comma, and the index of the column's lowest level in it. */
const char *cuda_field_and_bottom(const cuda_kernel *cuda, int place);
/* The loops of a march that has a relay, around its body. */
void cuda_open_relay(const cuda_kernel *emit, const plan_step *step);
void cuda_close_relay(const cuda_kernel *emit, const plan_step *step);

/* Opens the loop of a tile's thread over its columns. */
void cuda_open_columns(const cuda_kernel *emit, const plan_step *step);
/* The statements of the kernel's function. */
void cuda_print_steps(cuda_kernel *emit);

#endif
