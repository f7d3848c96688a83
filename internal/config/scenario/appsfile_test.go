package scenario

import (
	"reflect"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

const appsFileCluster = "queues: {root.a: {capacity: 100}}\nnodes: [{count: 2}]\n"

func loadAppsFile(lines string, overrides ...string) (*Scenario, error) {
	files := source.NewInMemoryFileSet(map[string]string{
		"s.yaml":     appsFileCluster + "apps_file: apps.jsonl",
		"apps.jsonl": lines,
	})
	return LoadFromFiles(files, Request{Path: "s.yaml", Set: overrides})
}

func TestAppsFileRoundTripsAndTakesOverrides(t *testing.T) {
	files := source.NewInMemoryFileSet(map[string]string{"s.yaml": appsFileCluster + `apps:
  - {name: "null", kind: spark, priority: -1, negotiate: true, options: {a: b}, observed: {finish: 1m}, startup: 0s,
     executors: {max: 2}, stages: [{name: x, tasks: 0}, {after: [], groups: [{duration: 1s..2s, nodes: [node-1]}]}]}
  - {name: second, at: 1s, kind: mapreduce, slow_start: 50%}`})
	expected := testutil.Must(LoadFromFiles(files, Request{Path: "s.yaml"}))
	var lines strings.Builder
	if err := WriteApps(&lines, expected.Document.Apps); err != nil {
		t.Fatal(err)
	}
	if actual := testutil.Must(loadAppsFile(lines.String())); !reflect.DeepEqual(actual.Plan.Apps, expected.Plan.Apps) {
		t.Errorf("these lines give other apps than their YAML:\n%s", &lines)
	}
	if actual := testutil.Must(loadAppsFile(lines.String(), "apps.second.user=bo")).Plan.Apps[1].User; actual != "bo" {
		t.Errorf("user: expected bo, actual %s", actual)
	}
}

func TestInvalidAppLineHasPosition(t *testing.T) {
	for line, expected := range map[string]string{
		`{"naame": "a"}`:                                "unknown field",
		`{"name": "a"} {}`:                              "another value",
		`{"name": `:                                     "expected one app",
		strings.Repeat("[", 99):                         "nested too deeply",
		`{"observed": {"start": "1s"}}`:                 "observed requires finish",
		`{"count": 2, "observed": {"finish": "1s"}}`:    "count is 2",
		`{"observed": {"start": "2s", "finish": "1s"}}`: "is after observed.finish",
	} {
		_, err := loadAppsFile("{}\n" + line)
		if err == nil || !strings.Contains(err.Error(), "apps.jsonl:2: ") || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: expected an error on line 2 with %q, actual %v", line, expected, err)
		}
	}
}

func FuzzAppsFile(f *testing.F) {
	f.Add(`{"name": "a", "am": {"cleanup": "1s"}, "stages": [{"tasks": 2, "groups": null}]}`)
	f.Fuzz(func(t *testing.T, lines string) {
		if _, err := readApps("apps.jsonl", strings.NewReader(lines)); err != nil && !source.IsInputError(err) {
			t.Fatal(err)
		}
	})
}
