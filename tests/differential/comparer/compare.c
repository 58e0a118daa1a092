/* Runs each proc of a built model on several grids, and compares every element of every field with the reference
 * evaluator's: the inputs, the padding and the gaps between strides too.
 *
 * Usage: compare MODEL.fuse LIBRARY cpu|cuda SEED [--digests | --hurry] [the model's options]
 * For each proc that fails it prints a line, `NAME: why`. With --digests it compares nothing, and prints a digest of
 * each proc's results; the options then change the blocks and the threads, but not the numbers that go in. With
 * --hurry, a proc that has been slow on its first grids skips the rest. */
#define _DEFAULT_SOURCE
#include <dlfcn.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "compile.h"
#include "host.h"
#include "rounding.h"

enum {
    CPU_SECONDS_FOR_A_CALL = 20,
    HURRIED_CLOCKS = CLOCKS_PER_SEC / 50,
    MOST_MEMBERS = 1024,
    STACK_BYTES = 96 << 20,
    REPORTED = 99
};

typedef fuse_status entry_point(fuse_context *, const fuse_grid *, const void *params, const void *fields);

typedef struct {
    const ir_program *program;
    void *library;
    const model_host *host;
    fuse_context *context;
    const char *target;
    uint64_t seed;
    uint64_t sharing_seed; /* of the block sizes and the number of threads */
    bool is_strict, prints_digests, is_hurried;
} tester;

static _Noreturn void report(const trial *run, const char *why)
{
    printf("%s: %" PRId64 " columns, %d levels, block %" PRId64 ": %s\n", run->proc->name, run->grid.columns,
           run->grid.levels, run->grid.block, text_for_comment(run->memory, why));
    exit(REPORTED);
}

/* A kernel that never ends is a failure too. Zero lifts the limit. */
static void limit_cpu_time(int seconds)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
}

/* Writes the strides of the arguments from `first` up to `end` that are members, or of those that are not. */
static int64_t *put_strides(const trial *run, int first, int end, bool of_members, int64_t *next)
{
    for (const field *each = run->fields + first; each < run->fields + end && run->proc->options->strides; each++)
        if (!each->argument->table_rank && each->argument->is_member == of_members) {
            *next++ = (int64_t)each->block_stride;
            *next++ = (int64_t)each->component_stride;
        }
    return next;
}

/* The members of a fields struct are all eight bytes: pointers with their extents, and then the strides. So are those
 * of a struct within it. Only the free extents are given. */
static void fill_members(const trial *run, void *const *offered, int64_t *next)
{
    const ir_argument *arguments = run->proc->arguments.items;
    const int count = run->proc->arguments.count;
    for (int i = IR_HEIGHTS + 1, first = i; i < count; i++) {
        *next++ = (intptr_t)offered[i];
        for (int d = 0; ir_has_run_time_extents(&arguments[i]) && d < ir_rank(&arguments[i]); d++)
            *next++ = ir_extent_of(&arguments[i], d).kind == IR_EXTENT_FREE ? run->fields[i].extents[d] : 0;
        if (i + 1 == count ||
            strncmp(arguments[i].name, arguments[i + 1].name, strcspn(arguments[i].name, ".") + 1) != 0) {
            next = put_strides(run, first, i + 1, true, next);
            first = i + 1;
        }
    }
    put_strides(run, IR_HEIGHTS + 1, count, false, next);
}

static void call_entry_point(const tester *test, const trial *run, void *const *offered)
{
    int64_t members[MOST_MEMBERS];
    fill_members(run, offered, members);
    fuse_grid grid = run->grid;
    if (run->proc->options->is_f32)
        grid.z_face_f32 = offered[IR_HEIGHTS];
    else
        grid.z_face = offered[IR_HEIGHTS];
    const char *name = arena_printf(run->memory, "model_%s_%s", run->proc->name, test->target);
    entry_point *entry = (entry_point *)dlsym(test->library, name);
    if (!entry)
        report(run, "the library has no such entry point");
    limit_cpu_time(CPU_SECONDS_FOR_A_CALL);
    const fuse_status status = entry(test->context, &grid, test->host->default_params(), members);
    const char *fault = test->host->finish(test->context, status);
    limit_cpu_time(0);
    if (fault)
        report(run, fault);
}

/* Gives the dense fields, by argument, as the model leaves them. */
static char **call_model(const tester *test, const trial *run, bool guards_start)
{
    const int count = run->proc->arguments.count;
    void **offered = ARENA_ARRAY(run->memory, void *, count);
    for (int i = 0; i < count; i++) {
        const field *each = &run->fields[i];
        offered[i] = test->host->offer(field_with_strides(run, each), each->strided_elements * each->element_bytes,
                                       guards_start);
    }
    call_entry_point(test, run, offered);
    char **results = ARENA_ARRAY(run->memory, char *, count);
    for (int i = 0; i < count; i++) {
        const field *each = &run->fields[i];
        char *strided = arena_alloc(run->memory, each->strided_elements, each->element_bytes);
        test->host->withdraw(offered[i], strided, each->strided_elements * each->element_bytes);
        results[i] = field_without_strides(run, each, strided);
        if (!results[i])
            report(run,
                   arena_printf(run->memory, "a gap between the strides of '%s' was written", each->argument->name));
    }
    return results;
}

static uint64_t add_to_digest(const trial *run, char *const *results, uint64_t digest)
{
    for (int argument = 0; argument < run->proc->arguments.count; argument++) {
        const field *each = &run->fields[argument];
        const size_t columns = ir_is_shared(each->argument) ? 1 : (size_t)run->grid.columns;
        for (size_t column = 0; column < columns && each->argument->intent != IR_IN; column++)
            for (size_t i = 0; i < each->components * each->levels; i++) {
                const size_t index = field_dense_index(run, each, column, i / each->levels, i % each->levels);
                const double value = field_get(each, results[argument], index);
                digest = digest * 31 + (isnan(value) ? 1 : hash_bytes(&value, sizeof value));
            }
    }
    return digest;
}

static void compare_with_reference(const trial *run, char *const *results, bool is_strict)
{
    const difference *fault = rounding_find_fault(run, results, is_strict);
    if (fault)
        report(run, arena_printf(run->memory, "element %zu of '%s' is %.17g, not %.17g", fault->index,
                                 run->fields[fault->argument].argument->name, fault->actual, fault->expected));
}

static void test_proc(const tester *test, const ir_proc *proc)
{
    const bool is_cpu = strcmp(test->target, "cpu") == 0;
    uint64_t state = test->seed, sharing = test->sharing_seed, digest = 0;
    const clock_t start = clock();
    for (int which = 0; which < TRIAL_GRIDS && !(test->is_hurried && clock() - start > HURRIED_CLOCKS); which++) {
        arena memory = {0};
        const trial run = trial_create(&memory, test->program, proc, which, is_cpu, &state, &sharing);
        char *const *results = call_model(test, &run, which % 2);
        if (test->prints_digests)
            digest = add_to_digest(&run, results, digest);
        else
            compare_with_reference(&run, results, test->is_strict);
        arena_free(&memory);
    }
    if (test->prints_digests)
        printf("%s: digest %016" PRIx64 "\n", proc->name, digest);
    fflush(stdout);
}

/* What a child wrote to standard error, where the GPU simulator says why it stops, as one line. */
static const char *last_words(FILE *errors, char *line, size_t size, int status)
{
    rewind(errors);
    line[fread(line, 1, size - 1, errors)] = '\0';
    for (char *end = line; (end = strchr(end, '\n'));)
        *end = ' ';
    return line[0] ? line : WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it ended the process";
}

/* A child runs the procs until one fails or crashes, and another goes on from the next. */
static int test_program(tester *test)
{
    volatile int *current = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (const int count = test->program->procs.count; *current < count; ++*current) {
        int status = 0;
        fflush(stdout);
        FILE *errors = tmpfile();
        if (!errors)
            return 1;
        const pid_t child = fork();
        if (child == 0) {
            dup2(fileno(errors), STDERR_FILENO);
            /* Without optimisation, every value of a long kernel has its own place on the stack. */
            setrlimit(RLIMIT_STACK, &(struct rlimit){STACK_BYTES, STACK_BYTES});
            test->context =
                test->host->create_context(&(fuse_context_options){.threads = 1 + (int)(test->sharing_seed % 3)});
            for (; *current < count; ++*current)
                test_proc(test, test->program->procs.items[*current]);
            _exit(0);
        }
        const bool has_ended = child > 0 && waitpid(child, &status, 0) == child;
        char line[1024];
        if (status && !(WIFEXITED(status) && WEXITSTATUS(status) == REPORTED))
            printf("%s: %s\n", test->program->procs.items[*current]->name,
                   last_words(errors, line, sizeof line, status));
        fclose(errors);
        if (!has_ended)
            return 1;
    }
    return 0;
}

static bool is_given(char **words, const char *option)
{
    while (*words && strcmp(*words, option) != 0)
        words++;
    return *words != NULL;
}

int main(int count, char **words)
{
    if (count < 5)
        return 2;
    const config options = {.model = "model",
                            .prefix = "model",
                            .is_strict = true,
                            .no_cse = is_given(words, "--no-cse"), /* a guard then holds for its own copy alone */
                            .is_f32 = is_given(words, "--precision=f32"),
                            .is_level_fastest = is_given(words, "--layout=level-fastest"),
                            .is_top_down = is_given(words, "--level-order=top-down"),
                            .is_flat = is_given(words, "--geometry=flat"),
                            .strides = is_given(words, "--strides")};
    arena memory = {0};
    diag_list diagnostics = {.output.memory = &memory};
    compilation work = {&memory, &options, &diagnostics, .path = words[1]};
    tester test = {.program = compile(&work, COMPILE_TO_IR) ? work.program : NULL,
                   .library = dlopen(words[2], RTLD_NOW),
                   .target = words[3],
                   .seed = hash_bytes(words[4], strlen(words[4])),
                   .is_strict = is_given(words, "--fp=strict"),
                   .prints_digests = is_given(words, "--digests"),
                   .is_hurried = is_given(words, "--hurry")};
    test.sharing_seed = ~test.seed;
    for (int i = 5; i < count && test.prints_digests; i++)
        test.sharing_seed += hash_bytes(words[i], strlen(words[i]));
    test.host = test.library ? dlsym(test.library, "tester_host") : NULL;
    int status = 1;
    if (test.program && test.host)
        status = test_program(&test);
    else
        fprintf(stderr, "%s\n", test.program ? dlerror() : text_string(&diagnostics.output));
    arena_free(&memory);
    return status;
}
