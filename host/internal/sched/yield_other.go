//go:build !linux

package sched

import (
	"runtime"
	"time"
)

// YieldCore lets another goroutine have the core.
func YieldCore() { runtime.Gosched() }

// changeCore has the system place the thread anew, as it does after a sleep.
func changeCore() { time.Sleep(time.Nanosecond) }
