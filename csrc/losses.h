/* Cost-sensitive losses, as gradients with respect to the scores of one decision's options. */
#ifndef L2S_LOSSES_H
#define L2S_LOSSES_H

#include <stddef.h>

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

/* The first of the highest scores. */
static inline size_t l2s_argmax(const float *scores, size_t size) {
    size_t best = 0;
    float top = scores[0];
    for (size_t i = 1; i < size; i++) {
        best = scores[i] > top ? i : best;
        top = scores[i] > top ? scores[i] : top;
    }
    return best;
}

#endif
