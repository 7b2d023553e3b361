package adapter

import (
	"github.com/wrun-dev/wrun/host/internal/engine"
	"github.com/wrun-dev/wrun/internal/wasmfile/op"
)

// The memories of a module that has both.
const stageMemory, guestMemory = 0, 1

// copyType is that of put. A copy has the address to copy to, the one to copy from, and the length in its first locals.
var copyType = signature([]engine.ValueType{i32, i32, i32})

const copyTo, copyFrom, copyLength = 0, 1, 2

// limit pushes the size in bytes of the guest's memory, as an i64.
func (a *adapterModule) limit(c *code) *code {
	if a.direct {
		return c.memorySize(guestMemory)
	}
	return c.call(a.window.limit)
}

// read replaces an address in the guest's memory with the i64 that is there.
func (a *adapterModule) read(c *code) *code {
	if a.direct {
		return c.accessIn(guestMemory, op.I64Load, 0)
	}
	return c.call(a.window.read)
}

// definePut defines the function that copies to the guest, and traps unless all of it is in memory.
func (a *adapterModule) definePut() {
	put := new(code)
	a.limit(put.end(copyTo, copyLength)).op(op.I64GtU).then(func() { put.op(op.Unreachable) })
	if a.direct {
		put.copyDirectly(guestMemory, stageMemory)
	} else {
		put.copyBy(chunk, func() {
			put.get(copyTo).get(copyLength)
			for offset := 0; offset < chunk; offset += word {
				put.get(copyFrom).access(op.I64Load, offset)
			}
			put.call(a.window.write)
		})
	}
	a.put = a.define("", copyType, nil, put)
}

// copyToStage writes the copy the other way, which may read and write up to a word more.
func (a *adapterModule) copyToStage(c *code) {
	if a.direct {
		c.copyDirectly(stageMemory, guestMemory)
	} else {
		c.copyBy(word, func() { a.read(c.get(copyTo).get(copyFrom)).access(op.I64Store, 0) })
	}
}

// copyBy runs step for each size bytes, of which the last may be fewer.
func (c *code) copyBy(size int, step func()) {
	c.while(func() { c.get(copyLength).i32(0).op(op.I32GtS) }, func() {
		step()
		c.increase(copyTo, size).increase(copyFrom, size).increase(copyLength, -size)
	})
}

const (
	// shortCopy is the length from which memory.copy is worth its call of the engine's library.
	shortCopy = 64
	// longCopy is the most that one memory.copy is given. For a little more glibc takes REP MOVSB,
	// which on some processors is ten times as slow for some addresses.
	longCopy = 2048
)

// copyDirectly copies short data in pieces that do not overlap, so that the processor can
// pass a store straight on to the load that follows.
func (c *code) copyDirectly(to, from int) {
	memoryCopy := []byte{op.PrefixMisc, op.MiscMemoryCopy, byte(to), byte(from)}
	c.get(copyLength).i32(shortCopy).op(op.I32GeU).then(func() {
		c.while(func() { c.get(copyLength).i32(longCopy).op(op.I32GtS) }, func() {
			c.get(copyTo).get(copyFrom).i32(longCopy).op(memoryCopy...)
			c.increase(copyTo, longCopy).increase(copyFrom, longCopy).increase(copyLength, -longCopy)
		})
		c.get(copyTo).get(copyFrom).get(copyLength).op(memoryCopy...).op(op.Else)
		for size := shortCopy / 2; size > 0; size /= 2 {
			c.get(copyLength).i32(size).op(op.I32And).then(func() {
				for offset := 0; offset < size; offset += word {
					c.get(copyTo).get(copyFrom).accessIn(from, loadAs64[min(size, word)], offset).accessIn(to, store64As[min(size, word)], offset)
				}
				c.increase(copyTo, size).increase(copyFrom, size)
			})
		}
	})
}

// window has the functions of the module that stands in for the guest's memory, as the adapters import them.
type window struct{ write, read, limit int }

var (
	writeType = signature([]engine.ValueType{i32, i32, i64, i64, i64, i64})
	readType  = signature([]engine.ValueType{i32}, i64)
	limitType = signature(nil, i64)
)

// windowModule returns that module. Its function write stores the first chunk, or less, of
// the n bytes that are left of a block.
func windowModule() []byte {
	const address, n, words = 0, 1, 2
	c := new(code)
	store := func(size int) {
		for offset := 0; offset < size; offset += word {
			c.get(address).get(words+offset/word).access(store64As[min(size, word)], offset)
		}
	}
	c.get(n).i32(chunk).op(op.I32GeU).then(func() { store(chunk); c.op(op.Return) })
	for size := chunk / 2; size > 0; size /= 2 {
		c.get(n).i32(size).op(op.I32And).then(func() {
			store(size)
			for i := range size / word {
				c.get(words + size/word + i).set(words + i)
			}
			if size < word {
				c.get(words).i64(8 * size).op(op.I64ShrU).set(words)
			}
			c.increase(address, size)
		})
	}
	var m module
	m.importMemory()
	m.define("write", writeType, nil, c)
	m.define("read", readType, nil, new(code).get(0).access(op.I64Load, 0))
	m.define("limit", limitType, nil, new(code).memorySize(0))
	return m.encode()
}
