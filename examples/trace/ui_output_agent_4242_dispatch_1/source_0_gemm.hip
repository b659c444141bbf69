// C = A * transpose(B), for sizes that are multiples of 64. A workgroup computes one tile, and a wave a quarter of it.
// Nothing is prefetched, so each step waits for its loads.
#include "tile.h"

__global__ __launch_bounds__(THREADS) void gemm(const half* a, const half* b, float* c, int n, int depth) {
    __shared__ Tile a_tile, b_tile;
    const int wave = thread_index() / WAVE_SIZE, lane = thread_index() % WAVE_SIZE;
    const int row = wave / 2 * 32, column = wave % 2 * 32;
    float4 sums[2][2] = {};

    for (int step = 0; step < depth; step += TILE) {
        load_tile(a_tile, a + block_y() * TILE * depth + step, depth);
        load_tile(b_tile, b + block_x() * TILE * depth + step, depth);
        sync_threads();

#pragma nounroll
        for (int k = 0; k < TILE; k += FRAGMENT) {
            const half4 top = load_fragment(a_tile, row, k);
            const half4 bottom = load_fragment(a_tile, row + FRAGMENT, k);
            const half4 left = load_fragment(b_tile, column, k);
            const half4 right = load_fragment(b_tile, column + FRAGMENT, k);
            sums[0][0] = multiply_add(left, top, sums[0][0]);
            sums[0][1] = multiply_add(right, top, sums[0][1]);
            sums[1][0] = multiply_add(left, bottom, sums[1][0]);
            sums[1][1] = multiply_add(right, bottom, sums[1][1]);
        }
        sync_threads();
    }

    c += (block_y() * TILE + row + lane % FRAGMENT) * n + block_x() * TILE + column + lane / FRAGMENT * 4;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            *reinterpret_cast<float4*>(c + (i * n + j) * FRAGMENT) = sums[i][j];
}
