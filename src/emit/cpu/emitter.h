/* The parts of the CPU emitter. */
#ifndef EMIT_CPU_EMITTER_H
#define EMIT_CPU_EMITTER_H

#include "emit/cpu/cpu.h"
#include "emit/print/print.h"

/* What differs between kernels whose lanes are columns, and those whose lanes are levels. */
extern const printer_access cpu_column_lanes, cpu_level_lanes, cpu_pass_lanes;

typedef struct {
    kernel_emitter common; /* first, since the printer's target is taken for one */
    printer print;
    int *planes; /* by place: its number among the tile's planes, or -1 */
    int plane_count;
    const char **cursor_names; /* by place */
} cpu_kernel;

void cpu_print_step(cpu_kernel *emit, const plan_step *step);

/* What the names of a place's variables start with. */
const char *cpu_place_stem(const kernel_emitter *emit, int index);
/* Declares the kernel's planes and buffers. */
void cpu_declare_places(cpu_kernel *cpu);

void cpu_print_prefetches(printer *print, const plan_prefetch_vec *prefetches);
/* Declares what a level's prefetches in place have in common. */
void cpu_look_ahead(printer *print);
void cpu_prefetch_columns(printer *print, plan_prefetch wanted);
void cpu_prefetch_levels(printer *print, plan_prefetch wanted);
/* The printer's `precede`. */
void cpu_prefetch_before(printer *print, const plan_statement *statement);

bool cpu_is_profile(const kernel_emitter *emit, const plan_place *place);
/* The index of a profile's first stored value. */
const char *cpu_profile_start(const kernel_emitter *emit, const plan_place *place);
/* A level, for each lane, of the one column whose first stored value is `start`. */
const char *cpu_look_up_level(printer *print, const plan_node *node, const char *start, const char *level);
const char *cpu_look_up(printer *print, const plan_node *node, const char **operands);

/* level_lanes.c. Declares the step's cursors for a column, and moves them on to the vector at level k. */
void cpu_start_cursors(cpu_kernel *cpu);
void cpu_move_cursors(const cpu_kernel *cpu);

/* arrays.c: long arrays. */
void cpu_declare_array(cpu_kernel *cpu, int index);
/* With columns or passes in the lanes. */
const char *cpu_read_array(printer *print, const plan_node *node, const char *level);
const char *cpu_write_array(printer *print, const plan_node *node, const char *level, const char *value);
void cpu_prefetch_component(printer *print, plan_prefetch wanted);
/* The first stored value of column c, in the component that the node addresses. */
const char *cpu_array_column(printer *print, const plan_node *node);

/* pass_lanes.c. Buffers that the passes of a loop use are interleaved, so that one register points to all of them. */
bool cpu_is_interleaved(const plan_place *place);
void cpu_declare_interleaved(kernel_emitter *emit);
/* The elements from one of its levels to the next, and its element at a level of column c. */
const char *cpu_interleaved_step(const kernel_emitter *emit, int index);
const char *cpu_interleaved_element(const kernel_emitter *emit, int index, const char *level);
/* In a march, asks the cache for the rows of tables that a later level reads. */
void cpu_prefetch_rows(printer *print);

/* column_lanes.c. The level of an access as an operand; that, or the nearest that exists; and a store's test. */
const char *cpu_level_of(const printer *print, const plan_node *node);
const char *cpu_nearest_level(const printer *print, const plan_node *node, ir_location location);
void cpu_print_store(printer *print, const plan_node *node, const char *statement);
/* The value in the lanes that are still in the step's loop. */
const char *cpu_where_running(const printer *print, ir_type type, const char *value, const char *otherwise);

#endif
