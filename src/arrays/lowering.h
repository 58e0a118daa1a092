/* The working state of src/arrays. "Old" ids are those of the front end's proc, and "new" ones those of the result. */
#ifndef ARRAYS_LOWERING_H
#define ARRAYS_LOWERING_H

#include "arrays/arrays.h"

/* homes.c: the memory that each stored array is in. */
typedef struct {
    int argument, part; /* as in an IR_ARRAY */
    per_axis shape;
    ir_type type;
    ir_location location;
    ir_id scope; /* old: the loop in which it is made anew, or 0 */
    ir_id first; /* new: its IR_ARRAY, once that is needed */
} array_home;

/* An array is put into a home. */
typedef struct {
    ir_id value;
    int home;
    ir_id over;       /* the stored value that the home holds until then, or 0 for what it starts with */
    bool *is_careful; /* set where an earlier try overwrote something too early */
} array_move;

typedef struct {
    VEC(array_home) list;
    int *of;                    /* by stored phi, from 1 */
    array_move *starts, *nexts; /* by stored phi */
    array_move *outputs;        /* by store; with no home for one that is no array */
    map pieces;                 /* (argument, part) to its home */
    int own_count;
} array_homes;

/* What is remembered from try to try. */
typedef struct {
    bool *is_apart;         /* by phi: it shares its home with nothing before or after it */
    bool *is_next_staged;   /* by phi: its next value is finished elsewhere, and then copied */
    bool *is_output_staged; /* by store: likewise */
} array_cautions;

array_homes homes_assign(const array_facts *facts, const array_cautions *cautions, arena *scratch);
int homes_add_own(array_homes *homes, const array_facts *facts, ir_id like, ir_id scope, arena *scratch);
int homes_of_piece(array_homes *homes, const array_facts *facts, int argument, int part, arena *scratch);

/* One element of every array: where each axis stands. */
typedef struct element {
    per_axis indices;        /* new ids */
    unsigned pointwise_axes; /* whose indices differ from level to level, so that no other level may be read */
    int open_cluster;        /* whose values are being put into memory, and so are not yet found there; or -1 */
    ir_id loop;              /* old: it is being run for this element alone, within `outer`; or 0 */
    struct element *outer;
    map made; /* old id to new */
} element;

typedef struct {
    const array_facts *facts;
    const array_cautions *cautions;
    arena *scratch;
    ir_proc *to;
    bool spells_out; /* a state is an array as a value, and a home says only its shape, type and location */
    array_homes homes;
    ir_id *copies;     /* by old id: of a single value; of a stored array, its state */
    bool *is_finished; /* by old loop */
    ir_id *kept;       /* by old id: the state of a copy in memory, or 0 */
    int *kept_homes;
    map element_numbers;
    VEC(element *) elements;
    map forwarded;        /* (state, address) to the later state of a loop in which that element is still the same */
    VEC(bool *) remedies; /* by new id of a write or a phi: the caution that would make it safe */
} array_lowering;

/* elements.c */
ir_id lower_single(array_lowering *lower, ir_id old);
ir_id lower_element(array_lowering *lower, ir_id old, element *at);
element *lower_find_element(array_lowering *lower, per_axis indices, unsigned pointwise_axes, int open_cluster);
/* Whether an index, which is `index` in the new proc, differs from level to level. */
bool lower_is_pointwise(const array_lowering *lower, ir_id old, ir_id index);
/* New values get the place in the source of an old one. */
void lower_stand_at(array_lowering *lower, ir_id old);

/* moves.c */
ir_id lower_address(array_lowering *lower, int number, const element *at);
ir_id lower_read(array_lowering *lower, int home, ir_id state, const element *at);
ir_id lower_first_state(array_lowering *lower, int number);
/* The state of a stored array. */
ir_id lower_state(array_lowering *lower, ir_id old);
/* Puts an array into a home of its own, once. */
void lower_keep(array_lowering *lower, ir_id old);
/* Makes moves that may come in any order, and gives each one's last state. */
void lower_move(array_lowering *lower, const array_move *moves, int count, ir_id *states);
/* The phis of a loop's stored arrays: before the new loop is made, after that, and at its end. */
ir_id *lower_prepare_loop(array_lowering *lower, ir_id loop);
void lower_enter_loop(array_lowering *lower, ir_id loop, const ir_id *starts);
void lower_finish_loop(array_lowering *lower, ir_id loop);

#endif
