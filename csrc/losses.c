#include "losses.h"

#include <math.h>

/* A dearer option less probable than this is out of the running. */
#define NEGLIGIBLE 0.05f
#define LOG_NEGLIGIBLE -2.9957323f

int l2s_duel(const float *scores, const float *costs, size_t size, float margin, float *gradient) {
    size_t favourite = l2s_argmax(scores, size);
    float top = scores[favourite], cost = costs[favourite], horizon = top - margin + LOG_NEGLIGIBLE;
    int contested = cost > 0;
    for (size_t i = 0; i < size; i++) contested |= (costs[i] > cost) & (scores[i] > horizon);
    if (!contested) return 0;

    /* `gradient` first holds each option's odds against the favourite. */
    float others = 0, handicap = expf(-margin), favourite_slope = 0;
    for (size_t i = 0; i < size; i++)
        others += gradient[i] = i != favourite && scores[i] > horizon - 4 ? expf(scores[i] - top) : 0;
    int moved = 0;
    for (size_t i = 0; i < size; i++) {
        float odds = gradient[i], share = 0;
        if (costs[i] < cost) share = 1 / (1 + handicap * odds);
        else if (costs[i] > cost && odds > NEGLIGIBLE * (others + handicap)) share = odds / (others + handicap);
        favourite_slope -= gradient[i] = (costs[i] - cost) * share;
        moved |= share != 0;
    }
    gradient[favourite] = favourite_slope;
    return moved;
}

int l2s_regression(const float *scores, const float *costs, size_t size, float margin, float *gradient) {
    (void)margin;
    for (size_t i = 0; i < size; i++) {
        /* One wild score, from a value far outside its feature's range, must not freeze AdaGrad for good. */
        float bound = 8 * (1 + costs[i]);
        gradient[i] = fmaxf(-bound, fminf(bound, scores[i] + costs[i]));
    }
    return 1;
}
