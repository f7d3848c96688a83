package chaos

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"
)

const maxStackFrameCount = 64

// newPanicFinding must be called by the deferred function that recovered panicValue, while the stack still has the
// frames of the panic. The stack omits addresses and this package's callers, so it is the same on every worker.
func newPanicFinding(panicValue any) *finding {
	const skippedFrameCount = 3 // runtime.Callers, this function and the deferred function.
	programCounters := make([]uintptr, maxStackFrameCount)
	frames := runtime.CallersFrames(programCounters[:runtime.Callers(skippedFrameCount, programCounters)])
	checkerPrefix := reflect.TypeFor[checker]().PkgPath() + ".checker."
	failure := &finding{kind: failurePanic, description: fmt.Sprint(panicValue)}
	for hasMore := true; hasMore; {
		var frame runtime.Frame
		frame, hasMore = frames.Next()
		if strings.HasPrefix(frame.Function, checkerPrefix) {
			break
		}
		if !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/") {
			location := fmt.Sprintf("%s (%s:%d)", path.Base(frame.Function), path.Base(frame.File), frame.Line)
			failure.stack = append(failure.stack, location)
		}
	}
	if len(failure.stack) > 0 {
		failure.description += ", in " + failure.stack[0]
	}
	return failure
}
