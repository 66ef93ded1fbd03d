/* One step of a lattice, as the sums and maxima over paths see it. */
#ifndef L2S_LAYERS_H
#define L2S_LAYERS_H

#include <stddef.h>

typedef struct {
    size_t states;
    const int *first;   /* [states + 1]: each state's first edge */
    const int *targets; /* by edge: a state of the next step, or -1 for the end. Arrays of those have a place -1. */
    const int *runs;    /* [states]: the first target, if the others count up from it; else -1 */
} l2s_layer;

/* Like those of kernels.h, every variant gives the same bits. */
typedef struct {
    /* sums[i][j] = common[j] + each[i][j], for `rows` rows of `size`. */
    void (*add_to_rows)(const float *common, const float *each, size_t rows, size_t size, double *sums);

    /* ways[edge] = scores[edge] + next[its target], or -inf where `mask` is 0; tops[state] = the best of its ways.
     * `mask` and `ways` may be NULL. */
    void (*extend)(const l2s_layer *layer, const double *scores, const unsigned char *mask, const double *next,
                   double *ways, double *tops);

    /* After `extend`: tops[state] = log(sum of exp(ways)), and each way becomes its share of that sum. */
    void (*soften)(const l2s_layer *layer, double *ways, double *tops);

    /* shares[edge] *= reached[its source], and next[its target] += that. */
    void (*spread)(const l2s_layer *layer, const double *reached, double *shares, double *next);
} l2s_layer_kernels;

#endif
