package build

import (
	"path/filepath"
	"slices"

	"github.com/wrun-dev/wrun/sdk/build/internal/probe"
)

// This file is all that wrun adds to a compiler's and a linker's command line. docs/mpi.md has the same for users.

// compileFlags go before the user's, which may override them.
var compileFlags = []string{
	// The instructions that both engines run. LLVM would not unroll a vector loop for wasm.
	"-msimd128", "-mbulk-memory", "-mnontrapping-fptoint", "-msign-ext", "-mllvm", "-force-vector-interleave=2",
	// Traps and profiles have source lines. The code is the same without.
	"-gline-tables-only",
	// What a program asks about its system.
	"-D__wrun__", "-D__unix__", "-D__unix",
	// wasi-libc's headers refuse these parts of POSIX otherwise.
	"-D_WASI_EMULATED_GETPID", "-D_WASI_EMULATED_MMAN", "-D_WASI_EMULATED_PROCESS_CLOCKS", "-D_WASI_EMULATED_SIGNAL",
	// gcc 12 only warns of these, or lets them pass.
	"-Wno-error=implicit-function-declaration", "-Wno-error=implicit-int", "-Wno-error=int-conversion",
	"-Wno-error=incompatible-pointer-types", "-Wno-error=incompatible-function-pointer-types", "-Wno-error=return-type",
	"-Wno-error=return-mismatch", "-Wno-error=c++11-narrowing", "-Wno-error=register", "-Wno-error=reserved-user-defined-literal",
	"-Wno-error=missing-template-arg-list-after-template-kw", "-Wno-error=elaborated-enum-base", "-fno-strict-return",
	// Flags that are meant for gcc, or for another stage.
	"-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-Qunused-arguments",
}

// exceptionFlags are added for a compiler that has them.
var exceptionFlags = probe.ExceptionFlags

// headerFlags go after the user's, whose own headers then come first.
func (t *toolchain) headerFlags() []string {
	include := filepath.Join(t.kit, "include")
	return slices.Concat([]string{
		"-isystem", filepath.Join(include, "checked"), // tells clang which buffer goes with which MPI datatype
		"-isystem", include,
		"-isystem", filepath.Join(include, "posix"),
	}, t.Headers)
}

// cxxFlags turn on the parts of libc++ that are left out for WASI.
var cxxFlags = []string{"-include", "wrun_libcxx.h"}

// linkFlags go before the user's.
var linkFlags = []string{
	"--entry=_initialize",
	// The stack is as large as a Linux process has. Lying first, it overflows out of memory, which traps.
	"--stack-first", "-z", "stack-size=8388608",
	// The POSIX layer adds signals, time zones and checks to these functions of the C library.
	"--wrap=__wasi_clock_time_get", "--wrap=__secs_to_zone", "--wrap=setlocale", "--wrap=__wasilibc_find_relpath_alloc",
	// It also has faster ways for small blocks and short numbers, and leaves fresh memory untouched.
	"--wrap=malloc", "--wrap=free", "--wrap=realloc", "--wrap=malloc_usable_size", "--wrap=calloc", "--wrap=strtod",
}

// cxxLinkFlags put wrun's runtime for exceptions in place of the library's parts that have none.
var cxxLinkFlags = []string{
	"--undefined=_Znwm", "--undefined=__cxa_throw", "--wrap=__wasm_call_ctors",
	"--wrap=_ZSt9terminatev", "--wrap=_ZNKSt16nested_exception14rethrow_nestedEv",
}
