/* Cost-sensitive losses, as gradients with respect to the scores of one decision's options. */
#ifndef L2S_LOSSES_H
#define L2S_LOSSES_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* `scores`, `costs` and `gradient` each have `size` entries, and the least cost is 0.
 * Gives 0, and may leave `gradient` unwritten, if there is nothing worth a step. */
typedef int (*l2s_loss)(const float *scores, const float *costs, size_t size, float margin, float *gradient);

/* Every option duels the favourite, the one with the highest score. The cheaper of the two gains
 * what the dearer loses: their difference in cost, times the probability that the dearer wins when
 * the cheaper is handicapped by `margin`. A dearer favourite faces that one rival, and a dearer
 * rival faces the whole field, so that a thousand poor options do not add up to a huge step.
 *
 * An option that is cheaper than the favourite on average gains on average, so learning can rest
 * only where the favourite has the least expected cost. Options that are out of the running are
 * left alone whatever they cost, which keeps steps rare and rows sparse. */
int l2s_duel(const float *scores, const float *costs, size_t size, float margin, float *gradient);

/* One against all: each score is a least-squares estimate of minus the option's cost. */
int l2s_regression(const float *scores, const float *costs, size_t size, float margin, float *gradient);

typedef float l2s_floats __attribute__((vector_size(16), aligned(4), may_alias));
typedef int l2s_ints __attribute__((vector_size(16)));

/* The first of the highest scores. */
static inline size_t l2s_argmax(const float *scores, size_t size) {
    size_t best = 0, i = 1;
    float top = scores[0];
    if (size >= 8) { /* four searches side by side, so that each waits for a quarter of the comparisons */
        l2s_floats tops = {top, top, top, top};
        l2s_ints bests = {0}, places = {0, 1, 2, 3};
        for (i = 0; i + 4 <= size; i += 4, places += 4) {
            l2s_floats four = *(const l2s_floats *)(scores + i);
            l2s_ints higher = four > tops;
            tops = (l2s_floats)(((l2s_ints)four & higher) | ((l2s_ints)tops & ~higher));
            bests = (places & higher) | (bests & ~higher);
        }
        for (int lane = 0; lane < 4; lane++) top = tops[lane] > top ? tops[lane] : top;
        bests |= (tops < top) & INT32_MAX;
        int first = bests[0];
        for (int lane = 1; lane < 4; lane++) first = bests[lane] < first ? bests[lane] : first;
        best = first;
    }
    for (; i < size; i++) {
        best = scores[i] > top ? i : best;
        top = scores[i] > top ? scores[i] : top;
    }
    return best;
}

/* What to subtract from scores to make them log-probabilities. It is never below the highest. */
static inline double l2s_log_partition(const float *scores, size_t size) {
    const float top = scores[l2s_argmax(scores, size)];
    const float rounder = 0x1.8p23f; /* a sum with it has a whole number in its low bits */
    l2s_floats sums = {0}; /* of the others, which 32 bits would lose beside a 1 */
    l2s_ints tops = {0};
    for (size_t i = 0; i < size; i += 4) {
        l2s_floats x = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
        if (i + 4 <= size) x = *(const l2s_floats *)(scores + i);
        else x = (l2s_floats){scores[i], i + 1 < size ? scores[i + 1] : x[1], i + 2 < size ? scores[i + 2] : x[2], x[3]};
        x -= top;
        l2s_floats whole = x * 1.44269504f + rounder, r = x - (whole - rounder) * 0.693147181f, r2 = r * r;
        l2s_floats e = 1 + r + r2 * (0.5f + r * (1.f / 6) + r2 * (1.f / 24 + r * (1.f / 120) + r2 * (1.f / 720)));
        sums += (l2s_floats)(((l2s_ints)e + ((l2s_ints)whole << 23)) & (x > -16) & (x < 0));
        tops -= x == 0;
    }
    return top + log((tops[0] + tops[1] + tops[2] + tops[3]) + (double)((sums[0] + sums[1]) + (sums[2] + sums[3])));
}

#endif
