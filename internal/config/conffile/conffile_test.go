package conffile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

// propertyFormats each set yarn.a to "1,2" on line 2, and yarn.acl to " ops" on line 3.
var propertyFormats = map[string]string{
	"conf as XML": `<configuration>
<property><name>yarn.a</name><value>1,2</value><final>false</final><source>yarn-site.xml</source></property>
<property><name>yarn.acl</name><value> ops</value></property></configuration>`,
	"conf as JSON": `{"properties":[
{"key":"yarn.a","value":"1,2","isFinal":false,"resource":"yarn-site.xml"},
{"key":"yarn.acl","value":" ops","isFinal":true,"resource":"programmatically"}]}`,
	"scheduler-conf": `{"property":[
{"name":"yarn.a","value":"1,2"},
{"name":"yarn.acl","value":" ops"}]}`,
	"scheduler-conf with its root element": `{"configuration":{"property":[
{"name":"yarn.a","value":"1,2"},
{"name":"yarn.acl","value":" ops"}]}}`,
	"EMR": `[{"Classification":"hive-site","Properties":{"yarn.a":"3"}},
{"Classification":"yarn-site","Properties":{"yarn.a":"1,2"},"Configurations":[]},
{"Properties":{"yarn.acl":" ops"},"Classification":"capacity-scheduler"},
{"Classification":"yarn-env","Configurations":[{"Classification":"export","Properties":{"A":"b"}}]}]`,
	"EMR's describe-cluster": `{"Cluster":{"Id":"j-1","Configurations":[{"Classification":"yarn-site","Properties":{
"yarn.a":"1,2",
"yarn.acl":" ops"}}]}}`,
	"Ambari's editor":     "# queues\r\nyarn.a = 1,2\r\nyarn.acl= ops\r\n",
	"Ambari's API":        "{\"items\":[{\"type\":\"yarn-site\",\"properties\":{\n" + jsonMembers + "}}]}",
	"Ambari's blueprint":  "{\"configurations\":[{\"yarn-site\":{\"properties\":{\n" + jsonMembers + "}}}]}",
	"a plain JSON object": "{\n" + jsonMembers + "}",
	"Dataproc's file":     "spark:yarn.a=3\nyarn:yarn.a=1,2\ncapacity-scheduler:yarn.acl= ops",
	"Dataproc's flag":     "\n--properties='yarn:yarn.a=1,2,spark:spark.b=c'\n^#^yarn:yarn.acl= ops#hive:c.d=e,f",
	"Dataproc's API": `{"clusterName":"c","config":{"softwareConfig":{"properties":{
"yarn:yarn.a":"1,2","dataproc:dataproc.b":"c",
"capacity-scheduler:yarn.acl":" ops"}}}}`,
}

const jsonMembers = "\"yarn.a\":\"1,2\",\n\"yarn.acl\":\" ops\""

const clouderaAllocations = `{"queueMaxAppsDefault":null,"defaultQueueSchedulingPolicy":"drf",
"queuePlacementRules":[{"create":false,"name":"specified","queue":null,"rules":null},
{"name":"nestedUserQueue","rules":[{"name":"default","queue":"users"}]}],
"queues":[{"name":"root","aclSubmitApps":" ","queues":[{"name":"users","type":"parent","queues":[],
"schedulablePropertiesList":[{"scheduleName":"night","weight":9.0},{"scheduleName":"default","weight":2.0,
"impalaMaxMemory":5,"minResources":{"memory":1024,"vcores":1},
"maxResources":{"memory":null,"vcores":null,"cpuPercent":25.0,"memoryPercent":50.0}}]}]}],
"users":[{"name":"ann","schedulablePropertiesList":[{"scheduleName":"default","maxRunningApps":3}]}]}`

func newFileSet(text string) *source.FileSet {
	return source.NewInMemoryFileSet(map[string]string{"f": text})
}

// listProperties returns "LINE KEY=VALUE" for each property of file.
func listProperties(file *File) (lines []string) {
	properties := &hadoopxml.Properties{}
	_ = properties.AddConfiguration(file.Root) // An allocation file has no properties.
	for property := range properties.All() {
		lines = append(lines, fmt.Sprintf("%d %s=%s", property.Position.Line, property.Key, property.RawValue))
	}
	return lines
}

func TestReadFileGivesSamePropertiesInEveryFormat(t *testing.T) {
	expected := []string{"2 yarn.a=1,2", "3 yarn.acl= ops"}
	for name, text := range propertyFormats {
		file, err := ReadFile(newFileSet(text), "f")
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if actual := listProperties(file); !slices.Equal(actual, expected) {
			t.Errorf("%s: expected %q, actual %q", name, expected, actual)
		}
		if !IsConfiguration(newFileSet(text), "f") {
			t.Errorf("%s is not detected as a configuration", name)
		}
	}
	actual := fmt.Sprint(testutil.Must(ReadFile(newFileSet(propertyFormats["EMR"]), "f")).Warnings)
	if !strings.Contains(actual, "f:1: sections that do not configure YARN are skipped: hive-site, yarn-env") {
		t.Errorf("expected one warning for the skipped classifications, actual %s", actual)
	}
}

func TestReadFileConvertsClouderaAllocations(t *testing.T) {
	expected := `<allocations><defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>
<queuePlacementPolicy><rule create="false" name="specified"></rule>
<rule name="nestedUserQueue"><rule name="default" queue="users"></rule></rule></queuePlacementPolicy>
<queue name="root"><aclSubmitApps> </aclSubmitApps><queue name="users" type="parent">
<weight>2.0</weight>
<minResources>1024 mb, 1 vcores</minResources>
<maxResources>25.0% cpu, 50.0% memory</maxResources></queue></queue>
<user name="ann"><maxRunningApps>3</maxRunningApps></user></allocations>
`
	file := testutil.Must(ReadFile(newFileSet(clouderaAllocations), "f"))
	if actual := hadoopxml.FormatPreservingLines(file.Root); actual != expected {
		t.Errorf("expected\n%s\nactual\n%s", expected, actual)
	}
	if actual := fmt.Sprint(file.Warnings); !strings.Contains(actual, `f:5: the configuration set "night" is skipped`) {
		t.Errorf("expected a warning for the second configuration set, actual %s", actual)
	}
	reply := `{"items":[{"name":"` + clouderaSettingName + `","value":` + strconv.Quote(clouderaAllocations) + `}]}`
	actual := hadoopxml.FormatPreservingLines(testutil.Must(ReadFile(newFileSet(reply), "f")).Root)
	if actual != strings.ReplaceAll(expected, "\n", "")+"\n" {
		t.Errorf("the API's reply gives other allocations: %s", actual)
	}
}

func TestHadoopDefaultsNeitherOverrideNorCountAsUnread(t *testing.T) {
	properties := &hadoopxml.Properties{}
	for _, text := range []string{"yarn.a=site", `{"properties":[
{"key":"yarn.a","value":"default","resource":"yarn-default.xml"},
{"key":"yarn.b","value":"default","resource":"yarn-default.xml"}]}`} {
		if err := properties.AddConfiguration(testutil.Must(ReadFile(newFileSet(text), "f")).Root); err != nil {
			t.Fatal(err)
		}
	}
	unread := properties.UnreadProperties()
	other, _ := properties.Peek("yarn.b")
	if len(unread) != 1 || unread[0].Value != "site" || other.Value != "default" {
		t.Errorf("unread %v, yarn.b %v; expected only yarn.a=site to be unread, and yarn.b to be set", unread, other)
	}
}

func TestIsConfigurationRejectsOtherInput(t *testing.T) {
	for _, text := range []string{
		"name: a=b\nqueues: {}", "{queues: {root.a: {}}}", `{"queues":{"root.a":{}},"hadoop":{"set":{"yarn.a":1}}}`,
		`{"apps":{"app":[]}}`, `{"job.id":"j"}`, "<apps/>", "job0\t1\t1\t1\t1\t1", "2024-01-01 10:00:00,000 INFO a.b=c",
	} {
		if IsConfiguration(newFileSet(text), "f") {
			t.Errorf("%q is detected as a configuration", text)
		}
	}
}

func TestReadFileRejectsInvalidInput(t *testing.T) {
	for text, expected := range map[string]string{
		"yarn.a=1\nyarn.b 2": "f:2: expected KEY=VALUE",
		"# empty":            "contains no property",
		`{"apps":{}}`:        "contains no property",
		"{\"property\":[\n{\"name\":\"yarn.a\"}]}":  "f:2: a property requires",
		"{\"Properties\":{\n\"yarn.a\":[1]}}":       "f:2: yarn.a must be a string",
		"{\"properties\":[\n{\"key\":":              "f:2: invalid JSON",
		`{"queues":[{"maxResources":{"disks":1}}]}`: `has the key "disks"`,
		strings.Repeat("[", 300):                    "nested more than 200",

		"[" + strings.Repeat("[0,0,0,0],", 200_001): "more than 1000000 values",
	} {
		_, err := ReadFile(newFileSet(text), "f")
		if !source.IsInputError(err) || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.60q: expected an input error containing %q, actual %v", text, expected, err)
		}
	}
}

type allowEverything struct{}

func (allowEverything) AllowsProperty(string, string) bool { return true }
func (allowEverything) AllowsElement(string) bool          { return true }

// FuzzReadFile checks that the stored copy of any valid file has the same properties on the same lines.
func FuzzReadFile(f *testing.F) {
	f.Add(clouderaAllocations)
	f.Add("a.b=\xea\x00")
	for _, text := range propertyFormats {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		files := newFileSet(text)
		IsConfiguration(files, "f")
		file, err := ReadFile(files, "f")
		if err != nil {
			if !source.IsInputError(err) {
				t.Fatalf("expected an input error, actual %v", err)
			}
			return
		}
		if file.Root.Name == "configuration" {
			stored, err := ReadFile(files.RedactFiles(allowEverything{}), "f")
			if err != nil {
				t.Fatal(err)
			}
			if actual := listProperties(stored); !slices.Equal(actual, listProperties(file)) {
				t.Errorf("expected %q, actual %q", listProperties(file), actual)
			}
		}
	})
}
