package wasi

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestRealtimeFollowsTheSystem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p process
		for range 100 {
			if got, want := p.realtime(), time.Now().UnixNano(); int64(got) != want {
				t.Fatalf("it reads %d at %d", got, want)
			}
			if age := time.Since(*p.lastRealtime.Load()); age >= time.Millisecond {
				t.Fatalf("it has not looked at the system's clock for %v", age)
			}
			time.Sleep(77 * time.Microsecond)
		}
	})
}
