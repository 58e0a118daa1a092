/* A context's device memory, and the launches of a call. */
#include "core/layout.h"

static fuse_status fuse_device_failed(const fuse_launches *call, int error, const char *action, const char *object)
{
    const fuse_device_calls *calls = call->proc->calls;
    return fuse_fail(call->ctx, error == calls->out_of_memory ? FUSE_OUT_OF_MEMORY : FUSE_DEVICE_ERROR,
                     "%s: cannot %s %s: %s", call->proc->name, action, object, calls->describe(error));
}

/* A context's memory is on the device that was current at its first call. */
static fuse_status fuse_bind_device(const fuse_launches *call)
{
    fuse_context *ctx = call->ctx;
    const fuse_device_calls *calls = call->proc->calls;
    int device = 0;
    int error = calls->current_device(&device);
    if (error)
        return fuse_device_failed(call, error, "find", "a CUDA device");
    if (ctx->calls && device != ctx->device)
        return fuse_fail(ctx, FUSE_INVALID_ARGUMENT,
                         "%s: the context was first used on device %d, but the current device is %d; "
                         "create a context for each device",
                         call->proc->name, ctx->device, device);
    if (ctx->calls)
        return FUSE_OK;
    error = calls->read_limits(device, &ctx->limits);
    if (error)
        return fuse_device_failed(call, error, "read", "the device's limits");
    ctx->calls = calls;
    ctx->device = device;
    return FUSE_OK;
}

/* An outgrown block is kept for the graphs that may have captured it. Growing by half at least bounds that waste. */
static fuse_status fuse_reserve(const fuse_launches *call, fuse_device_block **pool, int64_t bytes, char **memory)
{
    const size_t size = (size_t)bytes, held = *pool ? (*pool)->size : 0;
    if (size > held) {
        fuse_device_block *block = (fuse_device_block *)calloc(1, sizeof *block);
        if (!block)
            return fuse_fail(call->ctx, FUSE_OUT_OF_MEMORY, "%s: the host is out of memory", call->proc->name);
        const fuse_device_calls *calls = call->proc->calls;
        block->size = size > held + held / 2 ? size : held + held / 2;
        int error = calls->allocate(&block->memory, block->size);
        if (error == calls->out_of_memory && block->size > size) {
            block->size = size;
            error = calls->allocate(&block->memory, size);
        }
        if (error) {
            char amount[64];
            snprintf(amount, sizeof amount, "%zu bytes of scratch memory on the device", size);
            free(block);
            return fuse_device_failed(call, error, "allocate", amount);
        }
        block->older = *pool;
        *pool = block;
    }
    *memory = *pool ? (char *)(*pool)->memory : NULL;
    return FUSE_OK;
}

static fuse_status fuse_refuse_size(const fuse_launches *call)
{
    return fuse_fail(call->ctx, FUSE_INVALID_ARGUMENT,
                     "%s: %lld columns of %d levels, in blocks of %lld, are too many for one call", call->proc->name,
                     (long long)call->grid->columns, (int)call->grid->levels, (long long)call->grid->block);
}

/* Checks that every kernel can be launched, and finds the most that any keeps in global buffers. */
static fuse_status fuse_prepare_kernels(const fuse_launches *call, int64_t *buffer_bytes)
{
    const fuse_device_limits *limits = &call->ctx->limits;
    for (int i = 0; i < call->proc->kernel_count; i++) {
        const fuse_kernel *kernel = &call->proc->kernels[i];
        fuse_layout layout;
        if (!fuse_choose_layout(kernel, call->grid, limits, &layout))
            return fuse_refuse_size(call);
        if (layout.relay_bytes + layout.global_buffer_bytes > *buffer_bytes)
            *buffer_bytes = layout.relay_bytes + layout.global_buffer_bytes;
        if (layout.shared_bytes <= FUSE_DEFAULT_SHARED_BYTES)
            continue;
        /* The setting belongs to the kernel, not the context. Asking for the most never undoes another thread's. */
        const void *variant = layout.uses_tall_variant ? kernel->tall_variant : kernel->usual_variant;
        const int error = call->proc->calls->allow_shared_bytes(variant, limits->shared_per_block);
        if (error)
            return fuse_device_failed(call, error, "reserve shared memory for", kernel->name);
    }
    return FUSE_OK;
}

static fuse_status fuse_reserve_scratch(fuse_launches *call)
{
    const fuse_proc *proc = call->proc;
    if (proc->scratch_fields == 0 || proc->kernel_count == 0)
        return FUSE_OK;
    const int64_t cells = fuse_scratch_field_cells(fuse_padded_columns(call->grid), call->grid->levels);
    if (cells > FUSE_MOST_CELLS / proc->scratch_fields)
        return fuse_refuse_size(call);
    const int64_t bytes = cells * proc->scratch_fields * proc->kernels[0].real_bytes;
    return fuse_reserve(call, &call->ctx->device_pools[FUSE_SCRATCH_POOL], bytes, &call->scratch);
}

FUSE_WEAK fuse_status fuse_begin_launches(fuse_launches *call, fuse_context *ctx, const fuse_proc *proc,
                                          const fuse_grid *grid)
{
    const fuse_launches fresh = {ctx, proc, grid, NULL, NULL, NULL};
    *call = fresh;
    int64_t buffer_bytes = 0;
    char *arguments = NULL;
    fuse_status status = fuse_bind_device(call);
    if (status == FUSE_OK)
        status = fuse_prepare_kernels(call, &buffer_bytes);
    if (status == FUSE_OK)
        status = fuse_reserve_scratch(call);
    if (status == FUSE_OK)
        status = fuse_reserve(call, &ctx->device_pools[FUSE_BUFFER_POOL], buffer_bytes, &call->buffers);
    if (status == FUSE_OK)
        status = fuse_reserve(call, &ctx->device_pools[FUSE_ARGUMENT_POOL], fuse_divide_up(proc->argument_bytes, 8) * 8,
                              &arguments);
    call->arguments = arguments;
    return status;
}

FUSE_WEAK fuse_status fuse_upload_arguments(const fuse_launches *call, const void *bytes, size_t size)
{
    const int error = call->proc->calls->upload(call->arguments, bytes, size, call->ctx->options.stream);
    return error ? fuse_device_failed(call, error, "fill", "the argument buffer") : FUSE_OK;
}

FUSE_WEAK fuse_status fuse_launch(const fuse_launches *call, int kernel, void **parameters)
{
    const fuse_kernel *chosen = &call->proc->kernels[kernel];
    fuse_layout layout;
    if (!fuse_choose_layout(chosen, call->grid, &call->ctx->limits, &layout))
        return fuse_refuse_size(call);
    if (layout.blocks == 0)
        return FUSE_OK; /* the centres of no levels */
    layout.shape.scratch = call->scratch;
    if (chosen->schedule != FUSE_POINTWISE && call->buffers)
        layout.shape.buffers = call->buffers + layout.relay_bytes;
    parameters[0] = &layout.shape;
    const void *variant = layout.uses_tall_variant ? chosen->tall_variant : chosen->usual_variant;
    const int error = call->proc->calls->launch(variant, &layout, parameters, call->ctx->options.stream);
    parameters[0] = NULL;
    return error ? fuse_device_failed(call, error, "launch", chosen->name) : FUSE_OK;
}
