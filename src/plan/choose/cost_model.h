/* Estimates the time of a GPU kernel, well enough to rank the choices for it. */
#ifndef PLAN_CHOOSE_COST_MODEL_H
#define PLAN_CHOOSE_COST_MODEL_H

#include "plan/plan.h"

/* What one thread does in one step, for one level. It does not depend on what plan_configure_kernel sets. */
typedef struct {
    double arithmetic; /* instructions on reals, without those that scale divisors */
    double moves;      /* selects, signs, and operations on ints and bools */
    double divisions;
    double chain;                                      /* the instructions on the longest path of dependences */
    double field_loads, field_stores, buffer_accesses; /* those of values with levels */
    double field_bytes, buffer_bytes;
    double row_lookups,
        lookup_waits; /* in the rows of tables that a spectral loop goes along, and the waits for them */
    bool diverges;    /* it has a branch or a loop that neighbouring points may take differently */
} step_work;

/* By step. The bodies need not have been arranged yet; branches are then not seen. */
step_work *cost_measure_steps(arena *memory, const plan_kernel *kernel);

/* In cycles of a multiprocessor for one point: the geometric mean over several grids. */
double cost_estimate(const plan_kernel *kernel, const step_work *work);

#endif
