#include "kernels.h"

#include <math.h>

#define INLINE static inline __attribute__((always_inline))

typedef float block __attribute__((vector_size(L2S_LANES * sizeof(float)), aligned(4), may_alias));

/* Features are taken in batches, one pass per level of indirection, so that their cache misses overlap. */
enum { BATCH = 128 };

/* Up to this many blocks a row, it is faster to add zeros than to skip them. */
enum { NARROW = 8 };

INLINE void add_term(block *sum, const l2s_table *table, l2s_features batch, size_t i, size_t at, float lag) {
    block weight = ((const block *)table->weights)[at];
    if (lag != 0) weight -= lag * ((const block *)table->state)[2 * at + 1];
    if (batch.values) weight *= batch.values[i];
    *sum += weight;
}

INLINE void add_batch(const l2s_table *table, l2s_features batch, float lag, block *scores, int blocks) {
    l2s_slot rows[BATCH];
    l2s_table_expect(table, batch.keys, batch.size);
    for (size_t i = 0; i < batch.size; i++) {
        rows[i] = *l2s_table_find(table, batch.keys[i]);
        l2s_expect_row(table, &rows[i]);
    }
    if (blocks <= NARROW) {
        /* No branch depends on the data: a row without the segment adds block 0, which is all zeros. */
        for (int b = 0; b < blocks; b++) {
            block sum = scores[b];
            for (size_t i = 0; i < batch.size; i++) {
                uint32_t held = rows[i].mask >> b & 1;
                add_term(&sum, table, batch, i, rows[i].offset & -held, lag);
                rows[i].offset += held;
            }
            scores[b] = sum;
        }
        return;
    }
    for (size_t i = 0; i < batch.size; i++) {
        size_t at = rows[i].offset;
        for (uint32_t rest = rows[i].mask; rest; rest &= rest - 1)
            for (int b = 0; b < table->span; b++)
                add_term(&scores[__builtin_ctz(rest) * table->span + b], table, batch, i, at++, lag);
    }
}

INLINE void add_rows(const l2s_table *table, l2s_features features, float lag, float *scores, size_t lanes) {
    for (size_t start = 0; start < features.size; start += BATCH) {
        size_t size = features.size - start < BATCH ? features.size - start : BATCH;
        l2s_features batch = {features.keys + start, features.values ? features.values + start : NULL, size};
        /* The common case gets a copy of the loops with their branches folded away. */
        if (lag == 0 && !batch.values)
            add_batch(table, (l2s_features){batch.keys, NULL, size}, 0, (block *)scores, lanes / L2S_LANES);
        else
            add_batch(table, batch, lag, (block *)scores, lanes / L2S_LANES);
    }
}

/* Records a feature's |value|. If it is the largest yet, the row shrinks to the new unit. */
INLINE float observe_scale(l2s_table *table, const l2s_slot *slot, float magnitude) {
    float *scale = &table->scales[slot - table->slots];
    if (magnitude <= *scale) return *scale;
    if (*scale != 0) {
        block *weights = (block *)table->weights, *state = (block *)table->state;
        size_t end = slot->offset + (size_t)__builtin_popcount(slot->mask) * table->span;
        float ratio = *scale / magnitude;
        for (size_t at = slot->offset; at < end; at++) {
            weights[at] *= ratio;
            state[2 * at] *= ratio * ratio;
            state[2 * at + 1] *= ratio;
        }
    }
    return *scale = magnitude;
}

INLINE int step(l2s_table *table, l2s_features features, const float *gradient, uint32_t mask,
                float rate, float damping, float clock) {
    if (l2s_table_reserve(table, features.size)) return -1;
    if (features.values && l2s_table_add_scales(table)) return -1;
    l2s_table_expect(table, features.keys, features.size);
    float norm = 0;
    for (size_t i = 0; i < features.size; i++) {
        l2s_slot *slot = l2s_table_find(table, features.keys[i]);
        if ((mask & ~slot->mask) && !(slot = l2s_table_claim(table, features.keys[i], mask))) return -1;
        for (uint32_t rest = mask; rest; rest &= rest - 1)
            l2s_prefetch(&table->state[2 * l2s_block_of(table, slot, __builtin_ctz(rest)) * L2S_LANES]);
        float value = 1;
        if (features.values) value = features.values[i] / observe_scale(table, slot, fabsf(features.values[i]));
        norm += value * value;
    }
    /* The more features share a step, the less each should move. */
    rate /= sqrtf(norm > 1 ? norm : 1);
    block *weights = (block *)table->weights, *state = (block *)table->state;
    for (size_t i = 0; i < features.size; i++) {
        const l2s_slot *slot = l2s_table_find(table, features.keys[i]);
        float scale = features.values ? table->scales[slot - table->slots] : 1;
        float value = features.values ? features.values[i] / scale : 1, pace = rate / scale;
        for (uint32_t rest = mask; rest; rest &= rest - 1) {
            const block *slopes = (const block *)gradient + __builtin_ctz(rest) * table->span;
            size_t at = l2s_block_of(table, slot, __builtin_ctz(rest));
            for (int b = 0; b < table->span; b++, at++) {
                block slope = slopes[b] * value, root = (state[2 * at] += slope * slope) + damping;
                for (int lane = 0; lane < L2S_LANES; lane++) root[lane] = sqrtf(root[lane]);
                block change = -pace * slope / root;
                weights[at] += change;
                state[2 * at + 1] += clock * change;
            }
        }
    }
    return 0;
}

#define VARIANT(name, target)                                                                          \
    target static void add_rows_##name(const l2s_table *t, l2s_features f, float lag, float *scores,   \
                                       size_t lanes) {                                                 \
        add_rows(t, f, lag, scores, lanes);                                                            \
    }                                                                                                  \
    target static int step_##name(l2s_table *t, l2s_features f, const float *gradient, uint32_t mask,  \
                                  float rate, float damping, float clock) {                            \
        return step(t, f, gradient, mask, rate, damping, clock);                                       \
    }                                                                                                  \
    static const l2s_kernels name = {#name, add_rows_##name, step_##name};

VARIANT(baseline, )
#ifdef __x86_64__
VARIANT(avx2, __attribute__((target("avx2,popcnt"))))
#endif

const l2s_kernels *l2s_variant(int index) {
#ifdef __x86_64__
    if (index == 1 && __builtin_cpu_supports("avx2")) return &avx2;
#endif
    return index == 0 ? &baseline : NULL;
}
