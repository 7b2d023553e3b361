// glibc's qsort is a merge sort, so it keeps equal items in order, and programs come to depend on that.
#include "posix.h"

#include <stdlib.h>

struct sort {
    size_t size;
    int (*plain)(const void *, const void *);
    int (*with_context)(const void *, const void *, void *);
    void *context;
    char *spare;   // room for half of the items
    bool indirect; // the items are pointers to the real ones
};

static inline void move(char *to, const char *from, size_t size) {
    switch (size) { // a copy of unknown size is a call into the engine
    case 4:
        memcpy(to, from, 4);
        break;
    case 8:
        memcpy(to, from, 8);
        break;
    case 16:
        memcpy(to, from, 16);
        break;
    default:
        memcpy(to, from, size);
    }
}

static inline bool in_order(const struct sort *s, const char *a, const char *b) {
    if (s->indirect) {
        a = *(char *const *)a;
        b = *(char *const *)b;
    }
    return (s->plain ? s->plain(a, b) : s->with_context(a, b, s->context)) <= 0;
}

static void merge_sort(const struct sort *s, char *items, size_t count) {
    size_t size = s->size, half = count / 2;
    char *right = items + half * size, *end = items + count * size;
    if (half > 1) {
        merge_sort(s, items, half);
    }
    if (count - half > 1) {
        merge_sort(s, right, count - half);
    }
    if (count > 2 && in_order(s, right - size, right)) { // as is usual in a list that was sorted before
        return;
    }
    // The start of the left half may be in place already, and so is what is left of the right half at the end.
    for (; in_order(s, items, right); items += size) {
        if (items + size == right) {
            return;
        }
    }
    char *left = s->spare;
    move(left, items, right - items);
    for (bool from_left = false; items < right;) {
        char **from = from_left ? &left : &right;
        move(items, *from, size);
        *from += size;
        items += size;
        from_left = items == right || right == end || in_order(s, left, right);
    }
}

// Sorts pointers to the items, and then moves each item once. The room is for those pointers, half as many, and an
// item.
static void sort_indirectly(struct sort s, char *items, size_t count, char **room) {
    size_t size = s.size;
    for (size_t i = 0; i < count; i++) {
        room[i] = items + i * size;
    }
    s.size = sizeof *room;
    s.spare = (char *)(room + count);
    merge_sort(&s, (char *)room, count);
    for (size_t i = 0; i < count; i++) {
        char *first = items + i * size, *to = first;
        if (room[i] == first) {
            continue;
        }
        memcpy(s.spare, first, size);
        for (size_t at = i; to; at = ((uintptr_t)to - (uintptr_t)items) / size) {
            char *from = room[at] == first ? NULL : room[at];
            room[at] = memcpy(to, from ? from : s.spare, size);
            to = from;
        }
    }
}

static void sort(struct sort s, void *items, size_t count) {
    if (count < 2 || s.size == 0) {
        return;
    }
    enum { LARGE_ITEM = 32 };
    _Alignas(16) char few[1024];
    s.indirect = s.size > LARGE_ITEM;
    size_t room = s.indirect ? (count + count / 2) * sizeof(char *) + s.size : count / 2 * s.size;
    s.spare = room <= sizeof few ? few : malloc(room);
    if (!s.spare) {
        stop("qsort is out of memory");
    }
    if (s.indirect) {
        sort_indirectly(s, items, count, (char **)s.spare);
    } else {
        merge_sort(&s, items, count);
    }
    if (s.spare != few) {
        free(s.spare);
    }
}

WEAK void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    sort((struct sort){size, .plain = compare}, items, count);
}

WEAK void qsort_r(void *items, size_t count, size_t size, int (*compare)(const void *, const void *, void *),
                  void *context) {
    sort((struct sort){size, .with_context = compare, .context = context}, items, count);
}
