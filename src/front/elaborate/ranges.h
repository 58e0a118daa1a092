/* `over range` and `over heights`: blocks that run on part of a column, or on heights of their own.
 *
 * A range's block is elaborated as if the range were the whole column, and the vertical primitives that it makes carry
 * the range's number. Once the proc is finished, those are rewritten as operations on the real column. */
#ifndef FRONT_ELABORATE_RANGES_H
#define FRONT_ELABORATE_RANGES_H

#include "front/elaborate/statements.h"

typedef struct level_range {
    const struct level_range *outer;
    int number, depth; /* both from 1 */
    cell bounds;       /* where they vary, and in which regions */

    ir_id first, last;          /* its end cells, among the whole column's; both mean nothing if it is empty */
    bool shares_end[END_COUNT]; /* with the whole column */
    ir_id cells, has_cells;
    ir_id least_cells; /* a leaf that stands for how many the block needs, which is known only at the end */
    ir_id is_short;
    bool sets_rolled_element; /* of an array that could also be a list */
    int cells_of_callees;     /* how many the derived procs that it calls need */

    cell outer_mask;             /* the conditions between its function's start and the block, for a `return` */
    ir_id first_made, last_made; /* the values that the block added to the IR */
    int_vec results;             /* those that leave it */
} level_range;

static inline int range_depth(const elaborator *e)
{
    return e->range ? e->range->depth : 0;
}

/* ranges.c */
void range_run(elaborator *e, const ast_statement *statement);
/* Null is the whole column. Returns the range that was current. */
const level_range *range_switch(elaborator *e, const level_range *range);
/* `k_center` or `k_face`; or, at any other location, `levels`. */
value *range_level(elaborator *e, ir_location location);
bool range_is_level(elaborator *e, ir_id id, ir_location location);
/* `x`, which the expression reads; an error if it has undefined levels from outside the current range. */
value *range_check_read(elaborator *e, value *x, const ast_expr *expr);
void range_note_rolled_element(elaborator *e);
/* Where the block runs, at one location. */
ir_id range_runs(elaborator *e, const level_range *range, ir_location location);
/* `inside` within the range, and `outside` elsewhere. Where the range is too short and `condition` holds, reals are
 * NaN. */
value *range_merge(elaborator *e, const level_range *range, const cell *condition, value *inside, value *outside,
                   source_span where);

/* heights.c */
flow heights_run(elaborator *e, const ast_statement *statement);
/* `z_face` or `z_center`, and `dz_face` or `dz_center`. */
value *heights_at(elaborator *e, ir_location location);
value *heights_between(elaborator *e, ir_location location);

/* range_length.c */
int range_find_least_cells(const ir_proc *proc, const bool *is_live, const level_range *range);

/* range_lowering.c */
/* A copy of the finished proc, or of a view of it with other stores, that knows only whole columns. */
ir_proc *ranges_lower(elaborator *e, const ir_proc *proc);
/* Where a range is too short, a list becomes NaN in the elements that the block assigns, but a long array in all. This
 * says whether that can tell the two apart. */
bool ranges_need_lists(const elaborator *e, const ir_proc *proc);

#endif
