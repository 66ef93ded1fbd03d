/* Telling an outlier from the other values of a stream. */
#ifndef L2S_OUTLIERS_H
#define L2S_OUTLIERS_H

#include <stdint.h>
#include <string.h>

enum {
    L2S_OUTLYING = 16, /* times the typical magnitude: 8 standard deviations of a normal variable */
    L2S_SETTLED = 8,   /* values, before which none is an outlier */
    L2S_RECALLED = 32, /* values, over which the typical magnitude is measured */
};

static inline int l2s_is_outlying(float magnitude, float typical, float count) {
    return count >= L2S_SETTLED && magnitude > L2S_OUTLYING * typical;
}

/* Takes a positive magnitude into a running geometric mean. A float's bits stand in for its logarithm: that is
 * within 6%, and the same on every machine. */
static inline void l2s_track(float magnitude, float *typical, float *count) {
    int32_t bits, mean;
    memcpy(&bits, &magnitude, sizeof bits);
    memcpy(&mean, typical, sizeof mean);
    *count += *count < L2S_RECALLED;
    mean += (int32_t)((double)(bits - mean) / *count);
    memcpy(typical, &mean, sizeof mean);
}

#endif
