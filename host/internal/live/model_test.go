package live_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/wrun-dev/wrun/host/internal/live/livetest"
)

// model is a generated program, which can be written as C and run in Go. Its main calls the first
// function directly, and the first few through pointers that it has put on the heap.
type model struct {
	version   int
	functions []modelFunction // each calls only later ones
	globals   []modelGlobal
	table     [4]uint32
	text      string
	// swapped exchanges the fields of a struct on the heap.
	swapped bool
}

const (
	modelFiles   = 2
	modelPointed = 2
)

type modelFunction struct {
	file  int
	terms []term
	// wide gives its parameter another type. talks has it seem to call the host, and loops gives it a loop.
	wide, talks, loops bool
}

type modelGlobal struct {
	initial uint32
	wide    bool
}

// term is one step of a function: x = x*31 + its value.
type term struct {
	kind termKind
	n    uint32
}

type termKind int

const (
	termLiteral termKind = iota
	termCall
	termGlobal
	termFileStatic // both files have one of the same name
	termLocalStatic
	termTable
	termText
	termHeap
	termKinds
)

func (m *model) randomTerm(r *rand.Rand, function int) term {
	t := term{termKind(r.IntN(int(termKinds))), r.Uint32N(1000)}
	if later := len(m.functions) - function - 1; later > 0 && (t.kind == termCall || r.IntN(4) == 0) {
		return term{termCall, uint32(function + 1 + r.IntN(later))}
	}
	switch t.kind {
	case termCall:
		t.kind = termLiteral
	case termGlobal:
		t.n %= uint32(len(m.globals))
	}
	return t
}

func newModel(r *rand.Rand) model {
	m := model{functions: make([]modelFunction, 7), globals: []modelGlobal{{initial: 3}, {}}, table: [4]uint32{1, 2, 3, 4}, text: "text"}
	for i := range m.functions {
		m.functions[i] = modelFunction{file: r.IntN(modelFiles), talks: r.IntN(3) == 0, loops: r.IntN(3) == 0}
		for range 3 {
			m.functions[i].terms = append(m.functions[i].terms, m.randomTerm(r, i))
		}
	}
	return m
}

// edited returns the next version, and whether it must be refused.
func (m model) edited(r *rand.Rand, version int) (_ model, unsafe bool) {
	m.version, m.functions, m.globals = version, slices.Clone(m.functions), slices.Clone(m.globals)
	for range 1 + r.IntN(3) {
		i := r.IntN(len(m.functions))
		f := &m.functions[i]
		f.terms = slices.Clone(f.terms)
		switch r.IntN(12) {
		case 0:
			m.globals = append(m.globals, modelGlobal{initial: r.Uint32()})
			f.terms = append(f.terms, term{termGlobal, uint32(len(m.globals) - 1)})
		case 1:
			f.terms = append(f.terms, term{termCall, uint32(len(m.functions))})
			m.functions = append(m.functions, modelFunction{file: r.IntN(modelFiles), terms: []term{{termLocalStatic, 9}, {kind: termText}}})
		case 2:
			m.table[r.IntN(len(m.table))], m.text = r.Uint32(), fmt.Sprint(r.Uint32())
		case 3:
			f.talks, f.loops = r.IntN(2) == 0, r.IntN(2) == 0
		case 4:
			m.globals[0].initial++
		case 5:
			if f.wide = !f.wide; i < modelPointed {
				return m, true
			}
		case 6:
			m.globals[0].wide, m.swapped = i%2 == 0, i%2 != 0
			return m, true
		default:
			f.terms[r.IntN(len(f.terms))] = m.randomTerm(r, i)
		}
	}
	return m, false
}

// isStatic reports whether only its own file calls a function, as far as an edit may change that.
func (m model) isStatic(index int) bool {
	return index >= modelPointed && !slices.ContainsFunc(m.functions, func(f modelFunction) bool {
		return f.file != m.functions[index].file && slices.Contains(f.terms, term{termCall, uint32(index)})
	})
}

func (m model) files() livetest.Files {
	number := map[bool]string{false: "unsigned", true: "unsigned long long"}
	var shared strings.Builder
	fmt.Fprintf(&shared, "int puts(const char *);\nextern volatile int never;\nextern struct heap { unsigned %s; } *heap;\n", map[bool]string{false: "a, b", true: "b, a"}[m.swapped])
	shared.WriteString("_Noreturn void __assert_fail(const char *, const char *, int, const char *);\n")
	fmt.Fprintf(&shared, "static unsigned namesake;\nstatic const unsigned table[] = {%du, %du, %du, %du};\n", m.table[0], m.table[1], m.table[2], m.table[3])
	texts := [modelFiles]string{}
	for i, g := range m.globals {
		fmt.Fprintf(&shared, "extern %s g%d;\n", number[g.wide], i)
		texts[i%modelFiles] += fmt.Sprintf("%s g%d = %du;\n", number[g.wide], i, g.initial)
	}
	for i, f := range slices.Backward(m.functions) {
		head := fmt.Sprintf("unsigned f%d(%s arg)", i, number[f.wide])
		if m.isStatic(i) {
			head = "static " + head
		} else {
			shared.WriteString(head + ";\n")
		}
		body := "static unsigned local; unsigned x = arg;"
		if f.talks {
			body += ` if (never) puts("");`
		}
		if i%2 == 1 {
			body += ` if (never) __assert_fail("", "", 0, "");`
		}
		if f.loops {
			body += " for (unsigned i = 0; i < 2 + never; i++)"
		}
		body += " {"
		for _, t := range f.terms {
			body += " x = x * 31 + " + [...]string{
				termLiteral: fmt.Sprint(t.n), termCall: fmt.Sprintf("f%d(x)", t.n), termGlobal: fmt.Sprintf("(g%d += x)", t.n),
				termFileStatic: "(namesake += x)", termLocalStatic: "(local += x)", termTable: "table[x % 4]",
				termText: fmt.Sprintf("%q[x %% %d]", m.text, len(m.text)), termHeap: "(heap->b += x)",
			}[t.kind] + ";"
		}
		texts[f.file] += head + " { " + body + " } return x; }\n"
	}
	texts[0] += fmt.Sprintf(`#include <mpi.h>
int printf(const char *, ...), usleep(unsigned);
void *calloc(unsigned long, unsigned long);
volatile int never;
struct heap *heap;
static int version(void) { return %d; }
int main(void) {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    unsigned (*volatile *pointers)(unsigned) = calloc(2, sizeof *pointers), x = rank;
    pointers[0] = (void *)f0, pointers[1] = (void *)f1, heap = calloc(1, sizeof *heap);
    for (int step = 0;; step++) {
        MPI_Barrier(MPI_COMM_WORLD);
        x = pointers[step %% 2](f0(x + g0++));
        printf("%%d %%d %%u\n", rank, version(), x);
        usleep(2000);
    }
}
`, m.version)
	return livetest.Files{"a.c": shared.String() + texts[0], "b.c": shared.String() + texts[1]}
}

// state is one rank's memory.
type state struct {
	x, step   uint32
	variables map[term]uint32
}

func (s *state) add(variable term, initial, x uint32) uint32 {
	if _, exists := s.variables[variable]; !exists {
		s.variables[variable] = initial
	}
	s.variables[variable] += x
	return s.variables[variable]
}

func (m model) call(s *state, index uint32, x uint32) uint32 {
	f := m.functions[index]
	for range map[bool]int{false: 1, true: 2}[f.loops] {
		for _, t := range f.terms {
			value := t.n
			switch t.kind {
			case termCall:
				value = m.call(s, t.n, x)
			case termGlobal:
				value = s.add(t, m.globals[t.n].initial, x)
			case termFileStatic:
				value = s.add(term{t.kind, uint32(f.file)}, 0, x)
			case termLocalStatic:
				value = s.add(term{t.kind, index}, 0, x)
			case termTable:
				value = m.table[x%4]
			case termText:
				value = uint32(m.text[x%uint32(len(m.text))])
			case termHeap:
				value = s.add(term{kind: t.kind}, 0, x)
			}
			x = x*31 + value
		}
	}
	return x
}

// step returns what a rank prints next.
func (m model) step(s *state) uint32 {
	first := s.add(term{kind: termGlobal}, m.globals[0].initial, 1) - 1
	s.x = m.call(s, s.step%modelPointed, m.call(s, 0, s.x+first))
	s.step++
	return s.x
}
