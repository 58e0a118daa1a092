/* The host's memory, in the layouts of the C interface. */
#include "eval/machine.h"

static int64_t field_index(const eval_machine *machine, int argument, int64_t component, int k)
{
    const ir_argument *field = &machine->proc->arguments.items[argument];
    const config *options = machine->proc->options;
    const int64_t levels = eval_level_count(machine, field->location);
    const int64_t level = options->is_top_down ? levels - 1 - k : k;
    if (field->is_profile)
        return component * levels + level;
    const int64_t block = machine->call->block ? machine->call->block : machine->call->columns;
    const int64_t slab = machine->column / block * eval_count_components(machine, argument) + component,
                  lane = machine->column % block;
    return options->is_level_fastest ? (slab * block + lane) * levels + level : (slab * levels + level) * block + lane;
}

static double read_element(const eval_machine *machine, int argument, int64_t index)
{
    const void *data = machine->call->arguments[argument].data;
    switch (machine->proc->arguments.items[argument].type) {
    case IR_BOOL:
        return ((const uint8_t *)data)[index] != 0;
    case IR_INT:
        return ((const int32_t *)data)[index];
    default:
        return machine->proc->options->is_f32 ? ((const float *)data)[index] : ((const double *)data)[index];
    }
}

double eval_read_field(const eval_machine *machine, int argument, int component, int k)
{
    return read_element(machine, argument, field_index(machine, argument, component, k));
}

static int64_t table_index(const eval_machine *machine, const ir_value *look_up, int k)
{
    const int64_t *extents = machine->call->arguments[look_up->index].extents;
    int64_t offset = 0;
    for (int i = 0; i < machine->proc->arguments.items[look_up->index].table_rank; i++) {
        const int64_t index = (int64_t)eval_number(machine, look_up->operands[i], k);
        offset = offset * extents[i] + (index < 0 ? 0 : index < extents[i] ? index : extents[i] - 1);
    }
    return offset;
}

double eval_read_table(const eval_machine *machine, const ir_value *look_up, int k)
{
    return read_element(machine, look_up->index, table_index(machine, look_up, k));
}

void eval_scatter(const eval_machine *machine, const ir_value *scatter, int k)
{
    eval_add_term(machine, scatter->index, table_index(machine, scatter, k),
                  eval_number(machine, scatter->operands[scatter->operand_count - 1], k));
}

static void write_component(const eval_machine *machine, const ir_store *store, int component)
{
    const ir_argument *field = &machine->proc->arguments.items[store->argument];
    void *data = machine->call->arguments[store->argument].data;
    for (int k = 0; k < eval_level_count(machine, field->location) && !field->table_rank; k++) {
        const int64_t index = field_index(machine, store->argument, component, k);
        const double number = machine->cells[eval_stored_cell(machine, store->value, component, k)];
        if (ir_is_total(field))
            eval_add_term(machine, store->argument, index, number);
        else if (field->type == IR_BOOL)
            ((uint8_t *)data)[index] = number != 0;
        else if (field->type == IR_INT)
            ((int32_t *)data)[index] = (int32_t)number;
        else if (machine->proc->options->is_f32)
            ((float *)data)[index] = (float)number;
        else
            ((double *)data)[index] = number;
    }
}

/* A long array is written back whole, for the first of its pieces. */
static void write_store(const eval_machine *machine, const ir_store *store)
{
    if (machine->arrays[store->value] && store > machine->proc->stores.items && store[-1].argument == store->argument)
        return;
    if (!machine->arrays[store->value])
        write_component(machine, store, store->component);
    for (int i = 0; machine->arrays[store->value] && i < eval_count_components(machine, store->argument); i++)
        write_component(machine, store, i);
}

void eval_run(const ir_program *program, const ir_proc *proc, const eval_call *call)
{
    arena memory = {0};
    eval_machine machine = eval_machine_create(&memory, program, proc, call);
    eval_begin_totals(&machine, &memory);
    for (; machine.column < call->columns; machine.column++) {
        eval_compute_column(&machine);
        VEC_EACH (store, &proc->stores)
            write_store(&machine, store);
    }
    eval_finish_totals(&machine);
    arena_free(&memory);
}
