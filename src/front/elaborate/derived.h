/* `proc name = tangent(...)` and `adjoint(...)`, and calls of such procs. */
#ifndef FRONT_ELABORATE_DERIVED_H
#define FRONT_ELABORATE_DERIVED_H

#include "derive/derive.h"
#include "front/elaborate/variables.h"

/* derived.c */
/* The derived proc that a declaration asks for. Null after an error. */
ir_proc *derived_elaborate(elaborator *e, ast_declaration *declaration, bool is_watched);
/* The proc that a derivation or a call at `where` needs. Null after an error. */
const ir_proc *derived_need(elaborator *e, ast_declaration *declaration, bool is_watched, source_span where);
/* Declares the procs that --tangent and --adjoint ask for. */
void derived_declare_requested(front_end *front);
value *derived_refuse(elaborator *e, derive_fault fault);

/* derived_call.c */
/* Gives the declaration the fields that a call is matched with. False after an error. */
bool derived_prepare_call(elaborator *e, ast_declaration *callee, source_span where);
/* Sets the `results` of the arguments that it writes, unless there is an error. */
void derived_call(elaborator *e, const ast_declaration *callee, const ast_expr *expr, const ast_expr **given,
                  const place *places, value **arguments, value **results);

/* program.c: the proc as an entry point, with its `with_derivative` rules still in it. Null after an error. */
ir_proc *program_elaborate_proc(front_end *front, ast_declaration *declaration, bool is_watched);
/* An elaborated proc once more, with its long constant extents as axes. Null if it needs a list where it has made a
 * long array, or if its code is no shorter. */
ir_proc *program_roll_proc(front_end *front, ast_declaration *declaration);

#endif
