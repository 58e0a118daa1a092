/* Every decision about one kernel that is a matter of speed, as plain data. plan/kernel builds any legal choice,
 * plan/choose picks one, and --schedule overrides it. Under --fp strict, no choice changes a bit of a result. */
#ifndef PLAN_CHOICE_H
#define PLAN_CHOICE_H

#include "base/base.h"

typedef enum { PLAN_CUDA, PLAN_CPU } plan_target;
typedef enum { PLAN_POINTWISE, PLAN_TILE, PLAN_MARCH, PLAN_CHUNK } plan_schedule;
typedef enum { PLAN_COLUMN_LANES, PLAN_LEVEL_LANES, PLAN_PASS_LANES } plan_lanes;
typedef enum { PLAN_SCALED_DIVISION, PLAN_BRANCHING_DIVISION } plan_division;

typedef enum { PLAN_OWN_PASSES, PLAN_PASSES_IN_TURN, PLAN_ROWS_IN_LANES, PLAN_PASSES_IN_LANES } plan_cpu_passes;

/* docs/schedules.md explains each. All are ints, so that one table can read and write them. */
typedef struct {
    int schedule;  /* a plan_schedule */
    int lanes;     /* a plan_lanes: what neighbouring threads of a tile hold */
    int columns;   /* of a block, at most */
    int threads;   /* of a block, at most */
    int batch;     /* the levels whose loads a thread issues together; 0 leaves each load where it is used */
    int prefetch;  /* whether a march asks the cache for its next level */
    int relay;     /* whether a level-fastest march copies pieces of its fields to where columns are fastest */
    int staging;   /* whether a tile copies its inputs, and keeps profiles, in shared memory */
    int recompute; /* whether a tile repeats cheap operations in each step, and buffers their operands */
    int turns;     /* whether a tile's outputs take turns in its buffers */
    int registers; /* of a thread, at most; a march spills values to shared memory to keep within them */
    int division;  /* a plan_division */
    int passes;    /* of an independent loop, that a tile runs side by side; 0 if the kernel has no such loop */
    int jam;       /* how many of those a thread takes at once in a parallel step; 0 unless they run side by side */

    int cpu_lanes;    /* a plan_lanes */
    int cpu_sections; /* whether long bodies are cut into sections */
    int cpu_columns;  /* of a tile, at most; 0 leaves it to the runtime, which knows the grid */
    int cpu_narrow;   /* whether a transposed tile is as narrow as can be */
    int cpu_band;     /* the levels that a march takes together where rows are long */
    int cpu_prefetch; /* whether the kernel asks the cache for what it will soon need */
    int cpu_newton;   /* how many of a body's divisions take Newton's method */
    int cpu_passes;   /* a plan_cpu_passes */

    int fallback; /* of a request: a kernel that it does not fit takes the compiler's own choice */
} plan_choice;

enum { PLAN_MOST_JAM = 4 };

/* Part of a choice, as a user gives it. A key that was not given is PLAN_OPEN. */
enum { PLAN_OPEN = -1 };

plan_choice plan_open_request(void);

/* A request, and the kernels that it is for. */
typedef struct {
    const char *proc;        /* null for every proc */
    int kernel;              /* from 1; 0 for all of the proc's */
    const char *pairs;       /* `KEY=VALUE,…` */
    const char *fingerprint; /* from a tuning file: that of the proc that was tuned */
    source_span span;        /* in a tuning file */
} plan_wish;

typedef VEC(plan_wish) plan_wish_vec;

/* Reads `[PROC[/KERNEL]=]KEY=VALUE,…`. Returns null, or what is wrong with the text. */
const char *plan_parse_wish(arena *memory, const char *words, plan_wish *wish);

/* Adds `KEY=VALUE,…` to a request. Returns null, or what is wrong with the text. */
const char *plan_parse_request(arena *memory, const char *pairs, plan_choice *request);

/* The keys that matter to the choice's schedule on that target, in the form that plan_parse_request reads. */
const char *plan_choice_text(arena *memory, const plan_choice *choice, plan_target target);

const char *plan_schedule_name(plan_schedule schedule);

#endif
