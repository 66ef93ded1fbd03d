/* The loops that training and prediction spend their time in.
 *
 * Each is written once and compiled for several instruction sets. Every variant does the same
 * IEEE operations in the same order, so all of them give the same bits. */
#ifndef L2S_KERNELS_H
#define L2S_KERNELS_H

#include "layers.h"
#include "table.h"

typedef struct {
    const uint64_t *keys; /* [size] */
    const float *values;  /* [size], none of them 0; NULL if all are 1 */
    size_t size;
} l2s_features;

enum { L2S_RUN_KEYS = 1024 };

/* Some features whose values are all 1, and where the sum of their rows goes. */
typedef struct {
    float *sums;
    size_t size;
} l2s_run;

/* One feature's part in a summed step. */
typedef struct {
    uint64_t key;
    const float *gradient;  /* by action, already times the feature's relative values; read only within `mask` */
    const l2s_scale *scale; /* a numeric feature's scale from now on, whose `largest` is no less than before; or NULL */
    uint32_t mask;          /* the segments to step; not 0 */
    float rate;
} l2s_move;

/* A matrix in CSR form, or a dense one. */
typedef struct {
    const long long *starts; /* [height + 1], each row's first entry */
    const int *columns;      /* by entry; NULL if the matrix is dense */
    const float *singles;    /* the values by entry, in whichever of these two is not NULL */
    const double *doubles;
    size_t height, width;
} l2s_matrix;

typedef struct {
    const char *name;
    const l2s_layer_kernels *layers;

    /* scores[a] = start[a] + sum over features of value * (weight[a] - lag * change[a]).
     * A `lag` of 0 reads the current weights, and 1 / clock their average. `start` may be `scores`, or NULL for zeros.
     * `scores` has `lanes` entries, which cover every segment that the table holds. */
    void (*add_rows)(const l2s_table *table, l2s_features features, float lag, const float *start, float *scores,
                     size_t lanes);

    /* The same from zeros for each of `size` runs in turn, whose cache misses all overlap.
     * `keys` are those of one run after another, L2S_RUN_KEYS at most. */
    void (*sum_runs)(const l2s_table *table, const uint64_t *keys, const l2s_run *runs, size_t size, float lag,
                     size_t lanes);

    /* scores[a] += sums[0][a] + sums[1][a] + ..., from left to right. */
    void (*add_sums)(float *const *sums, size_t size, float *scores, size_t lanes);

    /* One AdaGrad step against `gradient`, which is zero outside the segments in `mask`.
     * Each value counts relative to its feature's scale, so units do not matter, and an outlier counts as 1.
     * While a weight's summed squares are well under `fresh`, its steps count in the average at once.
     * The table must have its state. Gives -1 when memory runs out. */
    int (*step)(l2s_table *table, l2s_features features, const float *gradient, uint32_t mask,
                float rate, float damping, float clock, float fresh);

    /* scores[a] += sum over the entries of one row of value * weights[places[column]][a], for `lanes` actions.
     * It has the next rows' weights loading meanwhile. Gives -1 if a column is out of range. */
    int (*add_columns)(const l2s_matrix *matrix, size_t row, const int *places, const float *weights,
                       float *scores, size_t lanes);

    /* As `step`, for features that each have a gradient and a rate of their own. */
    int (*step_each)(l2s_table *table, const l2s_move *moves, size_t size, float damping, float clock, float fresh);
} l2s_kernels;

/* The variants that this processor can run, the fastest last; NULL past the end. */
const l2s_kernels *l2s_variant(int index);

#endif
