/* The allocator and qsort under seeded random work. */
#include "check.h"

#include <malloc.h>
#include <stdint.h>
#include <string.h>

static uint32_t seed = 1;

static uint32_t draw(uint32_t below) {
    seed = seed * 1664525 + 1013904223;
    return (seed >> 8) % below;
}

static int all_are(const unsigned char *bytes, size_t size, unsigned char value) {
    return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* Each block is filled to its usable end with a byte of its own, so two that overlap are noticed. */
static void blocks_keep_their_bytes(void) {
    enum { BLOCKS = 20000 };
    static struct {
        unsigned char *bytes, value;
        size_t size;
    } blocks[BLOCKS];
    for (int step = 0; step < 400000; step++) {
        int draining = step / 50000 % 2;
        __typeof__(*blocks) *b = &blocks[draining ? step % BLOCKS : draw(BLOCKS)];
        size_t size = draw(20) == 0 ? draw(3000) : draw(280);
        CHECK(all_are(b->bytes, b->size, b->value));
        int action = draining && draw(50) != 0 ? 0 : draw(5);
        if (action == 1) {
            b->bytes = realloc(b->bytes, ++size);
            CHECK(all_are(b->bytes, size < b->size ? size : b->size, b->value));
        } else {
            free(b->bytes);
            b->bytes = action == 0   ? NULL
                       : action == 2 ? calloc(size, 1)
                       : action == 3 ? malloc(size)
                                     : memalign(64, size);
            CHECK(action != 2 || all_are(b->bytes, size, 0));
        }
        b->size = 0;
        if (action != 0) {
            b->size = malloc_usable_size(b->bytes);
            CHECK(b->bytes && b->size >= size && (uintptr_t)b->bytes % (action == 4 ? 64 : 16) == 0);
            memset(b->bytes, b->value = draw(256), b->size);
        }
    }
    for (int i = 0; i < BLOCKS; i++) {
        CHECK(all_are(blocks[i].bytes, blocks[i].size, blocks[i].value));
        free(blocks[i].bytes);
    }
}

/* What small blocks of one size have given back serves those of another, and large ones. */
static void memory_is_used_again(void) {
    enum { TOTAL = 8 << 20 };
    uintptr_t first_end = 0;
    for (size_t size = 16; size <= 4096; size += size < 256 ? 48 : size) {
        void **list = NULL;
        uintptr_t end = 0;
        for (size_t i = 0; i < TOTAL / size; i++) {
            void **block = malloc(size);
            *block = list;
            list = block;
            end = (uintptr_t)block > end ? (uintptr_t)block : end;
        }
        while (list) {
            void **next = *list;
            free(list);
            list = next;
        }
        first_end = first_end ? first_end : end;
        CHECK(end < first_end + TOTAL / 2);
    }
}

static int by_first_byte(const void *a, const void *b) { return *(unsigned char *)a - *(unsigned char *)b; }

static void sorting_is_stable(void) {
    enum { MOST = 300, LARGEST = 70 };
    static unsigned char items[MOST * LARGEST], expected[MOST * LARGEST];
    for (int round = 0; round < 2000; round++) {
        size_t count = draw(round % 2 ? MOST : 6), size = 1 + draw(LARGEST), keys = 1 + draw(20), placed = 0;
        for (size_t i = 0; i < count * size; i++) {
            items[i] = i % size != 0                     ? draw(256)
                       : round % 3 == 0 && draw(10) != 0 ? i / size * keys / count
                                                         : draw(keys);
        }
        for (size_t key = 0; key < keys; key++) {
            for (size_t i = 0; i < count; i++) {
                if (items[i * size] == key) {
                    memcpy(expected + size * placed++, items + size * i, size);
                }
            }
        }
        qsort(items, count, size, by_first_byte);
        CHECK(memcmp(items, expected, count * size) == 0);
    }
}

int main(void) {
    memory_is_used_again();
    blocks_keep_their_bytes();
    sorting_is_stable();
    puts("ok");
}
