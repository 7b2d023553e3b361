package component

import (
	"errors"
	"strings"

	"github.com/wrun-dev/wrun/host/internal/component/canon"
	"github.com/wrun-dev/wrun/host/internal/component/wit"
)

// Call is a call that a guest makes of something outside it.
type Call struct {
	Type *wit.Func
	// Args holds the parameters as a record, for Reader to read.
	Args   []byte
	Reader *canon.Reader
	// Result takes the result, if there is one, at [canon.Root].
	Result *canon.Image

	from *crossing
}

// dropResult ends the embedder's resources in a result that the guest will not get.
func (c *Call) dropResult() {
	_ = c.Result.LowerHandles(func(t *wit.Type, ref canon.Ref) (uint32, error) {
		if e := (entry{resource: t.Elem.Resource, Ref: ref}); e.isProvided() {
			c.from.in.discard(&e)
		}
		return 0, nil
	})
}

// Fail makes err the err of the result, if that can carry text or nothing. Otherwise it
// returns err, which traps the guest.
func (c *Call) Fail(err error) error {
	if abort, ok := errors.AsType[Abort](err); ok {
		return abort.Cause
	}
	_, result := canon.Success(c.Type)
	if result == nil {
		return err
	}
	c.dropResult()
	c.Result.Restart(result)
	switch t := result.Fields[1].Type; {
	case t == nil:
		c.Result.PutCase(canon.Root, result, 1)
		return nil
	case t.Kind == wit.String:
		return c.Result.PutString(c.Result.PutCase(canon.Root, result, 1), strings.ToValidUTF8(err.Error(), "\uFFFD"))
	}
	return err
}

// Succeed returns where in Result the value goes that [canon.Success] describes.
func (c *Call) Succeed() (at int) {
	if _, result := canon.Success(c.Type); result != nil {
		return c.Result.PutCase(canon.Root, result, 0)
	}
	return canon.Root
}
