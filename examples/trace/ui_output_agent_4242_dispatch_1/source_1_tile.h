// A square tile of a matrix in LDS, and the fragments of it that the matrix cores take.
#pragma once
#include "device.h"

constexpr int TILE = 64;
constexpr int FRAGMENT = 16;

struct Tile {
    // Rows are padded so that a column does not fall into one bank.
    alignas(16) half rows[TILE][TILE + 8];
};

__device__ __forceinline__ half8 load_global(const half* from) {
    return *reinterpret_cast<const half8*>(from);
}

// The whole workgroup copies one tile, 32 bytes a thread.
__device__ __forceinline__ void load_tile(Tile& tile, const half* matrix, int stride) {
    const int row = thread_index() / 4, column = thread_index() % 4 * 16;
    const half8 left = load_global(matrix + row * stride + column);
    const half8 right = load_global(matrix + row * stride + column + 8);
    *reinterpret_cast<half8*>(&tile.rows[row][column]) = left;
    *reinterpret_cast<half8*>(&tile.rows[row][column + 8]) = right;
}

__device__ __forceinline__ half4 load_fragment(const Tile& tile, int row, int k) {
    const int lane = thread_index() % WAVE_SIZE;
    return *reinterpret_cast<const half4*>(&tile.rows[row + lane % FRAGMENT][k + lane / FRAGMENT * 4]);
}

__device__ __forceinline__ float4 multiply_add(half4 a, half4 b, float4 sum) {
    return __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, sum, 0, 0, 0);
}
