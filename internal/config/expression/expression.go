// Package expression compiles and evaluates expr-lang expressions over a [results.Summary]: a scenario's expect
// conditions, and the objective and constraints of a search. Of this module, it may import only results.
package expression

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/yarnlab/yarnlab/results"
)

// Expression is a compiled and type-checked expr-lang expression over a summary. It is safe for concurrent use.
type Expression struct {
	Text       string // The source text.
	program    *vm.Program
	references referenceCollector
}

// CompileCondition compiles a boolean expression, such as an entry of a scenario's `expect` list.
func CompileCondition(text string) (*Expression, error) {
	return compileExpression(text, expr.AsBool())
}

// CompileNumber compiles a numeric expression.
func CompileNumber(text string) (*Expression, error) {
	expression, err := compileExpression(text, expr.AsAny())
	if err == nil && expression.program.Node().Type() == reflect.TypeFor[*float64]() {
		return expression, nil // A nullable time such as finish_s, which expr.AsFloat64 rejects.
	}
	return compileExpression(text, expr.AsFloat64())
}

func compileExpression(text string, resultType expr.Option) (*Expression, error) {
	// The builtin now() is disabled so that the result depends only on the summary.
	program, err := expr.Compile(text, expr.Env(&results.Summary{}), resultType,
		expr.DisableBuiltin("now"), expr.Optimize(false))
	if err != nil {
		err = simplifyExprError(err)
		if hasUnknownName(text) {
			const examples = `totals.job_s.mean, queues["root.etl"].killed or apps["NAME"].finish_s`
			err = fmt.Errorf("%w; refer to a metric as in %s", err, examples)
		}
		return nil, fmt.Errorf("invalid expression %q: %w", text, err)
	}
	expression := &Expression{Text: text, program: program}
	root := program.Node()
	ast.Walk(&root, &expression.references)
	return expression, nil
}

// hasUnknownName reports whether text compiles only if undefined variables were allowed.
func hasUnknownName(text string) bool {
	_, strictErr := expr.Compile(text, expr.Env(&results.Summary{}))
	_, lenientErr := expr.Compile(text, expr.Env(&results.Summary{}), expr.AllowUndefinedVariables())
	return strictErr != nil && lenientErr == nil
}

// simplifyExprError removes the source snippet and the Go package qualifiers from an error of the expr library.
func simplifyExprError(err error) error {
	if sourceError, ok := errors.AsType[*file.Error](err); ok {
		return errors.New(strings.NewReplacer("*results.", "", "results.", "").Replace(sourceError.Message))
	}
	return err
}

// ReferencedApps returns the application names that the expression looks up, sorted. A scenario loader uses them to
// reject an unknown name before the run.
func (e *Expression) ReferencedApps() []string { return e.references.listKeys("apps") }

// ReferencedQueues returns the queue paths that the expression looks up, sorted.
func (e *Expression) ReferencedQueues() []string { return e.references.listKeys("queues") }

// CheckCondition returns nil if an expression from [CompileCondition] is true for summary. Otherwise the error
// contains the expression and the values that it refers to.
func (e *Expression) CheckCondition(summary *results.Summary) error {
	value, err := e.evaluateProgram(summary)
	if err == nil && value != true {
		return fmt.Errorf("%s does not hold%s", e.Text, e.formatReferencedValues(summary))
	}
	return err
}

// EvaluateNumber evaluates an expression from [CompileNumber]. It returns an error if the result is null or NaN.
func (e *Expression) EvaluateNumber(summary *results.Summary) (float64, error) {
	value, err := e.evaluateProgram(summary)
	number, isNumber := value.(float64)
	if err == nil && (!isNumber || math.IsNaN(number)) {
		err = fmt.Errorf("%s is not a number%s", e.Text, e.formatReferencedValues(summary))
	}
	return number, err
}

func (e *Expression) evaluateProgram(summary *results.Summary) (any, error) {
	for _, name := range e.ReferencedApps() {
		if summary.Apps[name] == nil {
			return nil, fmt.Errorf("%s cannot be evaluated: no app %q was submitted", e.Text, name)
		}
	}
	for _, path := range e.ReferencedQueues() {
		if summary.Queues[path] == nil {
			return nil, fmt.Errorf("%s cannot be evaluated: there is no leaf queue %q", e.Text, path)
		}
	}
	value, err := expr.Run(e.program, summary)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be evaluated (%w)%s",
			e.Text, simplifyExprError(err), e.formatReferencedValues(summary))
	}
	return dereferenceNullable(value), nil
}

// dereferenceNullable converts a *float64 to its value or to untyped nil, and returns any other value unchanged.
func dereferenceNullable(value any) any {
	pointer, isPointer := value.(*float64)
	switch {
	case !isPointer:
		return value
	case pointer == nil:
		return nil
	}
	return *pointer
}

// formatReferencedValues returns a suffix for an error message, such as ": totals.killed is 3". It is empty if the
// expression refers to no scalar.
func (e *Expression) formatReferencedValues(summary *results.Summary) string {
	var descriptions []string
	for _, path := range e.references.paths {
		value, err := expr.Eval(path, summary)
		if err != nil {
			continue // The path depends on its context, for example on the current element of a predicate.
		}
		switch value := dereferenceNullable(value).(type) {
		case nil:
			descriptions = append(descriptions, path+" is null")
		case string, int, int64, uint32, uint64, float64:
			descriptions = append(descriptions, fmt.Sprintf("%s is %v", path, value))
		}
	}
	if len(descriptions) == 0 {
		return ""
	}
	return ": " + strings.Join(descriptions, ", ")
}

// referenceCollector collects the parts of a summary that an expression refers to.
type referenceCollector struct {
	paths       []string                   // Identifiers and member accesses, such as "totals" and "totals.killed".
	keysByField map[string]map[string]bool // The constant keys that are looked up in each field of Summary.
}

// Visit implements [ast.Visitor].
func (c *referenceCollector) Visit(node *ast.Node) {
	switch typedNode := (*node).(type) {
	case *ast.IdentifierNode:
	case *ast.MemberNode:
		field, isField := typedNode.Node.(*ast.IdentifierNode)
		key, isConstantKey := typedNode.Property.(*ast.StringNode)
		if isField && isConstantKey {
			c.addKey(field.Value, key.Value)
		}
	default:
		return
	}
	if path := (*node).String(); !slices.Contains(c.paths, path) {
		c.paths = append(c.paths, path)
	}
}

func (c *referenceCollector) addKey(field, key string) {
	if c.keysByField == nil {
		c.keysByField = map[string]map[string]bool{}
	}
	if c.keysByField[field] == nil {
		c.keysByField[field] = map[string]bool{}
	}
	c.keysByField[field][key] = true
}

func (c *referenceCollector) listKeys(field string) []string {
	return slices.Sorted(maps.Keys(c.keysByField[field]))
}
