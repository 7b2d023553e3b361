//go:build linux

// The constructors run before Go starts its first thread.

#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>

// Threads get 2 MiB under ulimit -s unlimited, the habit on clusters, and less with
// musl. A guest then needs a stack of its own, and its calls cost more.
__attribute__((constructor)) static void raise_default_stack(void) {
    const size_t wanted = 8 << 20;
    pthread_attr_t attr;
    size_t size = 0;
    if (pthread_attr_init(&attr) != 0) {
        return;
    }
    if (pthread_attr_getstacksize(&attr, &size) == 0 && size < wanted) {
        pthread_attr_setstacksize(&attr, wanted);
        pthread_setattr_default_np(&attr);
    }
    pthread_attr_destroy(&attr);
}

#ifdef __GLIBC__
// glibc reserves 64 MiB of addresses for each thread's own heap, up to eight for a
// core. Under ulimit -v those leave nothing for guests, or for Go to start a thread.
__attribute__((constructor)) static void share_one_heap(void) {
    const rlim_t ample = (rlim_t)256 << 30;
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur < ample) {
        mallopt(M_ARENA_MAX, 1);
    }
}
#endif

void wrun_fix_trim_threshold(void) {
#ifdef __GLIBC__
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
    mallopt(M_MMAP_THRESHOLD, 32 << 20); // as far as it would have risen, which it now cannot
#endif
}
