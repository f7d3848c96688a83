package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

// generateSLSInput returns an SLS trace whose jobs have ten task groups each, an SLS node file, and a request for them.
func generateSLSInput(jobCount, nodeCount int) (*source.FileSet, Request) {
	var taskGroups []string
	for i := range 10 {
		taskGroups = append(taskGroups,
			fmt.Sprintf(`{"count": 10, "container.type": "map", "container.duration.ms": %d}`, 30_000+i))
	}
	var trace strings.Builder
	for i := range jobCount {
		fmt.Fprintf(&trace, `{"am.type": "mapreduce", "job.id": "job_%d", "job.queue.name": "default", `, i)
		fmt.Fprintf(&trace, `"job.user": "u", "job.start.ms": %d, "job.tasks": [%s]}`, i, strings.Join(taskGroups, ","))
		trace.WriteString("\n")
	}
	var nodes []string
	for i := range nodeCount {
		nodes = append(nodes, fmt.Sprintf(`{"node": "node%d", "memory-mb": 10240, "vcores": 10}`, i))
	}
	files := source.NewInMemoryFileSet(map[string]string{
		"trace.json": trace.String(),
		"nodes.json": `{"rack": "r", "nodes": [` + strings.Join(nodes, ",") + "]}",
		"site.xml":   "<configuration/>",
	})
	return files, Request{Conf: []string{"site.xml"}, Nodes: "nodes.json", Trace: "trace.json"}
}

func BenchmarkLoad(b *testing.B) {
	for _, jobCount := range []int{213, 21_300} {
		files, request := generateSLSInput(jobCount, 1000)
		b.Run(fmt.Sprint(jobCount, "jobs"), func(b *testing.B) {
			for b.Loop() {
				testutil.Must(LoadFromFiles(files, request))
			}
		})
	}
}

func BenchmarkVariant(b *testing.B) {
	scenario := testutil.Must(loadText(string(starterTemplate)))
	for b.Loop() {
		testutil.Must(scenario.WithOverrides("seed=2", "queues.root.prod.capacity=30"))
	}
}
