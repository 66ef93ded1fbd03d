/* Sums of rows, for kernels.c. Each action's terms are added in the order of the features. */

typedef float block __attribute__((vector_size(L2S_LANES * sizeof(float)), aligned(4), may_alias));
typedef float half __attribute__((vector_size(16), aligned(4), may_alias));
typedef int half_bits __attribute__((vector_size(16)));

/* Features are taken in batches, one pass per level of indirection, so that their cache misses overlap. */
enum { BATCH = 128 };

/* Up to this many blocks a row, it is faster to add zeros than to skip them. */
enum { NARROW = 8 };

/* So few features, such as those of a history, are in the cache already. */
enum { FEW = 4 };

/* Copies the features' slots to `rows`, and starts to load what they lead to. A frozen table needs only the loading. */
INLINE void locate(const l2s_table *table, const uint64_t *keys, size_t size, l2s_slot *rows) {
    if (size > FEW) l2s_table_expect(table, keys, size);
    if (table->buckets.all) return;
    const l2s_table local = {.slots = table->slots, .capacity = table->capacity, .shift = table->shift,
                             .weights = table->weights}; /* which stores to `rows` cannot change */
    for (size_t i = 0; i < size; i++) {
        rows[i] = *l2s_table_find(&local, keys[i]);
        l2s_expect_row(&local, &rows[i]);
    }
}

INLINE void add_term(block *sum, const l2s_table *table, l2s_features batch, size_t i, size_t at, float lag) {
    block weight = ((const block *)table->weights)[at];
    if (lag != 0) weight -= lag * ((const block *)table->state)[2 * at + 1];
    if (batch.values) weight *= batch.values[i];
    *sum += weight;
}

INLINE void add_frozen(l2s_buckets buckets, l2s_features batch, float *scores) {
    static const half_bits kept[1 + L2S_PLACES] = {{0}, {-1, -1, -1}, {-1, -1, -1}, {-1, -1, -1}};
    half sum = *(half *)scores;
    for (size_t i = 0, place; i < batch.size; i++) {
        const float *weights = l2s_buckets_find(buckets, batch.keys[i], &place)->weights[0];
        /* The four floats lie within the bucket even for place 0, and all that are not the key's are masked. */
        half four = *(const half *)(weights + L2S_FROZEN_ACTIONS * place - L2S_FROZEN_ACTIONS);
        half weight = (half)((half_bits)four & kept[place]);
        if (batch.values) weight *= batch.values[i];
        sum += weight;
    }
    *(half *)scores = sum;
}

/* `blocks` is a constant, so the sums stay in registers. No branch depends on the data: a row without a segment adds
 * block 0, which is all zeros. */
INLINE void add_narrow(const l2s_table *table, l2s_features batch, const l2s_slot *rows, float lag, const block *start,
                       block *scores, int blocks) {
    block sums[NARROW];
    for (int b = 0; b < blocks; b++) sums[b] = start ? start[b] : (block){0};
    for (size_t i = 0; i < batch.size; i++) {
        size_t at = rows[i].offset, mask = rows[i].mask;
        for (int b = 0; b < blocks; b++) {
            add_term(&sums[b], table, batch, i, at & -(mask >> b & 1), lag);
            at += mask >> b & 1;
        }
    }
    for (int b = 0; b < blocks; b++) scores[b] = sums[b];
}

INLINE void add_located(const l2s_table *table, l2s_features batch, const l2s_slot *rows, float lag, const block *start,
                        block *scores, int blocks) {
#define NARROW_CASE(n) case n: add_narrow(table, batch, rows, lag, start, scores, n); return
    switch (table->buckets.all ? 0 : blocks) {
        NARROW_CASE(1); NARROW_CASE(2); NARROW_CASE(3); NARROW_CASE(4);
        NARROW_CASE(5); NARROW_CASE(6); NARROW_CASE(7); NARROW_CASE(NARROW);
    }
    for (int b = 0; b < blocks; b++) scores[b] = start ? start[b] : (block){0};
    if (table->buckets.all) {
        add_frozen(table->buckets, batch, (float *)scores);
        return;
    }
    for (size_t i = 0; i < batch.size; i++) {
        size_t at = rows[i].offset;
        for (uint32_t rest = rows[i].mask; rest; rest &= rest - 1)
            for (int b = 0; b < table->span; b++)
                add_term(&scores[__builtin_ctz(rest) * table->span + b], table, batch, i, at++, lag);
    }
}

/* The common case gets a copy of the loops with their branches folded away. */
INLINE void add_batch(const l2s_table *table, l2s_features batch, const l2s_slot *rows, float lag, const float *start,
                      float *scores, size_t lanes) {
    int blocks = lanes / L2S_LANES;
    if (lag == 0 && !batch.values)
        add_located(table, (l2s_features){batch.keys, NULL, batch.size}, rows, 0, (const block *)start, (block *)scores,
                    blocks);
    else
        add_located(table, batch, rows, lag, (const block *)start, (block *)scores, blocks);
}

INLINE void add_rows(const l2s_table *table, l2s_features features, float lag, const float *start, float *scores,
                     size_t lanes) {
    l2s_slot rows[BATCH];
    size_t done = 0;
    do {
        size_t size = features.size - done < BATCH ? features.size - done : BATCH;
        l2s_features batch = {features.keys + done, features.values ? features.values + done : NULL, size};
        locate(table, batch.keys, size, rows);
        add_batch(table, batch, rows, lag, done ? scores : start, scores, lanes);
        done += size;
    } while (done < features.size);
}

INLINE void sum_runs(const l2s_table *table, const uint64_t *keys, const l2s_run *runs, size_t size, float lag,
                     size_t lanes) {
    l2s_slot rows[L2S_RUN_KEYS];
    size_t n_keys = 0;
    for (size_t r = 0; r < size; r++) n_keys += runs[r].size;
    locate(table, keys, n_keys, rows);
    for (size_t r = 0, at = 0; r < size; at += runs[r++].size)
        add_batch(table, (l2s_features){keys + at, NULL, runs[r].size}, rows + at, lag, NULL, runs[r].sums, lanes);
}

INLINE void add_sums(float *const *sums, size_t size, float *scores, size_t lanes) {
    for (size_t b = 0; b < lanes / L2S_LANES; b++) {
        block sum = ((block *)scores)[b];
        for (size_t i = 0; i < size; i++) sum += ((const block *)sums[i])[b];
        ((block *)scores)[b] = sum;
    }
}
