//go:build cgo && (linux || darwin) && (amd64 || arm64)

// Memories. A guest may grow its memory on a fiber, so this cannot be Go.

#include <sys/mman.h>

#include "bridge.h"

// The memory that wasmtime asks for next, while this thread instantiates.
static _Thread_local wrun_memory *next_memory;
static _Thread_local wrun_instance *instantiating;

static uint8_t *get_memory(void *env, size_t *size, size_t *capacity) {
    const wrun_memory *m = env;
    *size = m->size;
    *capacity = m->limit;
    return m->base;
}

// probe does what vmem.Probe does.
static bool probe(size_t length) {
    void *got = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
    return got != MAP_FAILED && munmap(got, length) == 0;
}

// commit does what vmem.Region.Grow does.
static bool commit(const wrun_memory *m, size_t size) {
    uint8_t *end = m->base + m->size;
    size_t more = size - m->size;
    if (m->limited && !probe(more + m->headroom)) {
        return false;
    }
    if (m->reserved) {
        return mprotect(end, more, PROT_READ | PROT_WRITE) == 0;
    }
    void *got = mmap(end, more, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (got != end && got != MAP_FAILED) {
        munmap(got, more);
    }
    return got == end;
}

static wasmtime_error_t *grow_memory(void *env, size_t size) {
    wrun_memory *m = env;
    if (size > m->limit || !commit(m, size)) {
        return wasmtime_error_new("out of memory");
    }
#ifdef MADV_HUGEPAGE
    size_t from = m->size > m->huge_from ? m->size : m->huge_from;
    if (size > from) {
        madvise(m->base + from, size - from, MADV_HUGEPAGE);
    }
#endif
    m->size = size;
    return NULL;
}

// wasmtime asks for a module's memories in order: its own, then the poll page.
static wasmtime_error_t *new_memory(void *env, const wasm_memorytype_t *type, size_t minimum, size_t maximum,
                                    size_t reservation, size_t guard, wasmtime_linear_memory_t *out) {
    (void)env, (void)type, (void)minimum, (void)maximum, (void)guard;
    wrun_memory *m = next_memory;
    if (reservation > 0 && !m->reserved) {
        return wasmtime_error_new("the address space was limited after the module was compiled");
    }
    *out = (wasmtime_linear_memory_t){.env = m, .get_memory = get_memory, .grow_memory = grow_memory};
    next_memory = &instantiating->poll_page;
    return NULL;
}

void wrun_use_own_memories(wasm_config_t *config) {
    wasmtime_memory_creator_t creator = {.new_memory = new_memory};
    wasmtime_config_host_memory_creator_set(config, &creator);
}

wrun_progress wrun_instantiate(wrun_instance *in, const wasmtime_instance_pre_t *linked, bool fiber,
                               wasmtime_instance_t *out) {
    instantiating = in;
    next_memory = in->memory.base != NULL ? &in->memory : &in->poll_page;
    if (fiber) {
        wasmtime_call_future_t *future =
            wasmtime_instance_pre_instantiate_async(linked, in->context, out, &in->trap, &in->error);
        wasmtime_call_future_poll(future); // only an import could suspend it
        wasmtime_call_future_delete(future);
    } else {
        in->error = wasmtime_instance_pre_instantiate(linked, in->context, out, &in->trap);
    }
    return wrun_outcome(in);
}
