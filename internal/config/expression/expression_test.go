package expression

import (
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/results"
)

// newTestSummary returns a run in which "etl" has started with one container, and "adhoc" is waiting.
func newTestSummary() *results.Summary {
	metrics := results.Metrics{Granted: 1}
	return &results.Summary{
		Totals: results.Totals{Queue: results.Queue{Metrics: metrics}},
		Queues: map[string]*results.Queue{"root.a": {Metrics: metrics}},
		Apps: map[string]*results.App{
			"etl":   {State: results.StateRunning, StartS: new(7.0), Metrics: metrics},
			"adhoc": {State: results.StateWaiting},
		},
	}
}

func TestConditionErrorsNameTheCause(t *testing.T) {
	summary := newTestSummary()
	for condition, expected := range map[string]string{
		"totals.kiled == 0":            "kiled",
		"totals.killed":                "expected bool",
		"totals.killed <":              "unexpected token",
		"totals.granted > 5":           "does not hold: totals.granted is 1",
		"apps.typo.killed == 0":        `no app "typo"`,
		`queues["root"].killed == 0`:   `no leaf queue "root"`,
		"apps.etl.finish_s < 100":      "apps.etl.finish_s is null",
		`apps.etl.state == "finished"`: "apps.etl.state is running",
	} {
		expression, err := CompileCondition(condition)
		if err == nil {
			err = expression.CheckCondition(summary)
		}
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: error is %v, expected it to contain %q", condition, err, expected)
		}
	}
}

func TestEvaluateNumber(t *testing.T) {
	summary := newTestSummary()
	for text, expected := range map[string]float64{
		"totals.granted":                  1,
		"apps.etl.start_s":                7,
		"sum(values(apps), .granted) / 2": 0.5,
	} {
		if actual, err := testutil.Must(CompileNumber(text)).EvaluateNumber(summary); actual != expected || err != nil {
			t.Errorf("%s is %v, error %v; expected %v", text, actual, err, expected)
		}
	}
}
