// Small blocks come from slabs, each of which holds blocks of one size, without headers. The C library's allocator has
// the other blocks, and the slabs themselves. The linker sends calls here.
#include "posix.h"

enum {
    STEP = 16, // between two sizes, and the alignment
    SMALL = 256,
    SLAB = 1 << 14, // its size and its alignment
    // The C library's allocator puts the header of its next block here, so slabs can follow each other.
    SLAB_TAIL = 8,
    // So many freed blocks of each size are kept at hand, since a slab's header is seldom in the processor's cache.
    RECENT = 16,
    // A slab for each size would add to the memory of a guest that seldom allocates. So many blocks come first.
    FIRST_BLOCKS = 1000,
};

struct block {
    struct block *next;
};

struct slab {
    _Alignas(STEP) struct block *free;
    char *fresh;               // where the blocks begin that have never been used
    struct slab *next, **link; // among those with room
    uint32_t used, capacity;
};

// The blocks of class n have n steps. There is no class 0.
static struct {
    _Alignas(STEP) struct block *recent;
    uint32_t recent_count;
    struct slab *with_room;
} classes[SMALL / STEP + 1];

// The class of the slab at each place where one can be, or 0.
static uint8_t class_at[(1ULL << 32) / SLAB];

void *__real_malloc(size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);
size_t __real_malloc_usable_size(void *block);

// A reference to one of these must not bring in the C library's allocator beside the program's own.
WEAK void *__libc_malloc(size_t size);
WEAK int posix_memalign(void **block, size_t alignment, size_t size);

static bool sees_every_block(void);

static void list(struct slab *slab, size_t class) {
    slab->link = &classes[class].with_room;
    slab->next = *slab->link;
    if (slab->next) {
        slab->next->link = &slab->next;
    }
    *slab->link = slab;
}

static void unlist(const struct slab *slab) {
    *slab->link = slab->next;
    if (slab->next) {
        slab->next->link = slab->link;
    }
}

static struct slab *new_slab(size_t class) {
    static int first_blocks;
    if (first_blocks < FIRST_BLOCKS) {
        first_blocks++;
        return NULL;
    }
    void *memory = NULL;
    if (!sees_every_block() || posix_memalign(&memory, SLAB, SLAB - SLAB_TAIL) != 0) {
        return NULL;
    }
    struct slab *slab = memory;
    *slab = (struct slab){.fresh = (char *)(slab + 1), .capacity = (SLAB - SLAB_TAIL - sizeof *slab) / (class * STEP)};
    class_at[(uintptr_t)slab / SLAB] = class;
    list(slab, class);
    return slab;
}

// Asked for 2 GiB or more, zig's allocator aborts or returns a small block.
static bool fits(size_t size) {
    enum { MARGIN = 1 << 20 }; // for what the allocator adds
    return size <= INT32_MAX - MARGIN || !fail(ENOMEM);
}

static void *allocate(size_t size) {
    if (size == 0 || size > SMALL) {
        return fits(size) ? __real_malloc(size) : NULL;
    }
    size_t class = (size + STEP - 1) / STEP;
    struct block *block = classes[class].recent;
    if (block) {
        classes[class].recent = block->next;
        classes[class].recent_count--;
        return block;
    }
    struct slab *slab = classes[class].with_room ? classes[class].with_room : new_slab(class);
    if (!slab) {
        return __real_malloc(size);
    }
    if (++slab->used == slab->capacity) {
        unlist(slab);
    }
    if (!slab->free) {
        slab->fresh += class * STEP;
        return slab->fresh - class * STEP;
    }
    block = slab->free;
    slab->free = block->next;
    return block;
}

static void push(struct block **first, struct block *block) {
    if (block == *first) {
        stop("a block is freed twice");
    }
    block->next = *first;
    *first = block;
}

static void release(void *block) {
    size_t place = (uintptr_t)block / SLAB, class = class_at[place];
    if (class == 0) {
        __real_free(block);
        return;
    }
    if (classes[class].recent_count < RECENT) {
        push(&classes[class].recent, block);
        classes[class].recent_count++;
        return;
    }
    struct slab *slab = (struct slab *)(place * SLAB);
    push(&slab->free, block);
    if (slab->used-- == slab->capacity) {
        list(slab, class);
    }
    // The last slab with room stays, or a loop could make and free one in each round.
    if (slab->used == 0 && (slab->next || classes[class].with_room != slab)) {
        unlist(slab);
        class_at[place] = 0;
        __real_free(slab);
    }
}

// Returns 0 for a block that is in no slab.
static size_t size_in_slab(const void *block) { return (size_t)class_at[(uintptr_t)block / SLAB] * STEP; }

static void *resize(void *block, size_t size) {
    size_t old_size = size_in_slab(block);
    if (!block) {
        return allocate(size);
    }
    if (old_size == 0) {
        return fits(size) ? __real_realloc(block, size) : NULL;
    }
    if (size <= old_size) {
        return block;
    }
    void *larger = allocate(size);
    if (larger) {
        memcpy(larger, block, old_size);
        release(block);
    }
    return larger;
}

static size_t usable_size(void *block) {
    return size_in_slab(block) != 0 ? size_in_slab(block) : __real_malloc_usable_size(block);
}

WEAK void *__wrap_malloc(size_t size) __attribute__((alias("allocate")));
WEAK void __wrap_free(void *block) __attribute__((alias("release")));
WEAK void *__wrap_realloc(void *block, size_t size) __attribute__((alias("resize")));
WEAK size_t __wrap_malloc_usable_size(void *block) __attribute__((alias("usable_size")));

// A program that has an allocator or wrappers of its own gets no slabs.
static bool sees_every_block(void) {
    return __real_malloc == __libc_malloc && __wrap_malloc == allocate && __wrap_free == release &&
           __wrap_realloc == resize;
}
