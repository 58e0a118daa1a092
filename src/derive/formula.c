#include "derive/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "derive/slopes.h"

typedef struct {
    arena *memory;
    const char *at;
} reader;

static bool takes(reader *input, const char *symbol)
{
    input->at += strspn(input->at, " ");
    if (strncmp(input->at, symbol, strlen(symbol)) != 0)
        return false;
    input->at += strlen(symbol);
    return true;
}

static void expect(reader *input, const char *symbol)
{
    if (!takes(input, symbol))
        INTERNAL_ERROR("a derivative's formula lacks '%s' before '%s'", symbol, input->at);
}

static const formula *make(reader *input, formula made)
{
    for (int i = 0; i < made.part_count; i++)
        made.tangents |= made.parts[i]->tangents;
    return arena_copy(input->memory, &made, 1, sizeof made);
}

static const formula *read_choice(reader *input);

static const formula *read_call(reader *input, const char *name)
{
    formula call = {.kind = FORMULA_OPERATION, .function = slopes_find_function(name)};
    do {
        INVARIANT(call.part_count < COUNT_OF(call.parts));
        call.parts[call.part_count++] = read_choice(input);
    } while (takes(input, ","));
    expect(input, ")");
    for (int op = 0; op < IR_OP_COUNT; op++)
        if (strcmp(ir_op_name((ir_op)op), name) == 0)
            call.op = (ir_op)op;
    INVARIANT(call.op || call.function);
    call.kind = call.op ? FORMULA_OPERATION : FORMULA_FUNCTION;
    return make(input, call);
}

static const formula *read_operand(reader *input)
{
    static const char names[] = "xyzr";
    if (takes(input, "-"))
        return make(input, (formula){FORMULA_OPERATION, .op = IR_NEG, .parts = {read_operand(input)}, .part_count = 1});
    if (takes(input, "(")) {
        const formula *inside = read_choice(input);
        expect(input, ")");
        return inside;
    }
    if (isdigit((unsigned char)*input->at)) {
        char *end;
        const double number = strtod(input->at, &end);
        input->at = end;
        return make(input, (formula){FORMULA_NUMBER, .number = number});
    }
    const size_t length = strspn(input->at, "abcdefghijklmnopqrstuvwxyz_0123456789");
    const char *name = arena_string(input->memory, input->at, length);
    input->at += length;
    if (takes(input, "("))
        return read_call(input, name);
    const bool is_tangent = name[0] == 'd';
    INVARIANT(length == 1u + is_tangent && strchr(names, name[is_tangent]));
    const int position = (int)(strchr(names, name[is_tangent]) - names);
    return make(input, (formula){is_tangent ? FORMULA_TANGENT : FORMULA_VALUE, .position = position,
                                 .tangents = (unsigned)is_tangent << position});
}

static const formula *read_operations(reader *input, int rank)
{
    static const ir_op ranks[][3] = {{IR_EQ, IR_LT, IR_GT}, {IR_ADD, IR_SUB}, {IR_MUL, IR_DIV}};
    if (rank == COUNT_OF(ranks))
        return read_operand(input);
    const formula *left = read_operations(input, rank + 1);
    for (int i = 0; i < COUNT_OF(ranks[rank]) && ranks[rank][i]; i++)
        if (takes(input, ir_operations[ranks[rank][i]].symbol)) {
            const formula *right = read_operations(input, rank + 1);
            left = make(input,
                        (formula){FORMULA_OPERATION, .op = ranks[rank][i], .parts = {left, right}, .part_count = 2});
            i = -1;
        }
    return left;
}

static const formula *read_choice(reader *input)
{
    formula choice = {FORMULA_OPERATION, .op = IR_SELECT, .parts = {read_operations(input, 0)}, .part_count = 3};
    if (!takes(input, "?"))
        return choice.parts[0];
    choice.parts[1] = read_choice(input);
    expect(input, ":");
    choice.parts[2] = read_choice(input);
    return make(input, choice);
}

const formula *formula_of(formula_book *book, ir_op op)
{
    if (!book->by_op[op] && ir_operations[op].derivative) {
        reader input = {book->memory, ir_operations[op].derivative};
        book->by_op[op] = read_choice(&input);
        INVARIANT(!*input.at);
    }
    return book->by_op[op];
}

unsigned formula_values_read(const formula *whole, unsigned active)
{
    if (whole->tangents && !(whole->tangents & active))
        return 0;
    unsigned read = whole->kind == FORMULA_VALUE ? 1u << whole->position : 0;
    for (int i = 0; i < whole->part_count; i++)
        read |= formula_values_read(whole->parts[i], active);
    return read;
}

ir_id formula_coefficient(ir_proc *proc, const formula *part, const formula_point *point)
{
    INVARIANT(!part->tangents);
    if (part->kind == FORMULA_NUMBER)
        return ir_const(proc, IR_REAL, part->number);
    if (part->kind == FORMULA_VALUE)
        return point->values[part->position];
    ir_id operands[COUNT_OF(part->parts)];
    for (int i = 0; i < part->part_count; i++)
        operands[i] = formula_coefficient(proc, part->parts[i], point);
    if (part->kind == FORMULA_FUNCTION)
        return part->function(proc, operands);
    return ir_add(proc, (ir_value){.op = part->op, .operand_count = part->part_count, .operands = operands});
}

ir_id formula_tangent(ir_proc *proc, const formula *whole, const formula_point *point, const ir_id *tangents)
{
    if (!whole->tangents || whole->kind == FORMULA_TANGENT)
        return whole->tangents ? tangents[whole->position] : 0;
    ir_id parts[COUNT_OF(whole->parts)] = {0};
    for (int i = 0; i < whole->part_count; i++)
        parts[i] = formula_tangent(proc, whole->parts[i], point, tangents);
    if (!parts[0] && !parts[1] && !parts[2])
        return 0;
    switch (whole->op) {
    case IR_NEG:
        return linear_negation(proc, parts[0]);
    case IR_ADD:
        return linear_sum(proc, parts[0], parts[1]);
    case IR_SUB:
        return linear_sum(proc, parts[0], linear_negation(proc, parts[1]));
    case IR_SELECT: {
        const ir_id condition = formula_coefficient(proc, whole->parts[0], point);
        const ir_id then = linear_or_zero(proc, parts[1]);
        return ir_ternary(proc, IR_SELECT, condition, then, linear_or_zero(proc, parts[2]));
    }
    default: {
        const int linear = parts[0] ? 0 : 1;
        INVARIANT(whole->op == IR_MUL || (whole->op == IR_DIV && linear == 0));
        return linear_scaled(proc, whole->op, parts[linear], formula_coefficient(proc, whole->parts[!linear], point));
    }
    }
}

static bool is_negation(const ir_proc *proc, ir_id x)
{
    const ir_value *value = ir_get(proc, x);
    return value->op == IR_NEG || (value->op == IR_CONST && value->number < 0);
}

static ir_id without_negation(ir_proc *proc, ir_id x)
{
    return is_negation(proc, x) ? ir_unary(proc, IR_NEG, x) : x;
}

static bool is_zero(const ir_proc *proc, ir_id x)
{
    return !x || (ir_get(proc, x)->op == IR_CONST && ir_get(proc, x)->number == 0);
}

ir_id linear_sum(ir_proc *proc, ir_id a, ir_id b)
{
    if (is_zero(proc, a) || is_zero(proc, b))
        return is_zero(proc, a) ? b : a;
    const ir_id size_a = without_negation(proc, a), size_b = without_negation(proc, b);
    if (size_a == a)
        return ir_binary(proc, size_b == b ? IR_ADD : IR_SUB, a, size_b);
    return size_b == b ? ir_binary(proc, IR_SUB, b, size_a)
                       : ir_unary(proc, IR_NEG, ir_binary(proc, IR_ADD, size_a, size_b));
}

ir_id linear_negation(ir_proc *proc, ir_id x)
{
    return is_zero(proc, x) ? x : ir_unary(proc, IR_NEG, x);
}

ir_id linear_scaled(ir_proc *proc, ir_op op, ir_id x, ir_id coefficient)
{
    if (is_zero(proc, x) || (op == IR_MUL && is_zero(proc, coefficient)))
        return 0;
    const ir_id size = without_negation(proc, x), factor = without_negation(proc, coefficient);
    const ir_id scaled = op == IR_MUL ? ir_binary(proc, op, factor, size) : ir_binary(proc, op, size, factor);
    return (size == x) == (factor == coefficient) ? scaled : ir_unary(proc, IR_NEG, scaled);
}

ir_id linear_stencil(ir_proc *proc, ir_value shape)
{
    bool is_negated = false;
    for (int i = 0; i < shape.operand_count; i++) {
        if (!is_zero(proc, shape.operands[i]) && !is_negation(proc, shape.operands[i]))
            return ir_add(proc, shape);
        is_negated |= is_negation(proc, shape.operands[i]);
    }
    for (int i = 0; i < shape.operand_count; i++)
        shape.operands[i] = without_negation(proc, shape.operands[i]);
    const ir_id size = ir_add(proc, shape);
    return is_negated ? linear_negation(proc, size) : size;
}

ir_id linear_or_zero(ir_proc *proc, ir_id x)
{
    return x ? x : ir_const(proc, IR_REAL, 0);
}
