package journal

const (
	// denseTaskCount is the number of tasks at the start of each stage that a TaskTable keeps in a slice.
	denseTaskCount = 4096
	taskPageSize   = 256
)

// TaskTable holds a value for each task of one application. Unlike with an [IDGrid], its memory does not depend on the
// largest index: a stage with millions of tasks can start at any of them.
type TaskTable[T any] struct {
	firstTasks IDGrid[T]
	pages      map[taskPageKey]*[taskPageSize]T
}

type taskPageKey struct{ stage, pageIndex uint32 }

// EnsureEntry returns a pointer to the entry for a task, as [IDList.EnsureEntry] does.
func (t *TaskTable[T]) EnsureEntry(stage, taskIndex uint32) *T {
	if taskIndex < denseTaskCount {
		return t.firstTasks.EnsureEntry(stage, taskIndex)
	}
	key := taskPageKey{stage: stage, pageIndex: taskIndex / taskPageSize}
	page := t.pages[key]
	if page == nil {
		if t.pages == nil {
			t.pages = map[taskPageKey]*[taskPageSize]T{}
		}
		page = new([taskPageSize]T)
		t.pages[key] = page
	}
	return &page[taskIndex%taskPageSize]
}
