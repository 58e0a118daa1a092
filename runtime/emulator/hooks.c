/* What GCC's -fsanitize=thread calls at each access, call and return, and -fsanitize-coverage=trace-pc at each basic
 * block. They are hidden, so that a sanitizer in the same process keeps its own. */
#include "device.h"

#define HOOK __attribute__((visibility("hidden"))) void

#define CALLERS_STACK() ((uintptr_t)__builtin_dwarf_cfa())

enum { WIDEST_ACCESS = 16 };

static void observe(emu_thread *thread, uintptr_t address, size_t size, bool is_write, uintptr_t code)
{
    const emu_space space = emu_check_access(thread, address, size, is_write, code);
    if (!thread->is_counting || space == EMU_CONSTANT)
        return;
    if (space == EMU_LOCAL) {
        emu_counts.local_bytes += (int64_t)size;
        return;
    }
    /* A struct moves in pieces. */
    const emu_event_kind kind = space == EMU_SHARED ? EMU_EVENT_SHARED : EMU_EVENT_GLOBAL;
    for (size_t done = 0; done < size; done += WIDEST_ACCESS) {
        const size_t piece = size - done < WIDEST_ACCESS ? size - done : WIDEST_ACCESS;
        emu_record(thread, (emu_event){address + done, emu_site_at(thread, code), piece, kind});
    }
}

/* The stack holds what a device keeps in registers and parameters. */
static inline void on_access(const void *address, size_t size, bool is_write, uintptr_t code)
{
    emu_thread *thread = emu_running;
    if (thread && (uintptr_t)address - (uintptr_t)thread->stack >= EMU_STACK_BYTES && size)
        observe(thread, (uintptr_t)address, size, is_write, code);
}

#define ACCESS_HOOKS(size)                                                                                             \
    HOOK __tsan_read##size(const void *address)                                                                        \
    {                                                                                                                  \
        on_access(address, size, false, EMU_CALLER());                                                                 \
    }                                                                                                                  \
    HOOK __tsan_write##size(const void *address)                                                                       \
    {                                                                                                                  \
        on_access(address, size, true, EMU_CALLER());                                                                  \
    }
ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)

/* clang names an access so when it copies a struct of smaller members. */
HOOK __tsan_unaligned_read8(const void *address) __attribute__((alias("__tsan_read8")));
HOOK __tsan_unaligned_write8(const void *address) __attribute__((alias("__tsan_write8")));

HOOK __tsan_read_range(const void *address, size_t size)
{
    on_access(address, size, false, EMU_CALLER());
}

HOOK __tsan_write_range(const void *address, size_t size)
{
    on_access(address, size, true, EMU_CALLER());
}

/* Atomic additions cannot race with each other, so one is watched as a read. */
__attribute__((visibility("hidden"))) int64_t __tsan_atomic64_fetch_add(int64_t *address, int64_t term, int order)
{
    (void)order;
    on_access(address, sizeof term, false, EMU_CALLER());
    return __atomic_fetch_add(address, term, __ATOMIC_RELAXED);
}

HOOK __tsan_init(void) {}

HOOK __tsan_func_entry(const void *caller)
{
    emu_thread *thread = emu_running;
    if (!thread)
        return;
    if (thread->depth == EMU_MAX_FRAMES - 1)
        emu_fault(EMU_CALLER(), "calls are nested more than %d deep", EMU_MAX_FRAMES);
    thread->frames[thread->depth++].reached = (uintptr_t)caller;
    thread->frames[thread->depth] = (emu_frame){.caller = (uintptr_t)caller, .stack = CALLERS_STACK()};
}

HOOK __tsan_func_exit(void)
{
    if (emu_running)
        emu_running->depth--;
}

HOOK __sanitizer_cov_trace_pc(void)
{
    emu_thread *thread = emu_running;
    /* A function's last block comes after its exit hook, and is not its caller's. */
    if (!thread || !thread->is_counting || CALLERS_STACK() != thread->frames[thread->depth].stack)
        return;
    const uintptr_t code = EMU_CALLER();
    if (code <= thread->frames[thread->depth].reached)
        emu_record(thread, (emu_event){.site = emu_site_of_back_edge(thread, code), .kind = EMU_EVENT_BACK_EDGE});
    thread->frames[thread->depth].reached = code;
}

static void mark_loop(int loop, emu_event_kind kind, uintptr_t code)
{
    emu_thread *thread = emu_running;
    if (thread && thread->is_counting)
        emu_record(thread, (emu_event){.value = (uint64_t)loop, .site = emu_site_at(thread, code), .kind = kind});
}

void fuse_emulator_enter_loop(int loop)
{
    mark_loop(loop, EMU_EVENT_LOOP_ENTER, EMU_CALLER());
}

void fuse_emulator_pass_loop(int loop)
{
    mark_loop(loop, EMU_EVENT_LOOP_PASS, EMU_CALLER());
}
