package guest

import (
	"errors"

	"github.com/wrun-dev/wrun/host/internal/component"
	"github.com/wrun-dev/wrun/host/internal/component/canon"
)

// ErrSpent ends a call that has succeeded, but has left a trace in an instance that was to stay as it was.
var ErrSpent = errors.New("the instance cannot be made fresh again")

// Linker is an [imports.Host] that can serve the Imports of a manifest.
type Linker interface {
	Links() component.Links
}

// Typed is an Instance of a module whose functions may have an Export.
type Typed interface {
	// Exchange is Call for such a function. Input that does not fit is a [*component.BadInput].
	Exchange(f *Func, x component.Exchange) error
	// Component returns what a [component.Binding] calls. Its errors have to go through [AsFailure].
	Component() *component.Instance
}

// AsFailure turns the err of a function's result into a [Failure], and leaves other errors as they are.
func AsFailure(err error) error {
	if failure, ok := err.(canon.Failure); ok { //nolint:errorlint // One within a trap is another guest's.
		return Failure(failure)
	}
	return err
}
