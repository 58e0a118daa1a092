/* The derivative of an operation at one point, as its row in ir/operations.def gives it. */
#ifndef DERIVE_FORMULA_H
#define DERIVE_FORMULA_H

#include "ir/ir.h"

enum { FORMULA_RESULT = 3 };

/* The operands x, y and z, and then the result r. */
typedef struct {
    ir_id values[FORMULA_RESULT + 1];
} formula_point;

typedef enum { FORMULA_NUMBER, FORMULA_VALUE, FORMULA_TANGENT, FORMULA_OPERATION, FORMULA_FUNCTION } formula_kind;

/* A formula is linear in its tangents: they stand only in sums, negations and the arms of a select, in one factor of a
 * product, and in the numerator of a quotient. */
typedef struct formula {
    formula_kind kind;
    double number;
    int position; /* of a value in the point, or of a tangent among the operands */
    ir_op op;
    ir_id (*function)(ir_proc *proc, const ir_id *arguments);
    const struct formula *parts[3];
    int part_count;
    unsigned tangents; /* a bit for each that it holds */
} formula;

/* Parses each formula when it is first needed. Start one as `{.memory = arena}`. */
typedef struct {
    arena *memory;
    const formula *by_op[IR_OP_COUNT];
} formula_book;

/* Null if the operation has none. */
const formula *formula_of(formula_book *book, ir_op op);

/* A bit for each value of the point that the terms of the active operands are computed from. */
unsigned formula_values_read(const formula *whole, unsigned active);

/* Builds a part that holds no tangent. */
ir_id formula_coefficient(ir_proc *proc, const formula *part, const formula_point *point);

/* Builds the tangent of the result from those of the operands. Here 0 stands for a tangent that is always zero. */
ir_id formula_tangent(ir_proc *proc, const formula *whole, const formula_point *point, const ir_id *tangents);

/* Sums and products of such tangents, with negations moved outward to where a sum absorbs them. */
ir_id linear_sum(ir_proc *proc, ir_id a, ir_id b);
ir_id linear_negation(ir_proc *proc, ir_id x);
ir_id linear_scaled(ir_proc *proc, ir_op op, ir_id x, ir_id coefficient);
/* A shift or a splice, with a common sign taken out, so that the two sides of a difference share one value. */
ir_id linear_stencil(ir_proc *proc, ir_value shape);
ir_id linear_or_zero(ir_proc *proc, ir_id x);

#endif
