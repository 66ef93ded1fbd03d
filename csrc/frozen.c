/* Between a table's two forms. */
#include <string.h>

#include "table.h"

int l2s_table_add_buckets(l2s_table *table, size_t count) {
    size_t size = 2 * count / L2S_PLACES + 2;
    if (!(table->buckets.all = l2s_map_zeros(size * sizeof(l2s_bucket)))) return -1;
    table->buckets.size = size, table->count = count;
    return 0;
}

float *l2s_table_claim_frozen(l2s_table *table, uint64_t key, uint8_t evidence) {
    size_t place;
    l2s_bucket *bucket = l2s_buckets_claim(table->buckets, key, &place);
    bucket->evidence[place - 1] = evidence;
    return bucket->weights[place - 1];
}

static int is_narrow(const l2s_table *table) {
    for (const l2s_slot *slot = table->slots; slot < table->slots + table->capacity; slot++) {
        if (slot->mask > 1) return 0;
        for (int lane = L2S_FROZEN_ACTIONS; lane < L2S_LANES; lane++)
            if (table->weights[(size_t)slot->offset * L2S_LANES + lane] != 0) return 0;
    }
    return 1;
}

static int replace(l2s_table *table, l2s_table *other, int failed) {
    other->ranks = table->ranks;
    l2s_table_free(failed ? other : table);
    if (!failed) *table = *other;
    return -failed;
}

int l2s_table_freeze(l2s_table *table) {
    if (!table->evidence || table->scales || table->span > 1 || !is_narrow(table)) return 0;
    l2s_table frozen;
    int failed = l2s_table_init(&frozen, 1) || l2s_table_add_buckets(&frozen, table->count);
    for (size_t i = 0; i < table->capacity && !failed; i++)
        if (table->slots[i].key)
            memcpy(l2s_table_claim_frozen(&frozen, table->slots[i].key, table->evidence[i]),
                   &table->weights[(size_t)table->slots[i].offset * L2S_LANES], L2S_FROZEN_ACTIONS * sizeof(float));
    return replace(table, &frozen, failed);
}

int l2s_table_copy_frozen(l2s_table *copy, const l2s_table *table) {
    if (l2s_table_init(copy, 1) || l2s_table_reserve(copy, table->count)) return -1;
    if (l2s_table_reserve_blocks(copy, table->count) || l2s_table_add_evidence(copy)) return -1;
    for (const l2s_bucket *bucket = table->buckets.all; bucket < table->buckets.all + table->buckets.size; bucket++)
        for (int place = 0; place < L2S_PLACES && bucket->keys[place]; place++) {
            const l2s_slot *slot = l2s_table_claim(copy, bucket->keys[place], 1); /* there is room, so it succeeds */
            memcpy(&copy->weights[(size_t)slot->offset * L2S_LANES], bucket->weights[place], sizeof bucket->weights[0]);
            copy->evidence[slot - copy->slots] = bucket->evidence[place];
        }
    return 0;
}

int l2s_table_thaw(l2s_table *table) {
    l2s_table thawed;
    return table->buckets.all ? replace(table, &thawed, l2s_table_copy_frozen(&thawed, table) != 0) : 0;
}
