package replay

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

const singleQueueCase = `one queue
-- capacity-scheduler.xml --
<configuration>
<property><name>yarn.scheduler.capacity.root.queues</name><value>a</value></property>
<property><name>yarn.scheduler.capacity.root.a.capacity</name><value>100</value></property>
</configuration>
-- steps --
node n1 /r1 4096,4
submit a1 queue=a user=u am=1024,1
> accept a1 root.a
beat
> grant a1.1 n1 1024,1 priority=0
`

func TestInvalidStepErrorHasLineNumber(t *testing.T) {
	for step, expected := range map[string]string{
		"bet":                 `unknown step "bet"`,
		"ask a1 2":            "wrong number of arguments (2); usage: ask APP COUNT SIZE",
		"avoid a1":            "wrong number of arguments (1); usage: avoid APP NODE…",
		"monitor now":         "wrong number of arguments (1); usage: monitor",
		"ask a1 2 1024":       `"1024" is not a size`,
		"ask a1 two 1024,1":   `"two" is not an integer`,
		"ask a1 2 1,1,gpu:1":  `resource type "gpu" is not declared`,
		"ask a1 2 1,1 prio=2": `ask has no option "prio"`,
		"ask a2 2 1024,1":     "unknown app a2",
		"exit a1.2":           "unknown container a1.2",
		"exit a1.1 cause=age": `"age" is not a cause`,
		"beat n2":             "unknown node n2",
		"node n1 /r1 4096,4":  "node n1 is already registered",
		"submit a1 am=1,1":    "the name must be unique",
		"at -1":               "time -1 is before the current time",
		"refresh 1":           "no files in the directory refresh-1/",
	} {
		cases := testutil.Must(ParseCases("case", []byte(singleQueueCase+step+"\n")))
		_, err := CheckCase(cases[0])
		hasPosition := source.IsInputError(err) && strings.HasPrefix(err.Error(), "case:13: ")
		if !hasPosition || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: expected an error on line 13 that contains %q, actual %v", step, expected, err)
		}
	}
}

func TestEscapedNameRoundTripsThroughStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringN(1, 20, -1).Draw(t, "name")
		step := parseStep("submit " + escapeName(name) + " " + formatOption("user", name))
		if len(step.args) != 1 || unescapeName(step.args[0]) != name || step.options["user"] != name {
			t.Fatalf("expected %q as the argument and as the option user, actual %+v", name, step)
		}
	})
}

// FuzzCase checks that no input makes the parser or the runner panic, and that a case is unchanged by writing and
// parsing it.
func FuzzCase(f *testing.F) {
	f.Add([]byte(singleQueueCase + "ask a1 3 1024,1 on=n1\nask a1 3 1024,1\npoll show=headroom\nbeat\n" +
		"release a1.2\nmonitor\nqueues\nfinish a1\nlose n1\n"))
	f.Add([]byte(singleQueueCase + "manual\nsubmit b id=9 queue=a user=u am=1,1\nstart b\nbeat\nregister b\n" +
		"run a1.1\nexit a1.1 cause=failed\navoid b n1\nallow b n1\nexpire a1.1\nsilence b\nunregister b\nkill b\n" +
		"timers\nat 5\nlabel x shared\n-- end --\n-- steps --\r\n# done"))
	f.Fuzz(func(t *testing.T, text []byte) {
		cases, err := ParseCases("case", text)
		if err != nil {
			return
		}
		for _, testCase := range cases {
			if _, err := RunCase(testCase); err != nil && !source.IsInputError(err) {
				t.Errorf("expected an error with a position, actual %v", err)
			}
			assertCaseRoundTrips(t, testCase)
		}
	})
}

func assertCaseRoundTrips(t *testing.T, expected *Case) {
	t.Helper()
	var text bytes.Buffer
	if err := expected.WriteWithOutput(&text); err != nil {
		t.Fatal(err)
	}
	cases, err := ParseCases("case", text.Bytes())
	if err != nil {
		t.Fatalf("parsing the written case: %v\n%s", err, &text)
	}
	actual := cases[0]
	isSameStep := func(a, b Step) bool { return a.Text == b.Text && reflect.DeepEqual(a.Output, b.Output) }
	if !slices.Equal(actual.Header, expected.Header) || !slices.EqualFunc(actual.Steps, expected.Steps, isSameStep) {
		t.Errorf("writing and parsing changed the case:\n%s", &text)
	}
}
