/* Whether each pass of a loop keeps to its own elements of an array. */
#ifndef IR_OWN_INDEX_H
#define IR_OWN_INDEX_H

#include "ir/value.h"

enum { IR_MOST_INNER_EXTENTS = 8 };

/* The index, in one dimension of an address, that grows by one from each pass to the next. */
typedef struct {
    ir_id position;
    ir_id last; /* to which it is clamped, so that passes beyond the array's ends meet; 0 if it is always in range */
    int inner_count;
    ir_id inner_extents[IR_MOST_INNER_EXTENTS]; /* these tell the dimensions apart */
} ir_own_index;

typedef struct {
    const ir_proc *proc;
    const ir_id *scopes;
    const bool *is_uniform;
    ir_id loop;
} ir_loop_view;

/* Whether the value changes in the loop, or in one that is inside it. */
static inline bool ir_is_within(const ir_id *scopes, ir_id id, ir_id loop)
{
    for (id = scopes[id]; id > loop;)
        id = scopes[id];
    return id == loop;
}

bool ir_find_own_index(const ir_loop_view *view, ir_id address, ir_own_index *own);

/* If so, two passes that are both within the array never meet at the two addresses. */
bool ir_is_same_own_index(const ir_proc *proc, const ir_own_index *a, const ir_own_index *b);

/* Whether two uniform values are equal as expressions. With --no-cse they need not be one value. */
bool ir_is_same_uniform(const ir_proc *proc, ir_id a, ir_id b);

#endif
