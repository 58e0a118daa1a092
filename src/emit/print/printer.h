/* Prints the plan's bodies as statements and expressions, for every target. A target supplies the access to memory. */
#ifndef EMIT_PRINT_PRINTER_H
#define EMIT_PRINT_PRINTER_H

#include "base/base.h"
#include "emit/print/names.h"
#include "plan/plan.h"

typedef enum {
    DIALECT_C,      /* single values, in a file that forbids contraction where it must */
    DIALECT_CUDA,   /* single values, on the host or the device */
    DIALECT_VECTOR, /* runtime/cpu/simd.h */
} printer_dialect;

typedef struct printer printer;

enum { MOST_QUOTED_CALLS = 6 };

/* The author's statements, from the proc's own through the calls. */
typedef struct {
    int count;
    source_span statements[MOST_QUOTED_CALLS];
} call_chain;

/* Each gives an expression, except `store`, which prints a statement. Only `uniform` and `lookup` are used on the host.
 */
typedef struct {
    const char *(*uniform)(printer *print, const ir_value *value);
    const char *(*lookup)(printer *print, const plan_node *node, const char **operands);
    const char *(*load)(printer *print, int node);
    const char *(*gather)(printer *print, const plan_node *node, const char *level);
    void (*store)(printer *print, const plan_node *node, const char *value);
    /* The variable that a load can use as it is, or null. May itself be null. */
    const char *(*variable)(printer *print, const plan_node *node);
} printer_access;

struct printer {
    text *out;
    arena *memory;
    const ir_proc *ir;
    printer_dialect dialect;
    const printer_access *access;
    void *target;              /* the access functions' own state */
    const char **value_names;  /* by id */
    const plan_kernel *kernel; /* null on the host */
    int *loop_count;           /* numbers the loops that the emulator follows; null if it follows none */

    const char *partner_counters[PLAN_MOST_JAM]; /* in a jammed step */

    /* Prints what goes before a statement. May be null. */
    void (*precede)(printer *print, const plan_statement *statement);
    /* Each link of a chain of `const` variables doubles nvcc's time in a template, and clang's for vectors. */
    bool omits_const;

    map constants; /* those that are declared, to their entries in `constant_names` */
    string_vec constant_names;

    /* For one body, set by printer_begin_body. */
    const plan_step *step; /* null on the host */
    const plan_body *body;
    name_scope scope;
    const char **names; /* by node */
    int *uses;          /* by node */
    bool *is_inline;    /* by node */
    bool *is_declared_early;
    bool *is_kept;          /* by node: whether it passes from one section to another */
    map early_declarations; /* a branch's address to its entry in `declared` */
    VEC(int_vec) declared;
    bool inlines_all;       /* no variable is in scope */
    bool is_peeled;         /* `near_end` is false wherever no test of the level can hold */
    const char *mask;       /* the lanes that matter, or null for all */
    const plan_node *user;  /* whose operands are being printed */
    call_chain commented;   /* what the last comment ended with */
    bool is_comment_single; /* it was for that statement alone */
};

static inline bool printer_has_level_lanes(const printer *print)
{
    return print->kernel && print->kernel->has_level_lanes;
}

/* Works out which nodes get a variable, and where. The body's names are claimed inside `outer`. */
void printer_begin_body(printer *print, const plan_step *step, const plan_body *body, const name_scope *outer);
void printer_print_body(printer *print);
void printer_print_section(printer *print, int section);

/* The variable of a node, named at its first mention. */
const char *printer_name(printer *print, int index);
/* That variable, as an expression. */
const char *printer_variable(printer *print, int index);

/* How tightly an expression binds, loosest first. */
typedef enum {
    BINDS_ANY,
    BINDS_OR,
    BINDS_AND,
    BINDS_COMPARISON,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_UNARY,
    BINDS_ATOM
} binding;

/* A node's value, in brackets if it binds more loosely than `least`. */
const char *printer_value(printer *print, int node, binding least);
/* That of a node which is held as a single value, and not as a vector. */
const char *printer_single(printer *print, int node, binding least);
/* That of a uniform node, written out in full, for use outside its body. */
const char *printer_written_out(printer *print, int node);
/* The type of a node's variable. */
const char *printer_node_type(const printer *print, int node);
/* What a node computes, whether or not it has a variable. */
const char *printer_definition(printer *print, int node);
/* Whether a condition is the same in every lane; it is then printed as a plain bool by printer_test. */
bool printer_is_plain_condition(const printer *print, int node);
const char *printer_test(printer *print, int node, bool is_negated);

const char *printer_literal(arena *memory, const config *options, ir_type type, double number);
const char *printer_type(printer_dialect dialect, ir_type type);
const char *printer_zero(const printer *print, ir_type type);
const char *printer_splat(const printer *print, ir_type type, const char *single);

/* `base + offset`, tidily. */
const char *printer_plus(arena *memory, const char *base, int offset);
/* The number of levels at a location. */
const char *printer_level_count(ir_location location);
/* The test that level k + offset of `location` exists, for k from `lowest` to `levels + highest`; null if it always
 * does. */
const char *printer_level_test(arena *memory, int lowest, int highest, ir_location location, int offset);
/* The test under which a store happens, or null. */
const char *printer_store_test(const printer *print, const plan_node *store);
/* The levels k, from `lowest` to `levels + highest`, on which no edge holds and no access leaves the column. */
void printer_find_inner_levels(const plan_step *step, int *lowest, int *highest);
/* The head of a march's loop over k. */
const char *printer_march_head(arena *memory, const plan_step *step);

/* Declares the named constants that a body uses, unless that has been done. It must come before `scope` has inner ones.
 */
void printer_declare_constants(printer *print, const plan_body *body, name_scope *scope);
/* A constant, as an operand of the printer's `user`. */
const char *printer_constant(printer *print, const ir_value *number);

static inline ir_op printer_user_op(const plan_node *user)
{
    return user->kind == NODE_OPERATION ? user->op : IR_NONE;
}

/* Prints the source lines that a node's statement comes from as comments, unless they were the last printed. */
void printer_comment(printer *print, int node);
/* Source on one line, without its comments, and safe to stand in a comment. */
const char *printer_quote(arena *memory, source_span span);
const char *printer_site_label(arena *memory, const ir_site *site);

/* A limit's condition, or the bound that it compares the level with. */
const char *printer_limit(printer *print, const plan_limit *limit);
/* The test, in brackets, that a step with limits is needed at some level from `lowest` to `highest`, in some lane. */
const char *printer_is_needed(printer *print, const char *lowest, const char *highest);
/* What is left of the step at level k, where it is not needed. */
bool printer_has_fills(const printer *print);
void printer_print_fills(printer *print);
/* Goes on to the next pass of the loop around it where the step, if it has limits, is not needed. */
void printer_skip_unneeded(printer *print, const char *lowest, const char *highest, bool fills);

/* With --line-directives, code that has no source line is marked, and given the emitted file's own lines at the end. */
void printer_end_source_lines(printer *print);
const char *printer_resolve_line_marks(arena *memory, const char *code, const char *file_name);

#endif
