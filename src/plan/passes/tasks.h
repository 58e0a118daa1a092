/* A kernel's work as tasks that cannot be divided between passes: a value, a write, a loop, or a sweep's cycle. */
#ifndef PLAN_PASSES_TASKS_H
#define PLAN_PASSES_TASKS_H

#include "plan/passes/passes.h"
#include "plan/plan.h"

typedef struct {
    plan_step_kind kind;
    ir_location location;
    int direction; /* of its carries, if it has any */
    ir_id owner, loop;
    int cost, phase;
    bool is_capture; /* reads one end of a column as a pass goes by, and yields a `column` value */
    bool is_sink, is_mask_update, starts_phi;
    bool adds_terms; /* in a tile, of passes that run side by side */
} task;

/* How a user reads its source. A write also depends, in the same way, on each reader of what it overwrites. */
typedef struct {
    ir_id value; /* that is handed over; 0 where only the order matters */
    bool is_shifted, is_gathered;
    bool needs_later_pass;
} task_read;

typedef struct {
    VEC(task) tasks; /* from 1, each after its sources */
    dependency_vec edges;
    VEC(task_read) reads; /* by edge */
    int *of_values, *of_sinks;
} task_graph;

void tasks_find(const placement *placed, task_graph *work);

#endif
