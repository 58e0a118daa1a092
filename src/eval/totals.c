/* Totals, by the runtime's own exact sums. */
#include "core/sums.h"
#include "eval/machine.h"

static int64_t count_elements(const ir_proc *proc, const eval_call *call, int index)
{
    const ir_argument *total = &proc->arguments.items[index];
    int64_t count = eval_count_components(&(eval_machine){.proc = proc, .call = call}, index) *
                    (ir_has_levels(total->location) ? (int64_t)call->levels + (total->location == IR_FACE) : 1);
    for (int i = 0; i < total->table_rank; i++)
        count *= call->arguments[index].extents[i];
    return ir_is_total(total) ? count : 0;
}

int64_t eval_count_sum_words(const ir_proc *proc, const eval_call *call)
{
    int64_t elements = 0;
    for (int i = 0; i < proc->arguments.count; i++)
        elements += count_elements(proc, call, i);
    return elements * FUSE_SUM_WORDS;
}

void eval_begin_totals(eval_machine *machine, arena *memory)
{
    const ir_proc *proc = machine->proc;
    const eval_call *call = machine->call;
    int64_t *sums = call->kept_sums ? call->kept_sums : ARENA_ARRAY(memory, int64_t, eval_count_sum_words(proc, call));
    machine->sums = ARENA_ARRAY(memory, int64_t *, proc->arguments.count);
    for (int i = 0; i < proc->arguments.count; i++) {
        machine->sums[i] = sums;
        sums += count_elements(proc, call, i) * FUSE_SUM_WORDS;
    }
}

void eval_add_term(const eval_machine *machine, int argument, int64_t element, double term)
{
    if (machine->sums)
        fuse_add_part(machine->sums[argument] + element * FUSE_SUM_WORDS, fuse_split_term(term));
}

void eval_finish_totals(const eval_machine *machine)
{
    const bool is_f32 = machine->proc->options->is_f32;
    for (int i = 0; i < machine->proc->arguments.count; i++) {
        const bool adds = machine->proc->arguments.items[i].intent == IR_INOUT;
        void *data = machine->call->arguments[i].data;
        for (int64_t at = 0; at < count_elements(machine->proc, machine->call, i); at++) {
            const double before = !adds ? 0 : is_f32 ? ((float *)data)[at] : ((double *)data)[at];
            const double total = fuse_round_sum(machine->sums[i] + at * FUSE_SUM_WORDS, before, is_f32);
            if (is_f32)
                ((float *)data)[at] = (float)total;
            else
                ((double *)data)[at] = total;
        }
    }
}
