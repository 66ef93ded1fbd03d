# Cython's view of csrc/. The headers there say what everything means.
from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef extern from "hash.h" nogil:
    uint64_t fold "l2s_fold"(uint64_t hash, uint64_t value)
    uint64_t to_key "l2s_key"(uint64_t hash)
    double uniform "l2s_uniform"(uint64_t seed, uint64_t index)


cdef extern from "table.h" nogil:
    enum:
        LANES "L2S_LANES"
        SEGMENTS "L2S_SEGMENTS"
        FROZEN_ACTIONS "L2S_FROZEN_ACTIONS"

    ctypedef struct l2s_slot:
        uint64_t key
        uint32_t offset
        uint32_t mask

    ctypedef struct l2s_scale:
        float largest
        float typical
        float count

    ctypedef struct l2s_buckets:
        size_t size

    ctypedef struct l2s_table:
        l2s_buckets buckets
        l2s_slot* slots
        l2s_scale* scales
        size_t capacity
        size_t count
        int span
        bint ranks
        float* weights
        float* state
        uint8_t* evidence
        size_t used

    int l2s_table_init(l2s_table* table, int span)
    void l2s_table_free(l2s_table* table)
    int l2s_table_copy(l2s_table* copy, const l2s_table* table, bint with_state, float lag)
    void l2s_table_settle(l2s_table* table, float lag)
    int l2s_table_add_state(l2s_table* table)
    int l2s_table_add_evidence(l2s_table* table)
    int l2s_table_add_scales(l2s_table* table)
    int l2s_table_widen(l2s_table* table)
    int l2s_table_reserve(l2s_table* table, size_t more)
    int l2s_table_reserve_blocks(l2s_table* table, size_t more)
    l2s_slot* l2s_table_claim(l2s_table* table, uint64_t key, uint32_t mask)
    void l2s_table_expect(const l2s_table* table, const uint64_t* keys, size_t size)
    int l2s_table_freeze(l2s_table* table)
    int l2s_table_thaw(l2s_table* table)
    int l2s_table_add_buckets(l2s_table* table, size_t count)
    float* l2s_table_claim_frozen(l2s_table* table, uint64_t key, uint8_t evidence)
    bint l2s_table_has(const l2s_table* table, uint64_t key)
    l2s_slot* l2s_table_find(const l2s_table* table, uint64_t key)
    size_t l2s_block_of(const l2s_table* table, const l2s_slot* slot, int segment)
    float l2s_squares_of(const l2s_table* table, const l2s_slot* slot)
    void l2s_raise_scale(l2s_table* table, const l2s_slot* slot, float magnitude)
    size_t l2s_end_of(const l2s_table* table, const l2s_slot* slot)
    float l2s_step_unit(const l2s_scale* scale)


cdef extern from "outliers.h" nogil:
    enum:
        SETTLED "L2S_SETTLED"

    bint is_outlying "l2s_is_outlying"(float magnitude, float typical, float count)
    void track "l2s_track"(float magnitude, float* typical, float* count)


cdef extern from "cache.h" nogil:
    void* l2s_allocate(size_t bytes)
    void* l2s_map_zeros(size_t bytes)
    void l2s_unmap(void* memory, size_t bytes)
    void prefetch "l2s_prefetch"(const void* address)


cdef extern from "layers.h" nogil:
    ctypedef struct l2s_layer:
        size_t states
        const int* first
        const int* targets
        const int* runs

    ctypedef struct l2s_layer_kernels:
        void add_to_rows(const float* common, const float* each, size_t rows, size_t size, double* sums) noexcept nogil
        void extend(const l2s_layer* layer, const double* scores, const unsigned char* mask, const double* next,
                    double* ways, double* tops) noexcept nogil
        void soften(const l2s_layer* layer, double* ways, double* tops) noexcept nogil
        void spread(const l2s_layer* layer, const double* reached, double* shares, double* next) noexcept nogil


cdef extern from "kernels.h" nogil:
    ctypedef struct l2s_features:
        const uint64_t* keys
        const float* values
        size_t size

    enum:
        RUN_KEYS "L2S_RUN_KEYS"

    ctypedef struct l2s_run:
        float* sums
        size_t size

    ctypedef struct l2s_move:
        uint64_t key
        const float* gradient
        const l2s_scale* scale
        uint32_t mask
        float rate

    ctypedef struct l2s_matrix:
        const long long* starts
        const int* columns
        const float* singles
        const double* doubles
        size_t height
        size_t width

    ctypedef struct l2s_kernels:
        const char* name
        const l2s_layer_kernels* layers
        void add_rows(const l2s_table* table, l2s_features features, float lag, const float* start, float* scores,
                      size_t lanes) noexcept nogil
        void sum_runs(const l2s_table* table, const uint64_t* keys, const l2s_run* runs, size_t size, float lag,
                      size_t lanes) noexcept nogil
        void add_sums(float** sums, size_t size, float* scores, size_t lanes) noexcept nogil
        int step(l2s_table* table, l2s_features features, const float* gradient, uint32_t mask,
                 float rate, float damping, float clock, float fresh) noexcept nogil
        int add_columns(const l2s_matrix* matrix, size_t row, const int* places, const float* weights,
                        float* scores, size_t lanes) noexcept nogil
        int step_each(l2s_table* table, const l2s_move* moves, size_t size, float damping, float clock,
                      float fresh) noexcept nogil

    const l2s_kernels* l2s_variant(int index)


cdef extern from "losses.h" nogil:
    ctypedef int (*l2s_loss)(const float*, const float*, size_t, float, float*) noexcept nogil
    int l2s_duel(const float* scores, const float* costs, size_t size, float margin, float* gradient)
    int l2s_regression(const float* scores, const float* costs, size_t size, float margin, float* gradient)
    double log_partition "l2s_log_partition"(const float* scores, size_t size)
    size_t argmax "l2s_argmax"(const float* scores, size_t size)
