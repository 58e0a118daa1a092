/* The syntax tree. The parser builds it, and resolve.c then binds its names. */
#ifndef FRONT_SYNTAX_AST_H
#define FRONT_SYNTAX_AST_H

#include "base/base.h"
#include "ir/ir.h"

typedef struct ast_expr ast_expr;
typedef struct ast_statement ast_statement;
typedef struct ast_declaration ast_declaration;
typedef struct ast_module ast_module;

typedef VEC(ast_expr *) ast_exprs;
typedef VEC(ast_statement *) ast_block;

/* Equal names are one object. */
typedef struct {
    const char *text;
    int number;
    VEC(ast_declaration *) declarations; /* those at the top level of any file */
    struct binding *binding;             /* the innermost local one, while names are resolved */
    const ast_declaration *last_owner;   /* the top-level function that last had a local one */
} ast_name;

/* An error that counts only if the code that holds it is reached: a constant condition may leave it unchecked. */
typedef struct {
    source_span span;
    const char *message, *hint;
    source_span note_span;
    const char *note;
    bool is_reported;
} ast_problem;

typedef enum {
    EXPR_INT,
    EXPR_REAL,
    EXPR_BOOL,
    EXPR_NAME,     /* a local `slot`, or else a `declaration` */
    EXPR_UNARY,    /* `op` of `left`; IR_NONE for a plus sign */
    EXPR_BINARY,   /* `left` `op` `right` */
    EXPR_CALL,     /* `left`(`items`) */
    EXPR_INDEX,    /* `left`[`items`] */
    EXPR_MEMBER,   /* `left`.`name` */
    EXPR_NAMED,    /* the argument `name` = `left` */
    EXPR_ARRAY,    /* [`items`] */
    EXPR_TUPLE,    /* (`items`) */
    EXPR_DROPPED,  /* `_` in a pattern, or `..` among dims */
    EXPR_UNPACKED, /* `left`, which must be a tuple that fits the pattern `right` */
    EXPR_PART,     /* part `slot` of the tuple that a top-level `declaration` holds */
    EXPR_SIBLING,  /* among dims: the argument or member at `slot` in the same list */
    EXPR_PROBLEM,
} ast_expr_kind;

struct ast_expr {
    ast_expr_kind kind : 8;
    ir_op op : 8;
    bool is_bracketed : 1;
    int depth;
    source_span span;
    ast_expr *left;
    union {
        ast_expr *right;
        ast_name *name;
    };
    union {
        ast_exprs items;
        double number;
        ast_problem *problem;
        struct {
            ast_declaration *declaration;
            int slot;
        };
    };
};

typedef struct {
    source_span span;
    ast_exprs words, dims;

    /* What the words mean. */
    bool has_type, has_location, is_profile, is_total;
    ir_type type;
    ir_location location;
    ast_declaration *structure;
    ast_problem *problem;
} ast_annotation;

/* An argument, a member of a struct or an enum, or a carry. */
typedef struct {
    ast_name *name;
    source_span span;
    bool has_intent, is_total;
    ir_intent intent;
    ast_annotation *annotation; /* may be null */
    ast_expr *initial;          /* may be null */
    int slot;
} ast_field;

typedef VEC(ast_field) ast_fields;

typedef struct {
    ast_expr *condition; /* null for `else` */
    ast_block body;
    source_span head;
} ast_arm;

typedef VEC(ast_arm) ast_arms;

typedef struct {
    int direction;        /* 1 upward, -1 downward */
    ir_location location; /* `scalar` unless it is stated */
    ast_fields carries;
    ast_block body;
} ast_sweep;

typedef enum {
    STATEMENT_LET, /* `target` = `value`, and likewise the next three */
    STATEMENT_VAR,
    STATEMENT_BUFFER,
    STATEMENT_CONST,
    STATEMENT_ASSIGN, /* with `op` for `+=` and its like */
    STATEMENT_CALL,
    STATEMENT_IF,
    STATEMENT_FOR, /* `target` in `value` */
    STATEMENT_BREAK,
    STATEMENT_RETURN,
    STATEMENT_SWEEP,
    STATEMENT_RANGE, /* `value` lists what stands in the brackets, as for the next */
    STATEMENT_HEIGHTS,
    STATEMENT_ASSERT,
    STATEMENT_FN,
} ast_statement_kind;

struct ast_statement {
    ast_statement_kind kind : 8;
    ir_op op : 8;
    bool has_break : 1;
    source_span span; /* of one with a block, only its head */
    ast_expr *target, *value;
    ast_problem *problem;
    union {
        ast_annotation *annotation;
        ast_arms arms;
        ast_block body;
        ast_sweep *sweep;
        const char *message;
        ast_declaration *function;
    };
};

typedef enum {
    DECLARATION_IMPORT,
    DECLARATION_CONST,
    DECLARATION_PARAM,
    DECLARATION_LET,
    DECLARATION_ENUM,
    DECLARATION_STRUCT,
    DECLARATION_FN,
    DECLARATION_PROC,
    DECLARATION_ASSERT,
    DECLARATION_BUILTIN,
} ast_declaration_kind;

/* A name that a local fn reads from the function around it. */
typedef struct {
    int outer_slot, slot;
    const ast_name *name;
    source_span span;
} ast_capture;

/* What makes a derived proc. Its names are looked up only once the source's arguments are known. */
typedef struct {
    ast_expr *call;          /* what follows `proc name =`; or null, if the command line asked */
    ast_declaration *source; /* for the derivative of this proc */
    bool is_adjoint;
} ast_derivation;

/* An `assert` that a proc's calls check. */
typedef struct {
    const char *message;
    source_span where;
} ast_check;

struct ast_declaration {
    ast_declaration_kind kind;
    int number;
    ast_name *name; /* null for a bare import and an assert */
    source_span span, whole;
    ast_module *module;

    ast_annotation *annotation;
    ast_expr *value;
    ast_expr *override; /* from -D */
    int first_param;    /* among the program's */

    ast_fields fields;
    map field_numbers; /* by the name's number; counted from 1 */
    ast_block body;
    int slot_count;
    VEC(ast_capture) captures;
    ast_problem *problem;        /* among its arguments */
    VEC(ast_problem *) problems; /* those in it that wait to be reached */
    bool writes_arguments;       /* it is called as a statement */
    bool is_anonymous;           /* a top-level tuple, or its `_` */
    bool is_checked_at_call;     /* an assert that is not on a constant */
    bool is_reached, is_numbered, has_failed;

    ast_derivation *derivation; /* of a derived proc, which gets its fields when it is first called */
    ir_proc *elaborated;        /* of a proc: as an entry point */
    VEC(ast_check) checks;      /* those within it, which are the first of its conditions */
    ir_proc *rolled;            /* the same with long arrays of constant lengths, if that is shorter */
    bool has_tried_rolling;
    bool has_long_list; /* a proc assigns single elements of a long array of fields */
    bool is_being_elaborated;

    const char *path;
    ast_module *imported;
    const struct builtin *builtin;
};

struct ast_module {
    const source_file *file;
    int number;
    VEC(ast_declaration *) declarations;
    VEC(ast_module *) visible; /* itself, and what its bare imports reach */
    map visible_numbers;
    const char *prefix; /* of its params, as the host spells them: empty, or `kelp.` */
    bool is_loading;
};

/* The field's position, or -1. */
static inline int ast_field_number(const ast_declaration *declaration, const ast_name *name)
{
    const int *found = map_find(&declaration->field_numbers, &name->number, sizeof name->number);
    return found ? *found - 1 : -1;
}

static inline bool ast_in_library(source_span span)
{
    return span.file && span.file->is_library;
}

#endif
