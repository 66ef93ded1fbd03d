/* The 64-bit hashes behind every feature key. They are part of the model file's format. */
#ifndef L2S_HASH_H
#define L2S_HASH_H

#include <stdint.h>

/* Folds one more value into a running hash. The order of the values matters. */
static inline uint64_t l2s_fold(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
    return hash ^ (hash >> 32);
}

/* Turns a running hash into a key: well mixed in every bit, and never 0, which marks a free slot. */
static inline uint64_t l2s_key(uint64_t hash) {
    hash = (hash ^ (hash >> 29)) * 0xbf58476d1ce4e5b9u;
    return (hash ^ (hash >> 32)) | 1;
}

/* A number in [0, 1) that depends on `seed` and `index` alone. */
static inline double l2s_uniform(uint64_t seed, uint64_t index) {
    return (double)(l2s_key(l2s_fold(l2s_key(l2s_fold(1, seed)), index)) >> 11) * 0x1p-53;
}

#endif
