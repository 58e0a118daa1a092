/* A long array has one item, which stands for all of its elements and may depend on an axis of the IR. So whatever
 * works element by element needs to know nothing of it. An array is long if its length comes at run time. One with a
 * constant length is a list of values, except in a proc's second elaboration, which tries whether long ones give
 * shorter code. */
#ifndef FRONT_ELABORATE_LONG_ARRAYS_H
#define FRONT_ELABORATE_LONG_ARRAYS_H

#include "front/elaborate/elaborator.h"

value *long_repeat(elaborator *e, ast_declaration *labels, value *element, ir_id extent, source_span where);
/* The value of a field that has an axis, or for an `out` its blank. */
value *long_argument(elaborator *e, int argument, value *blank, ast_declaration *const *labels);
bool long_is_within(const value *x);

/* The length of any array's first dimension. */
value *long_length(elaborator *e, const value *array);
/* Of two arrays that are combined, whether the result should have the first one's form and not the second's. */
bool long_leads(const elaborator *e, const value *a, const value *b);
/* The array, with its first dimension held as that of `like` is. Lengths that only a call will tell are checked there.
 */
value *long_match(elaborator *e, value *x, const value *like, source_span where);

/* Whether a list becomes long when an element of it is assigned something that is no scalar. */
bool long_may_become(const elaborator *e, const value *list);
value *long_from_list(elaborator *e, value *list, source_span where);
/* The same for a list of any fields, whose elements are then chosen at run time. The extent must be its length. */
value *long_picked_from(elaborator *e, value *list, ir_id extent, source_span where);

value *long_read(elaborator *e, value *array, const value *index, source_span where);
/* Holds for the element at the index, clamped. */
cell long_index_test(elaborator *e, const value *array, const value *index);
value *long_sum(elaborator *e, value *array, source_span where);

#endif
