package scenario

import (
	"fmt"
	"sync"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// inputCache contains the input files of a scenario and the results of parsing them. All variants of the scenario
// share it.
type inputCache struct {
	files   *source.FileSet
	results sync.Map // Maps a formatted key to a memoized func() (T, error).
}

// loadCached returns the result of load, which it calls at most once per key. key must include every value that
// affects the result.
func loadCached[T any](cache *inputCache, load func() (T, error), key ...any) (T, error) {
	memoized, _ := cache.results.LoadOrStore(fmt.Sprintf("%#v", key), sync.OnceValues(load))
	return memoized.(func() (T, error))()
}
