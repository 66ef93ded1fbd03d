/* The bodies of `l2s_layer_kernels`, which kernels.c compiles for each instruction set. */

typedef double quad __attribute__((vector_size(32), aligned(8), may_alias));
typedef long long quad_bits __attribute__((vector_size(32), aligned(8), may_alias));

INLINE double larger(double one, double other) {
    return one > other ? one : other;
}

/* exp(x) for x <= 0, to 13 digits. It is 0 below -40, and for NaN. */
INLINE void exp_quad(quad *x) {
    const double rounder = 0x1.8p52; /* a sum with it has a whole number in its low bits */
    quad whole = *x * 1.4426950408889634 + rounder, r = *x - (whole - rounder) * 0.6931471805599453;
    quad r2 = r * r, r4 = r2 * r2;
    quad low = 1 + r + r2 * (1. / 2 + r * (1. / 6));
    quad middle = 1. / 24 + r * (1. / 120) + r2 * (1. / 720 + r * (1. / 5040));
    quad high = 1. / 40320 + r * (1. / 362880) + r2 * (1. / 3628800);
    quad_bits scaled = (quad_bits)(low + r4 * (middle + r4 * high)) + (quad_bits)((quad_bits)whole << 52);
    *x = (quad)(scaled & (*x > -40));
}

INLINE void add_to_rows(const float *restrict common, const float *restrict each, size_t rows, size_t size,
                        double *restrict sums) {
    for (size_t row = 0; row < rows; row++, each += size, sums += size) {
        size_t i = 0;
        for (; i + 4 <= size; i += 4)
            for (int lane = 0; lane < 4; lane++) sums[i + lane] = common[i + lane] + each[i + lane];
        for (; i < size; i++) sums[i] = common[i] + each[i];
    }
}

INLINE void extend_state(const l2s_layer *layer, size_t state, const double *restrict scores, const unsigned char *mask,
                         const double *restrict next, double *restrict ways, double *restrict tops) {
    int first = layer->first[state], end = layer->first[state + 1];
    double top = -INFINITY;
    if (layer->runs[state] >= 0 && !mask && end - first >= 4) {
        const double *to_go = next + layer->runs[state];
        quad best = {top, top, top, top};
        for (int i = 0; first + i < end; i += 4) {
            int at = first + i + 4 <= end ? i : end - first - 4; /* the last four may overlap */
            quad way = *(const quad *)(scores + first + at) + *(const quad *)(to_go + at);
            if (ways) *(quad *)(ways + first + at) = way;
            quad_bits higher = way > best;
            best = (quad)(((quad_bits)way & higher) | ((quad_bits)best & ~higher));
        }
        top = larger(larger(best[0], best[2]), larger(best[1], best[3]));
    } else {
        for (int edge = first; edge < end; edge++) {
            double way = !mask || mask[edge] ? scores[edge] + next[layer->targets[edge]] : -INFINITY;
            if (ways) ways[edge] = way;
            top = larger(way, top);
        }
    }
    tops[state] = top;
}

INLINE void extend(const l2s_layer *layer, const double *scores, const unsigned char *mask, const double *next,
                   double *ways, double *tops) {
    /* The common case gets a copy of the loops with their branches folded away. */
    if (!ways && !mask)
        for (size_t state = 0; state < layer->states; state++) extend_state(layer, state, scores, NULL, next, NULL, tops);
    else
        for (size_t state = 0; state < layer->states; state++) extend_state(layer, state, scores, mask, next, ways, tops);
}

INLINE void soften(const l2s_layer *layer, double *restrict ways, double *restrict tops) {
    int edge, size = layer->first[layer->states];
    for (size_t state = 0; state < layer->states; state++)
        for (edge = layer->first[state]; edge < layer->first[state + 1]; edge++) ways[edge] -= tops[state];
    for (edge = 0; edge + 4 <= size; edge += 4) exp_quad((quad *)(ways + edge));
    quad rest = {0};
    for (int i = edge; i < size; i++) rest[i - edge] = ways[i];
    exp_quad(&rest);
    for (int i = edge; i < size; i++) ways[i] = rest[i - edge];
    for (size_t state = 0; state < layer->states; state++) {
        int first = layer->first[state], end = layer->first[state + 1];
        quad sums = {0};
        for (edge = first; edge + 4 <= end; edge += 4) sums += *(quad *)(ways + edge);
        double total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        for (; edge < end; edge++) total += ways[edge];
        if (total == 0 || total == 1) continue;
        tops[state] += log(total);
        total = 1 / total;
        for (edge = first; edge < end; edge++) ways[edge] *= total;
    }
}

INLINE void spread(const l2s_layer *layer, const double *restrict reached, double *restrict shares,
                   double *restrict next) {
    for (size_t state = 0; state < layer->states; state++) {
        int edge = layer->first[state], end = layer->first[state + 1];
        if (layer->runs[state] >= 0)
            for (double *to = next + layer->runs[state]; edge + 4 <= end; edge += 4, to += 4)
                *(quad *)to += *(quad *)(shares + edge) *= reached[state];
        for (; edge < end; edge++) next[layer->targets[edge]] += shares[edge] *= reached[state];
    }
}

#define LAYER_VARIANT(name, target)                                                                              \
    target static void add_to_rows_##name(const float *c, const float *e, size_t rows, size_t size, double *s) { \
        add_to_rows(c, e, rows, size, s);                                                                        \
    }                                                                                                            \
    target static void extend_##name(const l2s_layer *l, const double *scores, const unsigned char *mask,        \
                                     const double *next, double *ways, double *tops) {                           \
        extend(l, scores, mask, next, ways, tops);                                                               \
    }                                                                                                            \
    target static void soften_##name(const l2s_layer *l, double *ways, double *tops) {                           \
        soften(l, ways, tops);                                                                                   \
    }                                                                                                            \
    target static void spread_##name(const l2s_layer *l, const double *reached, double *shares, double *next) {  \
        spread(l, reached, shares, next);                                                                        \
    }                                                                                                            \
    static const l2s_layer_kernels layers_##name = {add_to_rows_##name, extend_##name, soften_##name, spread_##name};
