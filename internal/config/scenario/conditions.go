package scenario

import (
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/expression"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/results"
)

// Expectation is one entry of a scenario's expect field: a condition on the summary of a run, in expr-lang.
type Expectation struct {
	Text     string
	Position source.Position
}

// UnmarshalText implements encoding.TextUnmarshaler. It does not compile the expression.
func (e *Expectation) UnmarshalText(text []byte) error {
	e.Text = string(text)
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (e Expectation) MarshalText() ([]byte, error) { return []byte(e.Text), nil }

// Condition is a compiled Expectation.
type Condition struct {
	*expression.Expression
	Position source.Position
}

// CheckExpectations returns one error, with its position, for each condition that is false for summary.
func (s *Scenario) CheckExpectations(summary *results.Summary) []error {
	var unmet []error
	for _, condition := range s.Conditions {
		if err := condition.CheckCondition(summary); err != nil {
			unmet = append(unmet, source.WrapWithPosition(condition.Position, err))
		}
	}
	return unmet
}

// compileConditions compiles the expect field, and rejects conditions that no run could evaluate.
func (b *builder) compileConditions() error {
	for _, expectation := range b.Document.Expect {
		compile := func() (*expression.Expression, error) { return expression.CompileCondition(expectation.Text) }
		compiled, err := loadCached(b.inputs, compile, "expect", expectation.Text)
		if err != nil {
			return source.WrapWithPosition(expectation.Position, err)
		}
		condition := Condition{Expression: compiled, Position: expectation.Position}
		if err := b.validateReferences(condition); err != nil {
			return err
		}
		b.Conditions = append(b.Conditions, condition)
	}
	return nil
}

// validateReferences checks the applications and queues that condition refers to. Queues are resolved in
// the configuration after the last refresh.
func (b *builder) validateReferences(condition Condition) error {
	for _, name := range condition.ReferencedApps() {
		if !b.hasApp(name) {
			suggestion := source.FormatSuggestion(name, slices.Sorted(maps.Keys(b.appIDsByName)))
			return source.Errorf(condition.Position, "there is no app named %s; %s", name, suggestion)
		}
	}
	finalPeriod := &b.periods[len(b.periods)-1]
	for _, name := range condition.ReferencedQueues() {
		queue, err := finalPeriod.resolveQueue(name)
		if err != nil {
			return source.WrapWithPosition(condition.Position, err)
		}
		if queue != nil && queue.path != name {
			return source.Errorf(condition.Position,
				"the summary lists queues by their full path; write %s instead of %s", queue.path, name)
		}
	}
	return nil
}
