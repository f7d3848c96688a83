package trace

import (
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
)

// findStageCycle returns the names of stages of which each depends on the next and the last on the first, or nil.
func (j *Job) findStageCycle() (names []string) {
	spec := am.Spec{Kind: j.Kind, Stages: j.Stages}
	phases := spec.ListPhases()
	for _, index := range FindCycle(phases) {
		names = append(names, j.Stages[phases[index].FirstStage].Name)
	}
	return names
}

// FindCycle returns the indexes of phases of which each depends on the next and the last on the first, or nil.
func FindCycle(phases []am.PhaseSpec) []int {
	isVisited := make([]bool, len(phases))
	isOnPath := make([]bool, len(phases))
	var path []int
	var searchFrom func(index int) []int
	searchFrom = func(index int) []int {
		if isOnPath[index] {
			return path[slices.Index(path, index):]
		}
		if isVisited[index] {
			return nil
		}
		isVisited[index] = true
		isOnPath[index] = true
		path = append(path, index)
		for _, dependency := range phases[index].Dependencies {
			if cycle := searchFrom(dependency); cycle != nil {
				return cycle
			}
		}
		path = path[:len(path)-1]
		isOnPath[index] = false
		return nil
	}
	for index := range phases {
		if cycle := searchFrom(index); cycle != nil {
			return cycle
		}
	}
	return nil
}
