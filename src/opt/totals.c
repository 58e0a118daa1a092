/* To the kernels a total is an ordinary output, of each column's terms, and the entry point adds those up. The terms of
 * a table are added by its scatters. What they give is stored in a scratch field, which keeps them live. */
#include "ir/ir.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

ir_proc *opt_lower_totals(const ir_proc *proc, arena *memory, arena *scratch)
{
    if (!ir_has_totals(proc))
        return NULL;
    ir_proc *lowered = opt_copy(proc, memory, scratch);
    const ir_site head = {.statement = proc->span, .function = proc->name};
    const ir_site *site = arena_copy(proc->memory, &head, 1, sizeof head);
    map is_stored = {0};
    VEC_EACH (store, &lowered->stores) {
        *map_pair_slot(scratch, &is_stored, store->argument, store->component) = true;
        const ir_argument *argument = &proc->arguments.items[store->argument];
        for (int i = 0; ir_is_state(lowered, store->value) && i < argument->components; i++)
            *map_pair_slot(scratch, &is_stored, store->argument, i) = true;
        if (!argument->table_rank)
            continue;
        store->argument = lowered->arguments.count;
        VEC_PUSH(memory, &lowered->arguments,
                 (ir_argument){.name = argument->name,
                               .intent = IR_OUT,
                               .type = IR_REAL,
                               .location = IR_COLUMN,
                               .is_scratch = true,
                               .components = 1});
    }
    for (int i = 0; i < proc->arguments.count; i++) {
        ir_argument *total = &lowered->arguments.items[i];
        if (!ir_is_total(total) || total->table_rank)
            continue;
        total->is_profile = false;
        total->intent = IR_OUT;
        for (int component = 0; component < total->components; component++)
            if (!map_find_pair(&is_stored, i, component))
                VEC_PUSH(memory, &lowered->stores, (ir_store){i, component, ir_const(lowered, IR_REAL, 0), site, 0});
    }
    return lowered;
}
