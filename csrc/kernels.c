#include "kernels.h"

#include <math.h>

#define INLINE static inline __attribute__((always_inline))

#include "layer_kernels.h"

#include "score_kernels.h"

INLINE float relative(float value, float unit) {
    return value > unit ? 1 : value < -unit ? -1 : value / unit;
}

/* A sharp threshold on a number needs weights far larger than AdaGrad's steps ever add up to. So among numeric
 * features a weight's step grows with the weight, up to this size. A ranker has no thresholds. */
enum { GROWTH = 2, LARGEST_GROWING = 1000 };

INLINE float capped(float weight) {
    return fabsf(weight) < LARGEST_GROWING ? fabsf(weight) : LARGEST_GROWING;
}

/* The slot of `key`, with a row that holds the segments in `mask` and has started to load. NULL without memory. */
INLINE l2s_slot *prepare_row(l2s_table *table, uint64_t key, uint32_t mask) {
    l2s_slot *slot = l2s_table_find(table, key);
    if ((mask & ~slot->mask) && !(slot = l2s_table_claim(table, key, mask))) return NULL;
    for (uint32_t rest = mask; rest; rest &= rest - 1)
        l2s_prefetch(&table->state[2 * l2s_block_of(table, slot, __builtin_ctz(rest)) * L2S_LANES]);
    return slot;
}

/* One row's step against `value` times `gradient`. A feature that is not `numeric` has a `scale` of 1. */
INLINE void step_row(l2s_table *table, const l2s_slot *slot, const float *gradient, uint32_t mask, float value,
                     int numeric, float scale, float rate, float damping, float clock, float fresh) {
    block *weights = (block *)table->weights, *state = (block *)table->state;
    float pace = rate / scale;
    for (uint32_t rest = mask; rest; rest &= rest - 1) {
        const block *slopes = (const block *)gradient + __builtin_ctz(rest) * table->span;
        size_t at = l2s_block_of(table, slot, __builtin_ctz(rest));
        for (int b = 0; b < table->span; b++, at++) {
            block slope = slopes[b] * value, root = (state[2 * at] += slope * slope) + damping;
            for (int lane = 0; lane < L2S_LANES; lane++) root[lane] = sqrtf(root[lane]);
            block change = -pace * slope / root;
            if (numeric && !table->ranks)
                for (int lane = 0; lane < L2S_LANES; lane++)
                    change[lane] *= 1 + GROWTH * capped(weights[at][lane] * scale);
            weights[at] += change;
            if (fresh != 0) change *= state[2 * at] / (state[2 * at] + fresh);
            state[2 * at + 1] += clock * change;
        }
    }
}

INLINE int step(l2s_table *table, l2s_features features, const float *gradient, uint32_t mask,
                float rate, float damping, float clock, float fresh) {
    if (l2s_table_reserve(table, features.size)) return -1;
    if (features.values && l2s_table_add_scales(table)) return -1;
    l2s_table_expect(table, features.keys, features.size);
    float norm = 0;
    for (size_t i = 0; i < features.size; i++) {
        l2s_slot *slot = prepare_row(table, features.keys[i], mask);
        if (!slot) return -1;
        float value = 1;
        if (features.values) {
            l2s_observe_scale(table, slot, fabsf(features.values[i]));
            value = relative(features.values[i], l2s_step_unit(&table->scales[slot - table->slots]));
        }
        norm += value * value;
    }
    /* The more features share a step, the less each should move. */
    rate /= sqrtf(norm > 1 ? norm : 1);
    for (size_t i = 0; i < features.size; i++) {
        const l2s_slot *slot = l2s_table_find(table, features.keys[i]);
        float scale = features.values ? l2s_step_unit(&table->scales[slot - table->slots]) : 1;
        float value = features.values ? relative(features.values[i], scale) : 1;
        step_row(table, slot, gradient, mask, value, features.values != NULL, scale, rate, damping, clock, fresh);
    }
    return 0;
}

INLINE int step_each(l2s_table *table, const l2s_move *moves, size_t size, float damping, float clock, float fresh) {
    if (l2s_table_reserve(table, size)) return -1;
    for (const l2s_move *move = moves; move < moves + size; move++) {
        if (move->scale && l2s_table_add_scales(table)) return -1;
        const l2s_slot *slot = prepare_row(table, move->key, move->mask);
        if (!slot) return -1;
        l2s_expect_row(table, slot);
    }
    for (const l2s_move *move = moves; move < moves + size; move++) {
        const l2s_slot *slot = l2s_table_find(table, move->key);
        if (move->scale) {
            l2s_raise_scale(table, slot, move->scale->largest);
            table->scales[slot - table->slots] = *move->scale;
            float unit = l2s_step_unit(move->scale);
            step_row(table, slot, move->gradient, move->mask, 1, 1, unit, move->rate, damping, clock, fresh);
        } else {
            step_row(table, slot, move->gradient, move->mask, 1, 0, 1, move->rate, damping, clock, fresh);
        }
    }
    return 0;
}

/* So many entries ahead a row of weights starts to load, and twice as many ahead its place. */
enum { AHEAD = 32 };

/* Adds `blocks` blocks of each entry's weights. Their sums stay in registers. */
INLINE int add_blocks(l2s_matrix matrix, size_t row, const int *places, const block *weights, size_t stride,
                      block *scores, int blocks) {
    size_t start = matrix.starts[row], end = matrix.starts[row + 1];
    int looking = matrix.columns && end + 2 * AHEAD <= (size_t)matrix.starts[matrix.height];
    block sums[4];
    for (int b = 0; b < blocks; b++) sums[b] = scores[b];
    for (size_t entry = start; entry < end; entry++) {
        size_t column = matrix.columns ? (size_t)matrix.columns[entry] : entry - start;
        if (column >= matrix.width) return -1;
        float value = matrix.singles ? matrix.singles[entry] : (float)matrix.doubles[entry];
        for (int b = 0; b < blocks; b++) sums[b] += weights[places[column] * stride + b] * value;
        if (looking && (column = matrix.columns[entry + AHEAD]) < matrix.width) {
            l2s_prefetch(&weights[places[column] * stride]);
            l2s_prefetch(&weights[places[column] * stride + blocks - 1]);
            l2s_prefetch(places + matrix.columns[entry + 2 * AHEAD]);
        }
    }
    for (int b = 0; b < blocks; b++) scores[b] = sums[b];
    return 0;
}

INLINE int add_columns(const l2s_matrix *matrix, size_t row, const int *places, const float *weights,
                       float *scores, size_t lanes) {
    size_t stride = lanes / L2S_LANES;
    int status = 0;
    for (size_t b = 0; b < stride; b += 4) {
#define BLOCKS(n) add_blocks(*matrix, row, places, (const block *)weights + b, stride, (block *)scores + b, n)
        status |= stride - b == 1 ? BLOCKS(1) : stride - b == 2 ? BLOCKS(2) : stride - b == 3 ? BLOCKS(3) : BLOCKS(4);
    }
    return status;
}

#define VARIANT(name, target)                                                                          \
    target static void add_rows_##name(const l2s_table *t, l2s_features f, float lag,                  \
                                       const float *start, float *scores, size_t lanes) {              \
        add_rows(t, f, lag, start, scores, lanes);                                                     \
    }                                                                                                  \
    target static void sum_runs_##name(const l2s_table *t, const uint64_t *keys, const l2s_run *runs,  \
                                       size_t size, float lag, size_t lanes) {                         \
        sum_runs(t, keys, runs, size, lag, lanes);                                                     \
    }                                                                                                  \
    target static void add_sums_##name(float *const *sums, size_t size, float *scores, size_t lanes) { \
        add_sums(sums, size, scores, lanes);                                                           \
    }                                                                                                  \
    target static int step_##name(l2s_table *t, l2s_features f, const float *gradient, uint32_t mask,  \
                                  float rate, float damping, float clock, float fresh) {               \
        return step(t, f, gradient, mask, rate, damping, clock, fresh);                                \
    }                                                                                                  \
    target static int add_columns_##name(const l2s_matrix *m, size_t row, const int *places,           \
                                         const float *weights, float *scores, size_t lanes) {          \
        return add_columns(m, row, places, weights, scores, lanes);                                    \
    }                                                                                                  \
    target static int step_each_##name(l2s_table *t, const l2s_move *moves, size_t size,               \
                                       float damping, float clock, float fresh) {                      \
        return step_each(t, moves, size, damping, clock, fresh);                                       \
    }                                                                                                  \
    LAYER_VARIANT(name, target)                                                                        \
    static const l2s_kernels name = {                                                                  \
        #name, &layers_##name, add_rows_##name, sum_runs_##name, add_sums_##name,                      \
        step_##name, add_columns_##name, step_each_##name};

VARIANT(baseline, )
#ifdef __x86_64__
VARIANT(avx2, __attribute__((target("avx2,popcnt"))))
VARIANT(avx512, __attribute__((target("avx512f,avx512vl,avx512dq,avx512bw,bmi,bmi2,popcnt"))))
#endif

const l2s_kernels *l2s_variant(int index) {
#ifdef __x86_64__
    if (index == 1 && __builtin_cpu_supports("avx2")) return &avx2;
    if (index == 2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("bmi2"))
        return &avx512;
#endif
    return index == 0 ? &baseline : NULL;
}
