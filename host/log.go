package host

import (
	"errors"
	"fmt"
	"time"
)

func (rt *Runtime) infof(format string, args ...any) { rt.log.Info(fmt.Sprintf(format, args...)) }
func (rt *Runtime) warnf(format string, args ...any) { rt.log.Warn(fmt.Sprintf(format, args...)) }

func (rt *Runtime) warnIf(err error) {
	if err != nil {
		rt.log.Warn(err.Error())
	}
}

func (rt *Runtime) warnUnlessClosed(err error) {
	if !errors.Is(err, ErrClosed) {
		rt.warnIf(err)
	}
}

// warnOnce warns unless it has done so for key before.
func (rt *Runtime) warnOnce(key, format string, args ...any) {
	if _, said := rt.said.LoadOrStore(key, true); !said {
		rt.warnf(format, args...)
	}
}

// announce is infof for what happens in every process of a job: only one says it.
func (rt *Runtime) announce(format string, args ...any) {
	if !rt.crew.follows() {
		rt.infof(format, args...)
	}
}

// saySlow says what is going on, unless done is called soon.
func (rt *Runtime) saySlow(doing string) (done func() bool) {
	return time.AfterFunc(patience, func() { rt.announce("%s...", doing) }).Stop
}

// roughly rounds a duration for a message.
func roughly(d time.Duration) time.Duration {
	if d < 10*time.Millisecond {
		return d.Round(100 * time.Microsecond)
	}
	return d.Round(time.Millisecond)
}
