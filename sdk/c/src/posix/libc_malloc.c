// atexit and the locales allocate under these names. Without this file they would bring in the C library's allocator
// beside a program's own. If that allocator is linked, its definitions replace these.
#include "posix.h"

#include <stdlib.h>

WEAK void *__libc_malloc(size_t size) { return malloc(size); }
WEAK void *__libc_calloc(size_t count, size_t size) { return calloc(count, size); }
WEAK void __libc_free(void *block) { free(block); }
