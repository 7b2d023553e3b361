package live_test

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wrun-dev/wrun/host"
	"github.com/wrun-dev/wrun/internal/guesttest"
)

// transcript collects text, for a test to wait on.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
	seen int
}

func (w *transcript) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

func (w *transcript) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

// job is a program that runs live.
type job struct {
	*testing.T
	program  *host.Component
	out, log transcript
	stop     context.CancelFunc
	ended    chan struct{}
	err      error
}

// onEngines runs a test with a job on each engine.
func onEngines(t *testing.T, module []byte, ranks int, test func(*job)) {
	t.Helper()
	for _, engine := range host.Engines() {
		t.Run(engine, func(t *testing.T) {
			j := &job{T: t, ended: make(chan struct{})}
			rt, err := host.New(host.Config{
				ManualStart: true, Stdout: &j.out, Stderr: &j.out, Logger: slog.New(slog.NewTextHandler(&j.log, nil)),
				Params: []string{"host.engine=" + engine, "host.cache_dir=" + guesttest.CacheDir(t)},
			})
			j.ok(err)
			defer rt.Close()
			j.program, err = rt.LoadBytes(t.Context(), module, host.As("app"), host.Live())
			j.ok(err)
			var ctx context.Context
			ctx, j.stop = context.WithCancel(t.Context())
			go func() {
				defer close(j.ended)
				j.err = rt.Run(ctx, host.Job{Program: "app", Ranks: ranks})
			}()
			defer j.finish()
			test(j)
		})
	}
}

func (j *job) ok(err error) {
	j.Helper()
	if err != nil {
		j.Fatal(err)
	}
}

func (j *job) finish() {
	j.stop()
	if <-j.ended; j.err != nil && !errors.Is(j.err, context.Canceled) {
		j.Error(j.err)
	}
	j.err = nil
}

func (j *job) awaitEnd() {
	j.Helper()
	select {
	case <-j.ended:
	case <-time.After(patience):
		j.Fatalf("the job goes on after %s", j.log.String())
	}
}

const patience = 2 * time.Minute

// await waits for a match after the last one.
func (j *job) await(in *transcript, pattern string) {
	j.Helper()
	re := regexp.MustCompile("(?m)" + pattern)
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		text := in.String()[in.seen:]
		if at := re.FindStringIndex(text); at != nil {
			in.seen += at[1]
			return
		}
		select {
		case <-j.ended:
		default:
			if time.Since(began) < patience {
				continue
			}
		}
		j.Fatalf("no %q in ...%s", pattern, text[max(0, len(text)-1000):])
	}
}

// edit applies an edit, and checks what is said about it.
func (j *job) edit(module []byte, said string) {
	j.Helper()
	j.ok(j.program.ReloadBytes(j.Context(), module))
	if text := j.log.String()[j.log.seen:]; !regexp.MustCompile(said).MatchString(text) {
		j.Fatalf("no %q in %s", said, text)
	}
	j.await(&j.log, said)
}

func (j *job) refuse(module []byte, why string) {
	j.Helper()
	if err := j.program.ReloadBytes(j.Context(), module); err == nil || !strings.Contains(err.Error(), why) {
		j.Fatalf("got the error %v, want %q", err, why)
	}
}
