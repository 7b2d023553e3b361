package trace

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wrun-dev/wrun/host"
)

func TestFileIsJSONWhateverTheNames(t *testing.T) {
	path, origin := filepath.Join(t.TempDir(), "trace.json"), time.Now()
	f, err := Create(path, origin)
	if err != nil {
		t.Fatal(err)
	}
	f.limit = 1
	const name = "\"},\n{\x1b"
	for range 3 {
		f.Add(host.HostCall{
			Component: name, Name: "MPI_Send", Rank: 2, Peer: 0, Bytes: 8, Result: 5,
			Start: origin.Add(1500), Duration: time.Millisecond,
		})
	}
	if err := f.Close(); err != nil || f.Dropped() != 2 {
		t.Fatalf("Close: %v, with %d dropped; want 2", err, f.Dropped())
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	type object = map[string]any
	var got []object
	if err := json.Unmarshal(text, &got); err != nil {
		t.Fatal(err)
	}
	want := []object{
		{"ph": "M", "pid": 1.0, "name": "process_name", "args": object{"name": "wrun"}},
		{"ph": "M", "pid": 1.0, "tid": 3.0, "name": "thread_name", "args": object{"name": "rank 2"}},
		{
			"ph": "X", "pid": 1.0, "tid": 3.0, "ts": 1.5, "dur": 1000.0, "name": "MPI_Send", "cat": name,
			"args": object{"bytes": 8.0, "peer": 0.0, "result": 5.0},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
