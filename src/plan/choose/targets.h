/* The search for each target's choice. */
#ifndef PLAN_CHOOSE_TARGETS_H
#define PLAN_CHOOSE_TARGETS_H

#include "plan/plan.h"

/* Each returns null and builds the kernel, or says why the request is not legal. If `candidates` is not null, it gets
 * the choices that are worth timing. */
const char *choose_for_gpu(arena *memory, const ir_proc *ir, const plan_choice *request, plan_kernel *kernel,
                           string_vec *candidates);
const char *choose_for_cpu(arena *memory, const ir_proc *ir, const plan_choice *request, plan_kernel *kernel,
                           string_vec *candidates);

/* side_by_side.c */
bool choose_has_loop(const ir_proc *ir, int kind);
bool choose_has_independent_loop(const ir_proc *ir);
plan_cpu_passes choose_cpu_passes(const ir_proc *ir, const plan_choice *request);

#endif
