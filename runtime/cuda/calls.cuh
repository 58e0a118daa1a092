// The CUDA calls that a model hands to the runtime, and the macros that let the emulator follow its kernels.
#ifndef FUSE_CUDA_CALLS_CUH
#define FUSE_CUDA_CALLS_CUH

#include <cuda_runtime.h>
#include <string.h>

#include "core/core.h"

#define FUSE_DEVICE static __forceinline__ __device__ __attribute__((unused))

#ifndef FUSE_EMULATOR
#define FUSE_KERNEL_ADDRESS(...) ((const void *)&__VA_ARGS__)
#define FUSE_SHARED_MEMORY(name) extern __shared__ __align__(16) char name[]
#define FUSE_LOCAL_ARRAY(type, name, count) type name[count]
#define FUSE_LOOP_ENTER(loop) ((void)0)
#define FUSE_LOOP_PASS(loop) ((void)0)
#define FUSE_TABLE_ENTRY(table, index) (table)[index]

FUSE_DEVICE double fuse_hide_origin(double x)
{
    asm("" : "+d"(x));
    return x;
}

FUSE_DEVICE float fuse_hide_origin(float x)
{
    asm("" : "+f"(x));
    return x;
}

FUSE_DEVICE int32_t fuse_hide_origin(int32_t x)
{
    asm("" : "+r"(x));
    return x;
}

// What is computed from this stays in its loop, unless ptxas has the registers to move it out.
FUSE_DEVICE int64_t fuse_here(int64_t number)
{
    asm volatile("" : "+l"(number));
    return number;
}

FUSE_DEVICE int32_t fuse_here(int32_t number)
{
    asm volatile("" : "+r"(number));
    return number;
}

FUSE_DEVICE void fuse_prefetch(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

// The hardware's estimates. They take subnormals for zero.
FUSE_DEVICE double fuse_approximate_reciprocal(double x)
{
    asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}

FUSE_DEVICE float fuse_approximate_reciprocal(float x)
{
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

FUSE_DEVICE double fuse_approximate_reciprocal_root(double x)
{
    asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}
#endif

// A model defines this first: its limit on parameter bytes, or 0 if no kernel of it uses the argument buffer.
#ifndef FUSE_UPLOAD_PARAM_LIMIT
#define FUSE_UPLOAD_PARAM_LIMIT 64
#endif

// A failed call also sets the thread's last error, which the host would take for one of its own.
static int fuse_cuda_result(cudaError_t error)
{
    if (error != cudaSuccess)
        (void)cudaGetLastError();
    return (int)error;
}

static int fuse_cuda_current_device(int *device)
{
    return fuse_cuda_result(cudaGetDevice(device));
}

static int fuse_cuda_read_limits(int device, fuse_device_limits *limits)
{
    const struct {
        int *value;
        cudaDeviceAttr attribute;
    } queries[] = {
        {&limits->multiprocessors, cudaDevAttrMultiProcessorCount},
        {&limits->threads_per_multiprocessor, cudaDevAttrMaxThreadsPerMultiProcessor},
        {&limits->shared_per_block, cudaDevAttrMaxSharedMemoryPerBlockOptin},
        {&limits->shared_per_multiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor},
    };
    cudaError_t error = cudaSuccess;
    for (size_t i = 0; i < sizeof queries / sizeof *queries && error == cudaSuccess; i++)
        error = cudaDeviceGetAttribute(queries[i].value, queries[i].attribute, device);
    return fuse_cuda_result(error);
}

// While any thread captures a graph, cudaMalloc and cudaFree fail and spoil the capture, except in the relaxed mode.
class fuse_relaxed_capture
{
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;

  public:
    const cudaError_t error = cudaThreadExchangeStreamCaptureMode(&mode);

    ~fuse_relaxed_capture()
    {
        if (error == cudaSuccess)
            (void)cudaThreadExchangeStreamCaptureMode(&mode);
    }
};

static int fuse_cuda_allocate(void **memory, size_t size)
{
    const fuse_relaxed_capture relaxed{};
    return fuse_cuda_result(relaxed.error != cudaSuccess ? relaxed.error : cudaMalloc(memory, size));
}

// cudaFree need not wait for kernels, so the host synchronises before it destroys a context.
static void fuse_cuda_release(void *memory)
{
    const fuse_relaxed_capture relaxed{};
    (void)fuse_cuda_result(cudaFree(memory));
}

static int fuse_cuda_allow_shared_bytes(const void *kernel, int bytes)
{
    return fuse_cuda_result(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
}

static int fuse_cuda_launch(const void *kernel, const fuse_layout *layout, void **parameters, void *stream)
{
    return fuse_cuda_result(cudaLaunchKernel(kernel, dim3((unsigned)layout->blocks), dim3((unsigned)layout->threads),
                                             parameters, (size_t)layout->shared_bytes, (cudaStream_t)stream));
}

#if FUSE_UPLOAD_PARAM_LIMIT
// A piece of the argument buffer travels as a kernel's parameter, beside its address and its length.
enum { FUSE_UPLOAD_WORDS = ((FUSE_UPLOAD_PARAM_LIMIT < 4096 ? FUSE_UPLOAD_PARAM_LIMIT : 4096) - 12) / 4 };

// A template, so that models with different limits do not define one type in two ways.
template <int count> struct fuse_words {
    uint32_t words[count];
};
typedef fuse_words<FUSE_UPLOAD_WORDS> fuse_upload_piece;

static __global__ void fuse_store_arguments(uint32_t *to, uint32_t count, const fuse_upload_piece piece)
{
    // nvcc reads a long parameter in place, but would copy a short one to the stack to index it.
#if FUSE_UPLOAD_PARAM_LIMIT <= 512
#pragma unroll
    for (uint32_t i = 0; i < FUSE_UPLOAD_WORDS; i++)
        if (threadIdx.x == 0 && i < count)
            to[i] = piece.words[i];
#else
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x)
        to[i] = piece.words[i];
#endif
}

// `to` has room for a whole number of words.
static int fuse_cuda_upload(void *to, const void *from, size_t size, void *stream)
{
    cudaError_t error = cudaSuccess;
    for (size_t done = 0; done < size && error == cudaSuccess; done += sizeof(fuse_upload_piece)) {
        fuse_upload_piece piece = {};
        const size_t bytes = size - done < sizeof piece ? size - done : sizeof piece;
        memcpy(&piece, (const char *)from + done, bytes);
        char *address = (char *)to + done;
        uint32_t count = (uint32_t)(bytes + 3) / 4;
        void *parameters[] = {&address, &count, &piece};
        error = cudaLaunchKernel(FUSE_KERNEL_ADDRESS(fuse_store_arguments), dim3(1), dim3(128), parameters, 0,
                                 (cudaStream_t)stream);
    }
    return fuse_cuda_result(error);
}
#else
#define fuse_cuda_upload NULL
#endif

static const char *fuse_cuda_describe(int error)
{
    return cudaGetErrorString((cudaError_t)error);
}

__attribute__((unused)) static const fuse_device_calls fuse_cuda_calls = {
    fuse_cuda_current_device, fuse_cuda_read_limits,        fuse_cuda_allocate,
    fuse_cuda_release,        fuse_cuda_allow_shared_bytes, fuse_cuda_launch,
    fuse_cuda_upload,         fuse_cuda_describe,           cudaErrorMemoryAllocation,
};

#endif
