// Two kernels that stream through memory, with a grid-stride loop.
#include "device.h"

// Bound by memory: two loads and a store for each multiply-add.
__global__ __launch_bounds__(THREADS) void saxpy(float scale, const float4* x, float4* y, int count, int stride) {
    for (int i = block_x() * THREADS + thread_index(); i < count; i += stride)
        y[i] = scale * x[i] + y[i];
}

__device__ __forceinline__ float sigmoid(float x) {
    return __builtin_amdgcn_rcpf(1.0f + __builtin_amdgcn_exp2f(-1.442695f * x));
}

// Kept out of line, so that the trace has calls and returns.
__device__ __attribute__((noinline)) float gelu(float x) {
    const float cubic = x + 0.044715f * x * x * x;
    return x * sigmoid(1.595769f * cubic);
}

__global__ __launch_bounds__(THREADS) void bias_gelu(float* values, float bias, int count, int stride) {
    for (int i = block_x() * THREADS + thread_index(); i < count; i += stride)
        values[i] = gelu(values[i] + bias);
}
