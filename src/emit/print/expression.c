/* Prints a node as an expression, on single values or on vectors. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "emit/print/printer.h"

typedef struct {
    const char *code;
    binding binds;
} expression;

static expression define(printer *print, int index);

const char *printer_literal(arena *memory, const config *options, ir_type type, double number)
{
    if (type == IR_BOOL)
        return number != 0 ? "true" : "false";
    if (type == IR_INT)
        return number == INT32_MIN ? "INT32_MIN" : arena_printf(memory, "%d", (int)number);
    if (!isfinite(number))
        return arena_printf(memory, "%sFUSE_%s", signbit(number) ? "-" : "", isnan(number) ? "NAN" : "INFINITY");
    const char *digits = NULL;
    for (int precision = fabs(number) < 1e7 && number == floor(number) ? 8 : 1; precision <= 17; precision++) {
        digits = arena_printf(memory, "%.*g", precision, number);
        if ((options->is_f32 ? strtof(digits, NULL) : strtod(digits, NULL)) == number)
            break;
    }
    return arena_printf(memory, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0", options->is_f32 ? "f" : "");
}

const char *printer_type(printer_dialect dialect, ir_type type)
{
    static const char *const names[2][3] = {{"bool", "int32_t", "real"}, {"vbool", "vint", "vreal"}};
    return names[dialect == DIALECT_VECTOR][type];
}

const char *printer_splat(const printer *print, ir_type type, const char *single)
{
    return print->dialect == DIALECT_VECTOR ? arena_printf(print->memory, "v_%s(%s)", ir_type_name(type), single)
                                            : single;
}

const char *printer_zero(const printer *print, ir_type type)
{
    return printer_splat(print, type, type == IR_BOOL ? "false" : "0");
}

static const plan_node *node_at(const printer *print, int index)
{
    return &print->body->nodes.items[index];
}

static const ir_value *constant_of(const printer *print, int index)
{
    const plan_node *node = node_at(print, index);
    return node->kind == NODE_UNIFORM && node->op == IR_CONST ? ir_get(print->ir, node->value) : NULL;
}

static const char *bracketed(const printer *print, expression part, binding least)
{
    return part.binds < least ? arena_printf(print->memory, "(%s)", part.code) : part.code;
}

static expression edge_test(const printer *print, const plan_node *edge)
{
    const plan_step *step = print->step;
    const char *bound = printer_plus(print->memory, "levels", edge->offset);
    if (edge->end > 0)
        return (expression){arena_printf(print->memory, "k %s %s", edge->offset == step->highest ? "==" : ">=", bound),
                            BINDS_COMPARISON};
    const bool is_one_level = edge->offset - 1 == step->lowest;
    return (expression){arena_printf(print->memory, "k %s %d", is_one_level ? "==" : "<", edge->offset - is_one_level),
                        BINDS_COMPARISON};
}

/* A node that is the same in every lane, as a single value. */
static expression single_value(printer *print, const plan_node *node)
{
    if (node->kind == NODE_EDGE && print->is_peeled)
        return (expression){arena_printf(print->memory, "near_end && %s", edge_test(print, node).code), BINDS_AND};
    if (node->kind == NODE_EDGE)
        return edge_test(print, node);
    if (node->kind == NODE_LEVEL)
        return (expression){printer_plus(print->memory, "k", node->offset), node->offset ? BINDS_SUM : BINDS_ATOM};
    if (node->kind == NODE_DISTANCE)
        return (expression){arena_printf(print->memory, "%d", node->offset), BINDS_UNARY};
    if (node->partner)
        return (expression){print->partner_counters[node->partner], BINDS_ATOM};
    const ir_value *value = ir_get(print->ir, node->value);
    if (value->op != IR_CONST)
        return (expression){print->access->uniform(print, value), BINDS_ATOM};
    const char *literal = printer_constant(print, value);
    return (expression){literal, literal[0] == '-' ? BINDS_UNARY : BINDS_ATOM};
}

static bool is_same_in_lanes(const printer *print, const plan_node *node)
{
    if (node->spread)
        return node->spread == SPREAD_NOT;
    return printer_has_level_lanes(print) ? node->kind == NODE_UNIFORM : plan_node_is_given(node);
}

static const char *level_lanes_value(const printer *print, const plan_node *node)
{
    if (node->kind == NODE_LEVEL)
        return arena_printf(print->memory, "fuse_lane_levels(%s)", printer_plus(print->memory, "k", node->offset));
    if (node->end < 0)
        return arena_printf(print->memory, "fuse_lanes_below(near_end, k, %d)", node->offset);
    return arena_printf(print->memory, "fuse_lanes_from(near_end, k, %s)",
                        printer_plus(print->memory, "levels", node->offset));
}

static expression value_of(printer *print, int index);

static expression as_single(printer *print, expression (*part)(printer *, int), int index)
{
    const printer_dialect dialect = print->dialect;
    print->dialect = dialect == DIALECT_VECTOR ? DIALECT_C : dialect;
    const expression single = part(print, index);
    print->dialect = dialect;
    return single;
}

static expression value_of(printer *print, int index)
{
    const plan_node *node = node_at(print, index);
    if (node->spread && print->dialect == DIALECT_VECTOR) {
        const char *single = as_single(print, value_of, index).code;
        return (expression){node->spread == SPREAD_NOT ? printer_splat(print, node->type, single)
                                                       : arena_printf(print->memory, "v_count_from(%s)", single),
                            BINDS_ATOM};
    }
    if (!plan_node_is_given(node))
        return print->is_inline[index] || print->inlines_all ? define(print, index)
                                                             : (expression){printer_variable(print, index), BINDS_ATOM};
    if (node->spread)
        return single_value(print, node);
    if (!is_same_in_lanes(print, node))
        return (expression){level_lanes_value(print, node), BINDS_ATOM};
    const expression single = single_value(print, node);
    if (print->dialect != DIALECT_VECTOR)
        return single;
    return (expression){printer_splat(print, node->type, single.code), BINDS_ATOM};
}

const char *printer_value(printer *print, int node, binding least)
{
    return bracketed(print, value_of(print, node), least);
}

const char *printer_single(printer *print, int node, binding least)
{
    return bracketed(print, as_single(print, value_of, node), least);
}

const char *printer_written_out(printer *print, int node)
{
    print->inlines_all = true;
    const char *code = printer_single(print, node, BINDS_ANY);
    print->inlines_all = false;
    return code;
}

const char *printer_node_type(const printer *print, int node)
{
    return printer_type(node_at(print, node)->spread ? DIALECT_C : print->dialect, node_at(print, node)->type);
}

bool printer_is_plain_condition(const printer *print, int node)
{
    return print->dialect != DIALECT_VECTOR || is_same_in_lanes(print, node_at(print, node));
}

const char *printer_test(printer *print, int node, bool is_negated)
{
    const bool is_plain = printer_is_plain_condition(print, node);
    const expression test = is_plain ? as_single(print, value_of, node) : value_of(print, node);
    if (!is_negated)
        return bracketed(print, test, is_plain ? BINDS_OR : BINDS_UNARY);
    return arena_printf(print->memory, "%s%s", is_plain ? "!" : "~", bracketed(print, test, BINDS_ATOM));
}

/* `opening` ends with the bracket, or with the comma after an argument of its own. */
static expression finish_call(printer *print, const char *opening, const int *operands, int count)
{
    text code = {.memory = print->memory};
    text_put(&code, opening);
    for (int i = 0; i < count; i++)
        text_printf(&code, "%s%s", i ? ", " : "", printer_value(print, operands[i], BINDS_ANY));
    text_put(&code, ")");
    return (expression){text_string(&code), BINDS_ATOM};
}

static expression call(printer *print, const char *function, const int *operands, int count)
{
    return finish_call(print, arena_printf(print->memory, "%s(", function), operands, count);
}

static expression call_named(printer *print, const plan_node *node, const char *prefix, const char *suffix)
{
    const char *abbreviation = ir_operations[node->op].abbreviation;
    const char *name = abbreviation ? abbreviation : ir_op_name(node->op);
    return call(print, arena_printf(print->memory, "%s%s%s", prefix, name, suffix), node->operands.items,
                node->operands.count);
}

/* Beside a vector of reals, a single real needs no splat. */
static expression infix_operand(printer *print, const plan_node *node, int at)
{
    const plan_node *own = node_at(print, node->operands.items[at]), *other = node_at(print, node->operands.items[!at]);
    const bool stays_single = own->kind == NODE_UNIFORM && own->type == IR_REAL && other->kind != NODE_UNIFORM;
    return stays_single ? single_value(print, own) : value_of(print, node->operands.items[at]);
}

/* Operators group from the left, so a right operand of the same rank keeps its brackets. */
static expression infix(printer *print, const plan_node *node, const char *symbol, binding binds)
{
    const bool is_logical = binds == BINDS_OR || binds == BINDS_AND, chains = binds != BINDS_COMPARISON;
    const expression a = infix_operand(print, node, 0), b = infix_operand(print, node, 1);
    const binding tighter = is_logical ? BINDS_COMPARISON : binds + 1;
    const char *left = bracketed(print, a, a.binds == binds && chains ? binds : tighter);
    return (expression){arena_printf(print->memory, "%s %s %s", left, symbol, bracketed(print, b, tighter)), binds};
}

static expression prefix(printer *print, const plan_node *node, const char *symbol)
{
    return (expression){
        arena_printf(print->memory, "%s%s", symbol, printer_value(print, node->operands.items[0], BINDS_ATOM)),
        BINDS_UNARY};
}

static const char *type_suffix(ir_type type)
{
    return type == IR_REAL ? "" : type == IR_INT ? "_int" : "_bool";
}

static expression select_of(printer *print, const plan_node *node)
{
    const int *operands = node->operands.items;
    if (!printer_is_plain_condition(print, operands[0]))
        return call(print, arena_printf(print->memory, "v_select%s", type_suffix(node->type)), operands, 3);
    const char *test = printer_test(print, operands[0], false), *then = printer_value(print, operands[1], BINDS_OR);
    return (expression){
        arena_printf(print->memory, "%s ? %s : %s", test, then, printer_value(print, operands[2], BINDS_ANY)),
        BINDS_ANY};
}

static expression arithmetic(printer *print, const plan_node *node)
{
    if (node->op == IR_NEG)
        return prefix(print, node, "-");
    return infix(print, node, ir_operations[node->op].symbol,
                 node->op == IR_ADD || node->op == IR_SUB ? BINDS_SUM : BINDS_PRODUCT);
}

static bool is_arithmetic(ir_op op)
{
    return ir_operations[op].symbol && ir_operations[op].takes != IR_BOOLS && !ir_op_has(op, IR_COMPARES);
}

/* With a constant first, x86's one instruction already propagates NaN. Only a zero could change its sign by the swap.
 */
static expression vector_extremum(printer *print, const plan_node *node)
{
    const ir_value *second = constant_of(print, node->operands.items[1]);
    if (!second || isnan(second->number) || second->number == 0)
        return call_named(print, node, "v_", "");
    const int swapped[] = {node->operands.items[1], node->operands.items[0]};
    return call(print, node->op == IR_MIN ? "v_min_fast" : "v_max_fast", swapped, 2);
}

static expression sooner_quotient(printer *print, const plan_node *node)
{
    const int *operands = node->operands.items;
    const expression product = node->op == IR_MUL ? arithmetic(print, node) : call(print, "v_mul", operands, 2);
    const char *dividend = printer_value(print, operands[2], BINDS_ANY);
    return (expression){arena_printf(print->memory, "v_sooner_quotient(%s, %s, %s)", dividend,
                                     printer_value(print, operands[3], BINDS_ANY), product.code),
                        BINDS_ATOM};
}

static expression vector_operation(printer *print, const plan_node *node, ir_type operand_type)
{
    const ir_op op = node->op;
    if (node->may_divide)
        return sooner_quotient(print, node);
    if (op == IR_NOT)
        return prefix(print, node, "~");
    if (op == IR_AND || op == IR_OR)
        return infix(print, node, op == IR_AND ? "&" : "|", op == IR_AND ? BINDS_AND : BINDS_OR);
    if (operand_type == IR_BOOL) {
        const char *a = printer_value(print, node->operands.items[0], BINDS_UNARY);
        if (op == IR_TO_INT || op == IR_TO_REAL)
            return (expression){arena_printf(print->memory, "v_select%s(%s, %s, %s)", type_suffix(node->type), a,
                                             printer_splat(print, node->type, "1"), printer_zero(print, node->type)),
                                BINDS_ATOM};
        const char *b = printer_value(print, node->operands.items[1], BINDS_UNARY);
        return (expression){arena_printf(print->memory, "%s(%s ^ %s)", op == IR_EQ ? "~" : "", a, b), BINDS_UNARY};
    }
    if (op == IR_TO_INT || op == IR_TO_REAL)
        return call(print, op == IR_TO_INT ? "v_to_int" : "v_to_real", node->operands.items, 1);
    if (node->takes_newton)
        return call(print, op == IR_RECIPROCAL ? "v_newton_reciprocal" : "v_newton_quotient", node->operands.items, 2);
    if (operand_type == IR_REAL && is_arithmetic(op))
        return arithmetic(print, node);
    if (operand_type == IR_REAL && (op == IR_MIN || op == IR_MAX))
        return vector_extremum(print, node);
    if (print->mask && (op == IR_EXP || op == IR_LOG || op == IR_LOG_GIVEN || op == IR_POW_FROM_LOG))
        return finish_call(print, arena_printf(print->memory, "v_%s_in(%s, ", ir_op_name(op), print->mask),
                           node->operands.items, node->operands.count);
    return call_named(print, node, "v_", type_suffix(operand_type));
}

/* Kernels have their own division and maths functions, in runtime/cuda/maths.cuh. */
static bool has_fast_maths(const printer *print)
{
    return print->dialect == DIALECT_CUDA && print->kernel && !print->ir->options->is_strict;
}

static expression fast_quotient(printer *print, const plan_node *node)
{
    const char *dividend = printer_value(print, node->operands.items[0], BINDS_PRODUCT);
    return (expression){arena_printf(print->memory, "%s / %s(%s)", dividend, node->op == IR_DIV ? "exactly_by" : "by",
                                     printer_value(print, node->operands.items[1], BINDS_ANY)),
                        BINDS_PRODUCT};
}

/* A comparison with a constant that is not NaN can keep a NaN by itself. */
static expression single_extremum(printer *print, const plan_node *node)
{
    const int *operands = node->operands.items;
    const ir_value *first = constant_of(print, operands[0]), *second = constant_of(print, operands[1]);
    if (first && !isnan(first->number))
        return call(print, node->op == IR_MIN ? "fuse_lesser" : "fuse_greater", operands, 2);
    if (second && !isnan(second->number))
        return call(print, node->op == IR_MIN ? "fuse_at_most" : "fuse_at_least", operands, 2);
    return call_named(print, node, "fuse_", "");
}

/* A level, or their number, and a small constant cannot overflow. */
static bool is_level_arithmetic(const printer *print, const plan_node *node)
{
    if (node->op != IR_ADD && node->op != IR_SUB)
        return false;
    const ir_op first = node_at(print, node->operands.items[0])->op;
    const ir_value *second = constant_of(print, node->operands.items[1]);
    return (first == IR_LEVEL || first == IR_LEVELS) && second && fabs(second->number) < 1e6;
}

static expression single_operation(printer *print, const plan_node *node, ir_type operand_type)
{
    const config *options = print->ir->options;
    const ir_op op = node->op;
    if (op == IR_NOT)
        return prefix(print, node, "!");
    if (op == IR_AND || op == IR_OR)
        return infix(print, node, op == IR_AND ? "&&" : "||", op == IR_AND ? BINDS_AND : BINDS_OR);
    if (ir_op_has(op, IR_COMPARES))
        return infix(print, node, ir_operations[op].symbol, BINDS_COMPARISON);
    if (op == IR_TO_INT && operand_type == IR_REAL)
        return call(print, "fuse_to_int", node->operands.items, 1);
    if (op == IR_TO_INT || op == IR_TO_REAL)
        return prefix(print, node, op == IR_TO_INT ? "(int32_t)" : "(real)");
    if (operand_type == IR_INT)
        return is_level_arithmetic(print, node) ? arithmetic(print, node) : call_named(print, node, "fuse_", "_int");
    if (options->is_strict && print->dialect == DIALECT_CUDA && (op == IR_ADD || op == IR_SUB || op == IR_MUL))
        return call_named(print, node, "fuse_", "");
    if (has_fast_maths(print) && (op == IR_DIV || op == IR_NEAR_QUOTIENT))
        return fast_quotient(print, node);
    if (has_fast_maths(print) && ir_op_has(op, IR_IS_OWN_ON_GPU))
        return call_named(print, node, "fuse_fast_", "");
    if (op == IR_MIN || op == IR_MAX)
        return single_extremum(print, node);
    if (is_arithmetic(op))
        return arithmetic(print, node);
    if (!ir_operations[op].c_function)
        return call_named(print, node, "fuse_", "");
    return call(print, arena_printf(print->memory, "%s%s", ir_operations[op].c_function, options->is_f32 ? "f" : ""),
                node->operands.items, node->operands.count);
}

static expression define(printer *print, int index)
{
    const plan_node *node = node_at(print, index);
    if (node->spread && print->dialect == DIALECT_VECTOR)
        return as_single(print, define, index);
    if (node->kind == NODE_LOAD)
        return (expression){print->access->load(print, index), BINDS_ANY};
    if (node->kind == NODE_GATHER)
        return (expression){
            print->access->gather(print, node, printer_value(print, node->operands.items[0], BINDS_ANY)),
            BINDS_COMPARISON};
    if (node->kind == NODE_LOOKUP) {
        const char **operands = ARENA_ARRAY(print->memory, const char *, node->operands.count);
        for (int i = 0; i < node->operands.count; i++)
            operands[i] = (plan_node_reads_row(print->body, node) ? printer_single : printer_value)(
                print, node->operands.items[i], BINDS_ANY);
        return (expression){print->access->lookup(print, node, operands), BINDS_COMPARISON};
    }
    const ir_type operand_type = node_at(print, node->operands.items[0])->type;
    const plan_node *outer_user = print->user;
    print->user = node;
    const expression operation = node->op == IR_SELECT              ? select_of(print, node)
                                 : print->dialect == DIALECT_VECTOR ? vector_operation(print, node, operand_type)
                                                                    : single_operation(print, node, operand_type);
    print->user = outer_user;
    return operation;
}

const char *printer_definition(printer *print, int node)
{
    return define(print, node).code;
}
