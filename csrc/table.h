/* The feature table: a 64-bit key leads to one contiguous row of per-action weights.
 *
 * The actions are cut into at most 32 segments of `span` blocks of 8. A row holds only the
 * segments that were ever updated, so a rare feature stays small under a thousand actions. */
#ifndef L2S_TABLE_H
#define L2S_TABLE_H

#include <stddef.h>
#include <stdint.h>

#include "cache.h"

enum { L2S_LANES = 8, L2S_SEGMENTS = 32 };

typedef struct {
    uint64_t key;    /* 0 in a free slot */
    uint32_t offset; /* the row's first block */
    uint32_t mask;   /* bit s: the row holds segment s; held segments lie in order, with no gaps */
} l2s_slot;

typedef struct {
    l2s_slot *slots; /* [capacity], probed linearly from the key's top bits */
    float *scales;   /* [capacity], the largest |value| of each slot's feature; NULL until one has a value */
    size_t capacity; /* a power of two, at least twice `count` */
    size_t count;    /* slots in use */
    int shift;       /* 64 - log2(capacity) */
    int span;        /* blocks in a segment */
    float *weights;  /* [room][8] */
    float *state;    /* [room][2][8], squared gradients then clock-weighted changes; NULL until trained */
    size_t used;     /* blocks handed out; block 0 never is, and stays zero */
    size_t room;     /* blocks allocated */
    uint32_t spare[L2S_SEGMENTS + 1]; /* by segment count, a chain of outgrown rows; 0 ends it */
} l2s_table;

/* The functions that return int give 0, or -1 when memory runs out; the table stays whole. */
int l2s_table_init(l2s_table *table, int span);
void l2s_table_free(l2s_table *table);

/* Fills an empty `copy`. It has the optimiser's state if `with_state`, and else the averaged
 * weights: weight - lag * change. */
int l2s_table_copy(l2s_table *copy, const l2s_table *table, int with_state, float lag);

/* Adds the optimiser's state if there is none. Non-zero weights start with `square`. */
int l2s_table_add_state(l2s_table *table, float square);
int l2s_table_add_scales(l2s_table *table);

/* Doubles `span`, so that rows can hold twice as many actions. */
int l2s_table_widen(l2s_table *table);

/* Makes room for `more` keys, so that slots do not move while they are added. */
int l2s_table_reserve(l2s_table *table, size_t more);

/* Makes room for `more` blocks, so that the rows are not copied while those are added. */
int l2s_table_reserve_blocks(l2s_table *table, size_t more);

/* The slot of `key`, added if new, its row grown to hold the segments in `mask`. NULL without memory. */
l2s_slot *l2s_table_claim(l2s_table *table, uint64_t key, uint32_t mask);

static inline size_t l2s_is_anothers(const l2s_slot *slot, uint64_t key) {
    return slot->key & (slot->key != key); /* keys are odd, and a free slot's is 0 */
}

/* The slot of `key`, or the free slot where it would go. */
static inline l2s_slot *l2s_table_find(const l2s_table *table, uint64_t key) {
    /* Whether a key is there at all cannot be predicted, so the first two probes take no branch. */
    size_t last = table->capacity - 1, i = key >> table->shift;
    i = (i + l2s_is_anothers(&table->slots[i], key)) & last;
    while (l2s_is_anothers(&table->slots[i], key)) i = (i + 1) & last;
    return &table->slots[i];
}

/* Starts to load the keys' slots. */
static inline void l2s_table_expect(const l2s_table *table, const uint64_t *keys, size_t size) {
    for (size_t i = 0; i < size; i++) l2s_prefetch(&table->slots[keys[i] >> table->shift]);
}

static inline void l2s_expect_row(const l2s_table *table, const l2s_slot *slot) {
    const float *row = &table->weights[(size_t)slot->offset * L2S_LANES];
    l2s_prefetch(row);
    l2s_prefetch(row + (slot->mask > 1 ? 2 * L2S_LANES : 0));
}

/* Starts to load the keys' rows. Their slots should have been expected a while ago. */
static inline void l2s_table_expect_rows(const l2s_table *table, const uint64_t *keys, size_t size) {
    for (size_t i = 0; i < size; i++) l2s_expect_row(table, l2s_table_find(table, keys[i]));
}

/* The first block of `segment` in a row that holds it. */
static inline size_t l2s_block_of(const l2s_table *table, const l2s_slot *slot, int segment) {
    return slot->offset + (size_t)__builtin_popcount(slot->mask & ((1u << segment) - 1)) * table->span;
}

/* Records a feature's |value|, and gives the largest so far. If it is this one, the row shrinks to the new unit.
 * The table must have its state and its scales. */
static inline float l2s_observe_scale(l2s_table *table, const l2s_slot *slot, float magnitude) {
    float *scale = &table->scales[slot - table->slots];
    if (magnitude <= *scale) return *scale;
    size_t end = slot->offset + (size_t)__builtin_popcount(slot->mask) * table->span;
    float ratio = *scale != 0 ? *scale / magnitude : 1;
    for (size_t at = slot->offset; at < end; at++)
        for (int lane = 0; lane < L2S_LANES; lane++) {
            table->weights[at * L2S_LANES + lane] *= ratio;
            table->state[2 * at * L2S_LANES + lane] *= ratio * ratio;
            table->state[(2 * at + 1) * L2S_LANES + lane] *= ratio;
        }
    return *scale = magnitude;
}

#endif
