package am

import (
	"iter"
	"maps"
	"slices"
)

// taskPageSize is the number of tasks that a large pool allocates and frees together.
const taskPageSize = 256

// taskPage holds the tasks of a pool from a multiple of taskPageSize. A page exists only from the first use of one of
// its tasks until all are done, so that a pool's memory follows its running tasks and not its total.
type taskPage struct {
	tasks     []Task
	doneCount int
}

// createTaskTable allocates Tasks if the pool is small, or if a custom kind may read that field.
func (p *Pool) createTaskTable() {
	if p.Total() > taskPageSize && p.job.Spec.CustomKind == nil {
		p.pages = map[uint32]*taskPage{}
		return
	}
	p.Tasks = make([]Task, p.Total())
	p.initializeTasks(p.Tasks, 0, nil)
}

// initializeTasks sets the identity of tasks, the first of which has firstIndex. page is nil for Pool.Tasks.
func (p *Pool) initializeTasks(tasks []Task, firstIndex uint32, page *taskPage) {
	compareEnd := func(group groupState, index uint32) int { return int(group.endIndex) - int(index) - 1 }
	groupIndex, _ := slices.BinarySearchFunc(p.groups, firstIndex, compareEnd)
	for i := range tasks {
		index := firstIndex + uint32(i)
		for p.groups[groupIndex].endIndex <= index {
			groupIndex++
		}
		tasks[i] = Task{Pool: p, Index: index, groupIndex: uint32(groupIndex), page: page}
	}
}

// findTask returns the task at index, after allocating its page if necessary. It may return nil if the task is done.
func (p *Pool) findTask(index uint32) *Task {
	if p.pages == nil {
		return &p.Tasks[index]
	}
	pageIndex := index / taskPageSize
	page, wasAllocated := p.pages[pageIndex]
	if !wasAllocated {
		firstIndex := pageIndex * taskPageSize
		page = &taskPage{tasks: make([]Task, min(taskPageSize, p.Total()-int(firstIndex)))}
		p.initializeTasks(page.tasks, firstIndex, page)
		p.pages[pageIndex] = page
	}
	if page == nil {
		return nil
	}
	return &page.tasks[index%taskPageSize]
}

// isTaskPending reports whether the task at index is pending. It allocates nothing.
func (p *Pool) isTaskPending(index uint32) bool {
	if _, wasAllocated := p.pages[index/taskPageSize]; p.pages != nil && !wasAllocated {
		return true
	}
	task := p.findTask(index)
	return task != nil && task.state == Pending
}

// allocatedTasks iterates, in index order, over the tasks that are in memory. Those include every placed or running
// task.
func (p *Pool) allocatedTasks() iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		blocks := [][]Task{p.Tasks}
		for _, pageIndex := range slices.Sorted(maps.Keys(p.pages)) {
			if page := p.pages[pageIndex]; page != nil {
				blocks = append(blocks, page.tasks)
			}
		}
		for _, block := range blocks {
			for i := range block {
				if !yield(&block[i]) {
					return
				}
			}
		}
	}
}

// adjustDoneCount frees the task's page when all its tasks are done. A behavior that can roll a task back keeps a
// pointer to it, and thereby to the page, which is then attached again.
func (t *Task) adjustDoneCount(delta int) {
	page := t.page
	if page == nil {
		return
	}
	page.doneCount += delta
	if page.doneCount == len(page.tasks) {
		page = nil
	}
	t.Pool.pages[t.Index/taskPageSize] = page
}
