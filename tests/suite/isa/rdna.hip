// Kernels that are only compiled, to bring out the instructions that compilers really use on Radeon chips.
// WAVE is the wave size.
#include "../../../examples/kernels/device.h"

template <class T, int N> using vec = T __attribute__((ext_vector_type(N)));

extern "C" __global__ void halves(half* data, short* integers, vec<half, 2>* pairs) {
    int at = thread_index();
    half x = data[at], y = data[at + 64];
    vec<half, 2> pair = pairs[at];
    data[at] = __builtin_fmaf16(x, pair.y, -y) / (y + half(1.5)) + (x < y ? pair.x : half(3));
    integers[at] = (integers[at] * integers[at + 1] >> 3) + short(x);
    pairs[at] = pair * pair.yx + vec<half, 2>{half(0.3), half(2)};
}

extern "C" __global__ void doubles(double* data, long* counts, double step) {
    double x = data[thread_index()];
    for (long left = counts[block_x()]; left > 0x123456789; left /= 3) x = __builtin_sqrt(x * 1.1 + step) / (x - 0.75);
    data[thread_index()] = x;
    counts[thread_index()] = long(x);
}

extern "C" __global__ void lanes(int* data, float* sums) {
    int x = data[thread_index()];
    x += __builtin_amdgcn_update_dpp(0, x, 0x111, 0xf, 0xf, true);
    x ^= __builtin_amdgcn_update_dpp(x, x, 0x1b, 0x3, 0xc, false);
    x = __builtin_amdgcn_mov_dpp8(x, 0x53977) + __builtin_amdgcn_permlanex16(x, x, 0x76543210, 0xfedcba98, false, true);
    x += __builtin_amdgcn_ds_swizzle(x, 0x41f) + __builtin_amdgcn_ds_bpermute(x, x) + __builtin_amdgcn_readlane(x, 7);
    float a = sums[x], b = sums[x + 1], c = sums[x + 2], d = sums[x + 3];
    sums[thread_index()] = (a * b + 3.25f) * (c * d + 0.1f) + __builtin_amdgcn_exp2f(a - d);
}

__device__ __attribute__((noinline)) int pick(int* anywhere, int index) {
    volatile int spilled[40];
    spilled[index] = *anywhere;
    return spilled[index ^ 5] + __atomic_fetch_add(anywhere, 1, __ATOMIC_SEQ_CST);
}

extern "C" __global__ void memory(int* data) {
    __shared__ int tile[THREADS];
    tile[thread_index()] = data[thread_index()];
    sync_threads();
    int x = pick(tile[0] > 3 ? tile : data, tile[thread_index() ^ 1]);
    __atomic_fetch_max(&tile[x], x, __ATOMIC_RELAXED);
    __atomic_fetch_or(&data[x], int(__builtin_readcyclecounter()), __ATOMIC_RELAXED);
    auto buffer = __builtin_amdgcn_make_buffer_rsrc(data, 0, 4096, 0);
    __builtin_amdgcn_raw_buffer_store_b64(__builtin_amdgcn_raw_buffer_load_b64(buffer, x, 16, 0), buffer, x + 8, 0, 1);
    __builtin_nontemporal_store(x, data + 999);
}

#ifndef __gfx1250__
extern "C" __global__ void images(__amdgpu_texture_t* textures, vec<int, 4>* samplers, float4* data) {
    float4 at = data[thread_index()];
    float4 texel = __builtin_amdgcn_image_sample_3d_v4f32_f32(15, at.z, at.x, at.y, textures[0], samplers[0], 0, 0, 0);
    texel += __builtin_amdgcn_image_load_2d_v4f32_i32(15, int(texel.w), thread_index(), textures[1], 0, 0);
    __builtin_amdgcn_image_store_2d_v4f32_i32(texel, 15, thread_index(), block_x(), textures[1], 0, 0);
}
#endif

#if defined(__gfx1250__)
// More sums than 256 VGPRs hold.
extern "C" __global__ __launch_bounds__(32) void matrices(vec<half, 16>* factors, vec<float, 8>* out, int steps) {
    vec<float, 8> sums[48] = {};
    for (int step = 0; step < steps; step++) {
        auto a = factors[step + thread_index()];
#pragma unroll
        for (int at = 0; at < 48; at++)
            sums[at] = __builtin_amdgcn_wmma_f32_16x16x32_f16(0, a, 0, factors[at + step], 0, sums[at], false, true);
    }
#pragma unroll
    for (int at = 0; at < 48; at++) out[at * 32 + thread_index()] = sums[at] * 0.3f;
}
#elif defined(__GFX11__) || defined(__GFX12__)
#if defined(__GFX11__)
using Factor = vec<half, 16>;
#define WMMA(wave) __builtin_amdgcn_wmma_f32_16x16x16_f16_w##wave
#else
using Factor = vec<half, 256 / WAVE>;
#define WMMA(wave) __builtin_amdgcn_wmma_f32_16x16x16_f16_w##wave##_gfx12
#endif
#define WMMA_FOR(wave) WMMA(wave)

extern "C" __global__ void matrices(Factor* factors, vec<float, 256 / WAVE>* sums) {
    int at = thread_index();
    sums[at] = WMMA_FOR(WAVE)(factors[at], factors[at + 64], sums[at]);
}
#endif
