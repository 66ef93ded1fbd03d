#include "table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK (L2S_LANES * sizeof(float))

static void *cleared(size_t bytes) {
    void *memory = l2s_allocate(bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

static void *copied(const void *source, size_t bytes, size_t room) {
    void *memory = l2s_allocate(room);
    return memory ? memcpy(memory, source, bytes) : NULL;
}

int l2s_table_init(l2s_table *table, int span) {
    *table = (l2s_table){.capacity = 64, .shift = 58, .span = span, .used = 1, .room = 64};
    table->slots = cleared(table->capacity * sizeof(l2s_slot));
    table->weights = cleared(table->room * BLOCK);
    return table->slots && table->weights ? 0 : -1;
}

void l2s_table_free(l2s_table *table) {
    free(table->slots);
    free(table->scales);
    free(table->weights);
    free(table->state);
    free(table->evidence);
    l2s_unmap(table->buckets.all, table->buckets.size * sizeof(l2s_bucket));
    *table = (l2s_table){0};
}

static int count_weights(const l2s_table *table, const l2s_slot *slot) {
    int count = 0;
    for (size_t i = (size_t)slot->offset * L2S_LANES; i < l2s_end_of(table, slot) * L2S_LANES; i++)
        count += table->weights[i] != 0;
    return count;
}

static void subtract_lag(float *weights, const l2s_table *table, float lag) {
    for (size_t block = 0; block < table->used; block++)
        for (int lane = 0; lane < L2S_LANES; lane++)
            weights[block * L2S_LANES + lane] -= lag * table->state[(2 * block + 1) * L2S_LANES + lane];
}

int l2s_table_copy(l2s_table *copy, const l2s_table *table, int with_state, float lag) {
    if (table->buckets.all) return l2s_table_copy_frozen(copy, table);
    size_t slots = table->capacity * sizeof(l2s_slot), scales = table->capacity * sizeof(l2s_scale);
    size_t weights = table->used * BLOCK;
    *copy = *table;
    copy->room = table->used;
    copy->scales = NULL, copy->state = NULL, copy->evidence = NULL;
    copy->slots = copied(table->slots, slots, slots);
    copy->weights = copied(table->weights, weights, weights);
    if (!copy->slots || !copy->weights) return -1;
    if (table->scales && !(copy->scales = copied(table->scales, scales, scales))) return -1;
    if (table->evidence && !(copy->evidence = copied(table->evidence, table->capacity, table->capacity))) return -1;
    if (!table->state) return 0;
    if (with_state) return (copy->state = copied(table->state, 2 * weights, 2 * weights)) ? 0 : -1;
    memset(copy->spare, 0, sizeof copy->spare); /* averaging overwrites the chains' links */
    subtract_lag(copy->weights, table, lag);
    if (l2s_table_add_evidence(copy)) return -1;
    for (size_t i = 0; i < table->capacity; i++) {
        int exponent;
        if (!table->slots[i].key) continue;
        frexpf(l2s_squares_of(table, &table->slots[i]), &exponent);
        copy->evidence[i] = (uint8_t)(exponent < -127 ? 1 : exponent > 127 ? 255 : exponent + 128);
    }
    return 0;
}

void l2s_table_settle(l2s_table *table, float lag) {
    if (!table->state) return;
    memset(table->spare, 0, sizeof table->spare);
    subtract_lag(table->weights, table, lag);
    for (size_t block = 0; block < table->used; block++) memset(&table->state[(2 * block + 1) * L2S_LANES], 0, BLOCK);
}

int l2s_table_add_state(l2s_table *table) {
    if (table->state) return 0;
    if (l2s_table_thaw(table) || !(table->state = l2s_allocate(2 * table->room * BLOCK))) return -1;
    memset(table->state, 0, 2 * table->used * BLOCK);
    for (const l2s_slot *slot = table->slots; slot < table->slots + table->capacity; slot++) {
        /* Each step moves two weights or more, so none has had much over half of its row's squares. Failing
         * evidence, a row that has weights for many actions was updated often. */
        float square = table->evidence ? ldexpf(0.375f, table->evidence[slot - table->slots] - 128)
                                       : (float)count_weights(table, slot) * count_weights(table, slot);
        for (size_t i = (size_t)slot->offset * L2S_LANES; i < l2s_end_of(table, slot) * L2S_LANES; i++)
            if (table->weights[i] != 0) table->state[i + i / L2S_LANES * L2S_LANES] = square;
    }
    free(table->evidence);
    table->evidence = NULL;
    return 0;
}

int l2s_table_add_evidence(l2s_table *table) {
    if (!table->evidence) table->evidence = cleared(table->capacity);
    return table->evidence ? 0 : -1;
}

int l2s_table_add_scales(l2s_table *table) {
    if (!table->scales) table->scales = cleared(table->capacity * sizeof(l2s_scale));
    return table->scales ? 0 : -1;
}

int l2s_table_reserve(l2s_table *table, size_t more) {
    if (2 * (table->count + more) <= table->capacity) return 0;
    l2s_table grown = *table;
    while (2 * (table->count + more) > grown.capacity) grown.capacity *= 2, grown.shift--;
    grown.slots = cleared(grown.capacity * sizeof(l2s_slot));
    grown.scales = NULL;
    if (!grown.slots || (table->scales && l2s_table_add_scales(&grown))) {
        free(grown.slots);
        return -1;
    }
    for (size_t i = 0; i < table->capacity; i++) {
        if (!table->slots[i].key) continue;
        l2s_slot *slot = l2s_table_find(&grown, table->slots[i].key);
        *slot = table->slots[i];
        if (table->scales) grown.scales[slot - grown.slots] = table->scales[i];
    }
    free(table->slots);
    free(table->scales);
    *table = grown;
    return 0;
}

static int enlarge(float **arena, size_t bytes, size_t room) {
    float *larger = copied(*arena, bytes, room);
    if (!larger) return -1;
    free(*arena);
    *arena = larger;
    return 0;
}

int l2s_table_reserve_blocks(l2s_table *table, size_t more) {
    if (table->used + more <= table->room) return 0;
    size_t room = 2 * (table->used + more), bytes = table->used * BLOCK;
    if (room > UINT32_MAX || enlarge(&table->weights, bytes, room * BLOCK)) return -1;
    if (table->state && enlarge(&table->state, 2 * bytes, 2 * room * BLOCK)) return -1;
    table->room = room;
    return 0;
}

/* The first block of a row of zeros, or 0 without memory. */
static uint32_t new_row(l2s_table *table, int segments) {
    size_t blocks = (size_t)segments * table->span, offset = table->spare[segments];
    if (offset) {
        memcpy(&table->spare[segments], &table->weights[offset * L2S_LANES], sizeof(uint32_t));
    } else {
        if (l2s_table_reserve_blocks(table, blocks)) return 0;
        offset = table->used;
        table->used += blocks;
    }
    memset(&table->weights[offset * L2S_LANES], 0, blocks * BLOCK);
    if (table->state) memset(&table->state[2 * offset * L2S_LANES], 0, 2 * blocks * BLOCK);
    return (uint32_t)offset;
}

l2s_slot *l2s_table_claim(l2s_table *table, uint64_t key, uint32_t mask) {
    l2s_slot *slot = l2s_table_find(table, key);
    if (slot->key && !(mask & ~slot->mask)) return slot;
    l2s_slot grown = {key, new_row(table, __builtin_popcount(mask | slot->mask)), mask | slot->mask};
    if (!grown.offset) return NULL;
    for (uint32_t rest = slot->mask; rest; rest &= rest - 1) {
        size_t from = l2s_block_of(table, slot, __builtin_ctz(rest)) * L2S_LANES;
        size_t to = l2s_block_of(table, &grown, __builtin_ctz(rest)) * L2S_LANES;
        memcpy(&table->weights[to], &table->weights[from], table->span * BLOCK);
        if (table->state) memcpy(&table->state[2 * to], &table->state[2 * from], 2 * table->span * BLOCK);
    }
    if (slot->key) {
        uint32_t *chain = &table->spare[__builtin_popcount(slot->mask)];
        memcpy(&table->weights[(size_t)slot->offset * L2S_LANES], chain, sizeof *chain);
        *chain = slot->offset;
    } else {
        table->count++;
    }
    *slot = grown;
    return slot;
}

static int copy_rows(l2s_table *wide, const l2s_table *table) {
    if (l2s_table_reserve(wide, table->count)) return -1;
    if ((table->state && l2s_table_add_state(wide)) || (table->scales && l2s_table_add_scales(wide))) return -1;
    for (const l2s_slot *slot = table->slots; slot < table->slots + table->capacity; slot++)
        for (uint32_t rest = slot->mask; rest; rest &= rest - 1) {
            int segment = __builtin_ctz(rest);
            l2s_slot *grown = l2s_table_claim(wide, slot->key, 1u << segment / 2);
            if (!grown) return -1;
            size_t from = l2s_block_of(table, slot, segment) * L2S_LANES;
            size_t to = (l2s_block_of(wide, grown, segment / 2) + segment % 2 * table->span) * L2S_LANES;
            memcpy(&wide->weights[to], &table->weights[from], table->span * BLOCK);
            if (table->state) memcpy(&wide->state[2 * to], &table->state[2 * from], 2 * table->span * BLOCK);
            if (table->scales) wide->scales[grown - wide->slots] = table->scales[slot - table->slots];
        }
    return 0;
}

int l2s_table_widen(l2s_table *table) {
    l2s_table wide;
    if (l2s_table_thaw(table) || (table->evidence && l2s_table_add_state(table))) return -1;
    int failed = l2s_table_init(&wide, 2 * table->span) || copy_rows(&wide, table);
    l2s_table_free(failed ? &wide : table);
    if (!failed) *table = wide;
    return -failed;
}
