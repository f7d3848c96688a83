package scenario

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

// filesWithSecrets has a value that starts with SECRET wherever input can hold one.
var filesWithSecrets = map[string]string{
	"s.yaml": `# SECRET_COMMENT
hadoop:
  conf: [conf/core-site.xml, emr.json, ambari.txt]
  set: &common
    fs.s3a.secret.key: SECRET_SET # SECRET_LINE_COMMENT
    fs.list: [SECRET_A, SECRET_B]
    fs.shared: &two 2
    yarn.scheduler.capacity.root.b.user-limt-factor: 2
  files:
    more.xml: |
      <configuration><!-- SECRET_INLINE_COMMENT -->
      <property><name>fs.obs.session.key</name><value>SECRET_FILES</value></property></configuration>
nodes: [{count: *two}]
traces: [{file: rumen.json, limit: 1}]
faults:
  - {at: 1m, set: {yarn.store.url: SECRET_FAULT, yarn.scheduler.capacity.root.a.user-limit-factor: "${factor}"}}
  - at: 2m
    set:
      <<: {hadoop.key: SECRET_MERGE}
`,
	"conf/core-site.xml": `<configuration note="SECRET_ATTRIBUTE"><!-- SECRET_XML_COMMENT -->
<property><name>share</name><value>${digit}0</value><description>SECRET_DESCRIPTION</description></property>
<property name="fs.azure.sas.a" value="SECRET_SAS"/><property><name>digit</name><value>6</value></property>
<property><name>factor</name><value>3</value></property><include href="part.xml"/></configuration>`,
	"conf/part.xml": `<property><name>yarn.app.mapreduce.am.env</name><value>SECRET_INCLUDED</value></property>`,
	"conf/fair-scheduler.xml": `<allocations><!-- SECRET_UNUSED_FILE -->
<queue name="a"><options>SECRET_ELEMENT</options></queue></allocations>`,
	"emr.json": `[{"Classification":"hive-site","Properties":{"password":"SECRET_HIVE"}},
{"Classification":"yarn-site","Properties":{"yarn.scheduler.configuration.password":"SECRET_NO_EFFECT"}}]`,
	"ambari.txt": `# SECRET_TEXT_COMMENT
yarn.scheduler.capacity.root.queues=a,b
yarn.scheduler.capacity.root.a.capacity=${share}
yarn.scheduler.capacity.root.b.capacity=40
yarn.scheduler.capacity.root.a.maximum-capacty=SECRET_MISSPELT`,
	"rumen.json": `[{"jobID":"j0","submitTime":0,"jobName":"SECRET_QUERY","counters":{
"a":"SECRET_COUNTER"}},
{"jobID":"j1","submitTime":5,"jobProperties":{"fs.key":"SECRET_RUMEN","mapreduce.map.memory.mb":"2048"},
"mapTasks":[{"attempts":[{"startTime":1,"finishTime":9,"result":"SUCCESS"}]}]},
{"jobID":"j2","jobProperties":{"fs.key":"SECRET_TRUNCATED`,
}

var requestWithSecrets = Request{Path: "s.yaml", Set: []string{
	"hadoop.security.credstore.password=SECRET_FLAG",
	"hadoop.set.fs.key=SECRET_PATH",
	"hadoop.files.flag.txt=fs.key=SECRET_FILE_FLAG",
	"faults.0.set.yarn.key=SECRET_FAULT_FLAG",
	"faults.2={at: 3m, set: {yarn.key: SECRET_FAULT_ENTRY}} # SECRET_FLAG_COMMENT",
	"yarn.scheduler.capacity.maximum-applications=77",
	"yarn.scheduler.fair.allocation.file=conf/fair-scheduler.xml",
}}

func loadScenarioWithSecrets() *Scenario {
	return testutil.Must(LoadFromFiles(source.NewInMemoryFileSet(filesWithSecrets), requestWithSecrets))
}

func assertNoSecret(t *testing.T, name, text string) {
	t.Helper()
	if secrets := regexp.MustCompile(`SECRET\w*`).FindAllString(text, -1); secrets != nil {
		t.Errorf("%s contains %v", name, secrets)
	}
}

func assertNoSecretInArchive(t *testing.T, archive []byte) {
	t.Helper()
	entries := testutil.Must(zip.NewReader(bytes.NewReader(archive), int64(len(archive))))
	for _, entry := range entries.File {
		assertNoSecret(t, entry.Name, string(testutil.Must(fs.ReadFile(entries, entry.Name))))
	}
}

func TestArchiveHasNoSecretAndKeepsPositions(t *testing.T) {
	original := loadScenarioWithSecrets()
	var archive bytes.Buffer
	if err := original.WriteArchive(&archive); err != nil {
		t.Fatal(err)
	}
	assertNoSecretInArchive(t, archive.Bytes())
	stored := testutil.Must(LoadArchive(archive.Bytes(), nil))
	assertEquivalentPlans(t, stored.Plan, original.Plan)
	// The stored copy does not have the section of emr.json that is skipped with a warning.
	isSkippedSection := func(warning source.Warning) bool { return warning.Position.File == "emr.json" }
	assertEqual(t, "warnings", stored.Warnings, slices.DeleteFunc(slices.Clone(original.Warnings), isSkippedSection))
	assertEqual(t, "position of the job", stored.AppPosition(0), source.Position{File: "rumen.json", Line: 3})
	if actual := fmt.Sprint(stored.Warnings); !strings.Contains(actual, "ambari.txt:5: ") ||
		!strings.Contains(actual, "s.yaml:8: ") || !strings.Contains(actual, "did you mean") {
		t.Errorf("expected warnings about both misspelt keys, actual %s", actual)
	}
	for _, fault := range original.Plan.Faults {
		assertNoSecret(t, "a fault's description", fault.Description)
	}
}

func TestInputsForWorkersHaveNoSecret(t *testing.T) {
	original := loadScenarioWithSecrets()
	files, requests := RedactInputs(original.Files(), original.Request)
	var archive bytes.Buffer
	if err := files.WriteArchive(&archive); err != nil {
		t.Fatal(err)
	}
	assertNoSecretInArchive(t, archive.Bytes())
	assertNoSecret(t, "the request", fmt.Sprint(requests))
	assertEquivalentPlans(t, testutil.Must(LoadFromFiles(files, requests[0])).Plan, original.Plan)
}

func TestStandaloneDocumentHasNoSecret(t *testing.T) {
	original := loadScenarioWithSecrets()
	assertNoSecret(t, "the document", string(testutil.Must(original.BuildStandaloneDocument().EncodeYAML())))
	assertStandaloneRoundTrip(t, original)
}

// describeYAML returns the content of node, with the line of each key.
func describeYAML(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.AliasNode:
		return "*" + node.Value
	case isNullNode(node):
		return "null"
	}
	description := fmt.Sprintf("%d%q(", node.Kind, node.Value)
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			description += fmt.Sprint("@", child.Line)
		}
		description += describeYAML(child)
	}
	return description + ")"
}

// hasOnlyNamedKeys reports whether each key below node is a short, non-empty scalar, as in a valid scenario.
func hasOnlyNamedKeys(node *yaml.Node) bool {
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		isName := child.Kind == yaml.ScalarNode && child.Value != "" && len(child.Value) < 100
		if isKey && !isName || !hasOnlyNamedKeys(child) {
			return false
		}
	}
	return true
}

func FuzzFormatYAMLPreservingLines(f *testing.F) {
	f.Add(filesWithSecrets["s.yaml"])
	f.Add("---\n\na:\n- b: >\n    c\n\n    d\n  e:\n-\n  - &f\n    g: 'h #'\n" +
		"? i\n: {j: , k: [l,\n  m: n]}\no: p\n  q\n")
	f.Fuzz(func(t *testing.T, text string) {
		var original, formatted yaml.Node
		if yaml.Unmarshal([]byte(text), &original) != nil || len(original.Content) == 0 ||
			original.Content[0].Kind != yaml.MappingNode || !hasOnlyNamedKeys(&original) {
			return
		}
		output := formatYAMLPreservingLines(original.Content[0])
		err := yaml.Unmarshal([]byte(output), &formatted)
		if err != nil || describeYAML(&formatted) != describeYAML(&original) {
			t.Errorf("error %v; %q is formatted as %q", err, text, output)
		}
	})
}
