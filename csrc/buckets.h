/* The frozen form of a table of few actions: a key and its weights share one cache line, so a feature costs one miss. */
#ifndef L2S_BUCKETS_H
#define L2S_BUCKETS_H

#include <stddef.h>
#include <stdint.h>

enum { L2S_PLACES = 3, L2S_FROZEN_ACTIONS = 3 };

typedef struct {
    uint64_t keys[L2S_PLACES]; /* 0 in a free place */
    float weights[L2S_PLACES][L2S_FROZEN_ACTIONS];
    uint8_t evidence[L2S_PLACES];
    uint8_t passed; /* `l2s_mark` of each key that found it full, and went on to the next */
} l2s_bucket;

typedef struct {
    l2s_bucket *all; /* [size]; NULL if the table is not frozen */
    size_t size;     /* about half of the places are free */
} l2s_buckets;

static inline size_t l2s_home(l2s_buckets buckets, uint64_t key) {
    return (size_t)((unsigned __int128)key * buckets.size >> 64);
}

static inline unsigned l2s_mark(uint64_t key) {
    return 1u << (key >> 1 & 7);
}

/* The bucket where the search for `key` ends. `place` is then the key's place counted from 1, or 0 if it has none. */
static inline l2s_bucket *l2s_buckets_find(l2s_buckets buckets, uint64_t key, size_t *place) {
    for (size_t i = l2s_home(buckets, key);; i = i + 1 < buckets.size ? i + 1 : 0) {
        l2s_bucket *bucket = &buckets.all[i];
        *place = (bucket->keys[0] == key) | 2 * (bucket->keys[1] == key) | 3 * (bucket->keys[2] == key);
        if (!(bucket->passed & l2s_mark(key) & -(*place == 0))) return bucket;
    }
}

/* As `l2s_buckets_find`, but a new key is added. Some place must stay free. */
static inline l2s_bucket *l2s_buckets_claim(l2s_buckets buckets, uint64_t key, size_t *place) {
    for (size_t i = l2s_home(buckets, key);; i = i + 1 < buckets.size ? i + 1 : 0) {
        l2s_bucket *bucket = &buckets.all[i];
        for (*place = 1; *place <= L2S_PLACES; ++*place)
            if (!bucket->keys[*place - 1] || bucket->keys[*place - 1] == key) {
                bucket->keys[*place - 1] = key;
                return bucket;
            }
        bucket->passed |= l2s_mark(key);
    }
}

#endif
