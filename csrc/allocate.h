#ifndef L2S_ALLOCATE_H
#define L2S_ALLOCATE_H

#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

/* Cache-line-aligned memory, not cleared, for `free`. NULL if there is none. */
static inline void *l2s_allocate(size_t bytes) {
    void *memory;
    if (posix_memalign(&memory, bytes < HUGE_PAGE ? 64 : HUGE_PAGE, bytes)) return NULL;
#ifdef MADV_HUGEPAGE
    /* Rows are read at random: on small pages most reads would miss the TLB as well as the cache. */
    if (bytes >= HUGE_PAGE) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

#endif
