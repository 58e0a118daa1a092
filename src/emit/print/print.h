/* What the emitters of kernels and entry points share. */
#ifndef EMIT_PRINT_PRINT_H
#define EMIT_PRINT_PRINT_H

#include "emit/print/printer.h"

/* One proc on its way to one target's file. */
typedef struct {
    text *out;
    arena *memory;
    const ir_program *program;
    const plan_proc *plan;
    const char **host_names; /* by id of the whole proc */
    const char **exports;    /* likewise: the entry point's variable, once model_print_host has run */
} proc_emitter;

/* What a kernel calls its parameters and its memory. */
typedef struct {
    const proc_emitter *emit;
    const plan_kernel *kernel;
    const char *name;
    name_scope scope;
    const char **value_names;   /* by id */
    const char **member_names;  /* by parameter, as it is declared */
    const char **param_codes;   /* by parameter, as it is used */
    map params;                 /* (kind, index, part) to the parameter, plus one */
    const char **place_names;   /* of buffers, and of what the target declares for fields */
    const char **array_names;   /* by id of a pick on constants */
    const char **counter_names; /* by id of a counted loop */
    const char *end_name;       /* of the one that has begun last */
} kernel_emitter;

/* The comment, definitions and includes that open a file. */
void model_print_preamble(text *out, const ir_program *program, const char *how_to_build, const char *runtime_header);

proc_emitter model_begin_proc(text *out, arena *memory, const ir_program *program, const plan_proc *plan);
/* Prints the host's computations at the top of an entry point. */
void model_print_host(proc_emitter *emit, printer_dialect dialect);
/* Prints the function that checks the proc's assertions, if it has any. The entry point calls it. */
void model_print_assertions(const proc_emitter *emit, printer_dialect dialect);

const char *model_kernel_name(arena *memory, const plan_proc *plan, int index);
const char *model_schedule_text(arena *memory, const plan_proc *plan, const plan_kernel *kernel);
/* The fields and tables that a kernel reads, or writes, in the order of the arguments. */
string_vec model_kernel_fields(arena *memory, const plan_kernel *kernel, bool written);

/* Names the parameters. Those that `holder` holds are used through it: all of them, or only the buffered ones. Prints
 * the kernel's constant arrays, each after `array_qualifier`. */
kernel_emitter kernel_begin(const proc_emitter *proc, int index, const char *holder, const char *array_qualifier);
void kernel_print_heading(const kernel_emitter *emit, int index);
const char *kernel_param(const kernel_emitter *emit, plan_param_kind kind, int index, int part);
/* The declaration of a parameter; `restricted` is how the target spells `restrict`, or empty. */
const char *kernel_param_declaration(const kernel_emitter *emit, int index, const char *restricted);
const char *kernel_field_source(const proc_emitter *emit, int argument);
/* What the entry point passes for a parameter: a variable, or for an array a list in braces. */
const char *kernel_param_source(const kernel_emitter *emit, int index);
/* The array that a pick reads. */
const char *kernel_array(const kernel_emitter *emit, ir_id pick);
/* That array's element at a single index, which is clamped. */
const char *kernel_pick(const kernel_emitter *emit, ir_id pick, const char *index);
/* The element of a profile at a level. */
const char *kernel_profile_index(const kernel_emitter *emit, const plan_place *place, const char *level);
const char *kernel_uniform(printer *print, const ir_value *value);
const char *kernel_element_type(ir_type type);
const char *kernel_step_title(const plan_step *step);

/* arrays.c. Prints what comes before a counted loop, and begins the body of its head. */
void kernel_begin_counted_loop(kernel_emitter *emit, printer *print, const plan_step *head);
/* Then opens it. If `side_by_side` is given, `lanes` says how many passes, up to that, run at once;
 * the loop's variable, which is returned, is then the first one's counter, with that suffix to its name. */
const char *kernel_open_counted_loop(kernel_emitter *emit, printer *print, const plan_step *head,
                                     const char *side_by_side, const char *suffix);
/* The extent that a look-up's index is within. */
const char *kernel_table_extent(const kernel_emitter *emit, const ir_value *look_up, int index);
/* Where a table's element is, row by row, from a look-up's first `count` indices. Each is clamped. */
const char *kernel_table_offset(const kernel_emitter *emit, const ir_value *look_up, const char **indices, int count);
/* Prints, in an entry point, the refusal of a table with too many rows to be read by their numbers. */
void model_print_row_limits(const proc_emitter *emit);
/* The number of a long array's components, in the kernel or in the entry point. */
const char *kernel_array_components(const kernel_emitter *emit, const plan_place *place, bool is_in_entry);
/* The first level buffer of one of the proc's own arrays; for a null place, the number of all level buffers. */
const char *kernel_level_slot(const kernel_emitter *emit, const plan_place *place, bool is_in_entry);
/* Whether that number is known only at the call. */
bool kernel_has_growing_arrays(const plan_kernel *kernel);

#endif
