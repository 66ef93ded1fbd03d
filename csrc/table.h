/* The feature table: a 64-bit key leads to one contiguous row of per-action weights.
 *
 * The actions are cut into at most 32 segments of `span` blocks of 8. A row holds only the
 * segments that were ever updated, so a rare feature stays small under a thousand actions.
 *
 * A table that only predicts, among very few actions, may be frozen: its rows are then in `buckets`, and it has none in
 * `slots`. It must thaw before it changes, which `l2s_table_add_state` sees to. */
#ifndef L2S_TABLE_H
#define L2S_TABLE_H

#include <stddef.h>
#include <stdint.h>

#include "buckets.h"
#include "cache.h"
#include "outliers.h"

enum { L2S_LANES = 8, L2S_SEGMENTS = 32 };

typedef struct {
    uint64_t key;    /* 0 in a free slot */
    uint32_t offset; /* the row's first block */
    uint32_t mask;   /* bit s: the row holds segment s; held segments lie in order, with no gaps */
} l2s_slot;

/* The size of a numeric feature's values. All zeros until it has had one. */
typedef struct {
    float largest; /* magnitude, outliers apart; the row is in units of it */
    float typical; /* a running geometric mean of the magnitudes */
    float count;   /* of the values that `typical` remembers */
} l2s_scale;

typedef struct {
    l2s_slot *slots; /* [capacity], probed linearly from the key's top bits */
    l2s_scale *scales; /* [capacity], by slot; NULL until some feature has a value */
    size_t capacity; /* a power of two, at least twice `count` */
    size_t count;    /* of keys */
    int shift;       /* 64 - log2(capacity) */
    int span;        /* blocks in a segment */
    int ranks;       /* its rows score candidates, and not actions */
    float *weights;  /* [room][8] */
    float *state;    /* [room][2][8], squared gradients then clock-weighted changes; NULL until trained */
    uint8_t *evidence; /* [capacity], in place of `state`: the exponent of each row's summed squares, or NULL */
    size_t used;     /* blocks handed out; block 0 never is, and stays zero */
    size_t room;     /* blocks allocated */
    uint32_t spare[L2S_SEGMENTS + 1]; /* by segment count, a chain of outgrown rows; 0 ends it */
    l2s_buckets buckets;
} l2s_table;

/* The functions that return int give 0, or -1 when memory runs out; the table stays whole. */
int l2s_table_init(l2s_table *table, int span);
void l2s_table_free(l2s_table *table);

/* Fills an empty `copy`. It has the optimiser's state if `with_state`, and else the averaged
 * weights, weight - lag * change, and the rows' evidence. */
int l2s_table_copy(l2s_table *copy, const l2s_table *table, int with_state, float lag);

/* Makes the averaged weights the current ones, and forgets the changes that led to them. */
void l2s_table_settle(l2s_table *table, float lag);

/* Adds the optimiser's state if there is none. Weights that are there already start with their row's evidence. */
int l2s_table_add_state(l2s_table *table);
int l2s_table_add_evidence(l2s_table *table);
int l2s_table_add_scales(l2s_table *table);

/* Doubles `span`, so that rows can hold twice as many actions. */
int l2s_table_widen(l2s_table *table);

/* Makes room for `more` keys, so that slots do not move while they are added. The table must have no `evidence`. */
int l2s_table_reserve(l2s_table *table, size_t more);

/* Makes room for `more` blocks, so that the rows are not copied while those are added. */
int l2s_table_reserve_blocks(l2s_table *table, size_t more);

/* The slot of `key`, added if new, its row grown to hold the segments in `mask`. NULL without memory. */
l2s_slot *l2s_table_claim(l2s_table *table, uint64_t key, uint32_t mask);

/* Freezes a table if it has evidence, no scales and few enough actions. */
int l2s_table_freeze(l2s_table *table);
int l2s_table_thaw(l2s_table *table);
int l2s_table_copy_frozen(l2s_table *copy, const l2s_table *table); /* the copy is not frozen */

/* Makes an empty table a frozen one for `count` keys. Each is then claimed, which gives the place of its weights. */
int l2s_table_add_buckets(l2s_table *table, size_t count);
float *l2s_table_claim_frozen(l2s_table *table, uint64_t key, uint8_t evidence);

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

static inline int l2s_table_has(const l2s_table *table, uint64_t key) {
    size_t place;
    if (!table->buckets.all) return l2s_table_find(table, key)->key != 0;
    l2s_buckets_find(table->buckets, key, &place);
    return place != 0;
}

/* Starts to load the keys' slots, or their buckets. */
static inline void l2s_table_expect(const l2s_table *table, const uint64_t *keys, size_t size) {
    const l2s_slot *slots = table->slots;
    l2s_buckets buckets = table->buckets;
    int shift = table->shift;
    if (buckets.all)
        for (size_t i = 0; i < size; i++) l2s_prefetch(&buckets.all[l2s_home(buckets, keys[i])]);
    else
        for (size_t i = 0; i < size; i++) {
            l2s_prefetch(&slots[keys[i] >> shift]);
            l2s_prefetch(&slots[keys[i] >> shift] + 2); /* a probe may run on into the next line */
        }
}

static inline void l2s_expect_row(const l2s_table *table, const l2s_slot *slot) {
    const float *row = &table->weights[(size_t)slot->offset * L2S_LANES];
    l2s_prefetch(row);
    l2s_prefetch(row + (slot->mask > 1 ? 2 * L2S_LANES : 0));
}

/* The first block of `segment` in a row that holds it. */
static inline size_t l2s_block_of(const l2s_table *table, const l2s_slot *slot, int segment) {
    return slot->offset + (size_t)__builtin_popcount(slot->mask & ((1u << segment) - 1)) * table->span;
}

/* One past a row's last block. */
static inline size_t l2s_end_of(const l2s_table *table, const l2s_slot *slot) {
    return slot->offset + (size_t)__builtin_popcount(slot->mask) * table->span;
}

/* The sum of a row's squared gradients. The table must have its state. */
static inline float l2s_squares_of(const l2s_table *table, const l2s_slot *slot) {
    float sum = 0;
    for (size_t at = slot->offset; at < l2s_end_of(table, slot); at++)
        for (int lane = 0; lane < L2S_LANES; lane++) sum += table->state[2 * at * L2S_LANES + lane];
    return sum;
}

/* If `magnitude` is a feature's largest yet, shrinks its row to that unit. The table must have its state and scales. */
static inline void l2s_raise_scale(l2s_table *table, const l2s_slot *slot, float magnitude) {
    l2s_scale *scale = &table->scales[slot - table->slots];
    if (magnitude <= scale->largest) return;
    float ratio = scale->largest != 0 ? scale->largest / magnitude : 1;
    for (size_t at = slot->offset; at < l2s_end_of(table, slot); at++)
        for (int lane = 0; lane < L2S_LANES; lane++) {
            table->weights[at * L2S_LANES + lane] *= ratio;
            table->state[2 * at * L2S_LANES + lane] *= ratio * ratio;
            table->state[(2 * at + 1) * L2S_LANES + lane] *= ratio;
        }
    scale->largest = magnitude;
}

/* The value that counts as 1 in a step. An early outlier may have set `largest`, but is soon forgotten here. */
static inline float l2s_step_unit(const l2s_scale *scale) {
    return scale->largest < L2S_OUTLYING * scale->typical ? scale->largest : L2S_OUTLYING * scale->typical;
}

/* Records a feature's |value|. The table must have its state and scales. */
static inline void l2s_observe_scale(l2s_table *table, const l2s_slot *slot, float magnitude) {
    l2s_scale *scale = &table->scales[slot - table->slots];
    if (!l2s_is_outlying(magnitude, scale->typical, scale->count)) l2s_raise_scale(table, slot, magnitude);
    l2s_track(magnitude, &scale->typical, &scale->count);
}

#endif
