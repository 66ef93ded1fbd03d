/* Memory that suits the processor's caches. */
#ifndef L2S_CACHE_H
#define L2S_CACHE_H

#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

/* Rows are read at random: on small pages most reads would miss the TLB as well as the cache. */
static inline void *l2s_on_huge_pages(void *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
    if (bytes >= HUGE_PAGE) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

/* Cache-line-aligned memory, not cleared, for `free`. NULL if there is none. */
static inline void *l2s_allocate(size_t bytes) {
    void *memory;
    if (posix_memalign(&memory, bytes < HUGE_PAGE ? 64 : HUGE_PAGE, bytes)) return NULL;
    return l2s_on_huge_pages(memory, bytes);
}

/* Zeros that cost nothing until they are touched, for `l2s_unmap`. NULL if there is no memory. */
static inline void *l2s_map_zeros(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : l2s_on_huge_pages(memory, bytes);
}

static inline void l2s_unmap(void *memory, size_t bytes) {
    if (memory) munmap(memory, bytes);
}

static inline __attribute__((always_inline)) void l2s_prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile(""); /* or GCC drops a loop that only prefetches, as having no effect */
}

#endif
