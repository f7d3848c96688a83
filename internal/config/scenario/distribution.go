package scenario

import (
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// Quantity is the type of the values of a Distribution.
type Quantity interface{ Duration | int }

// Variable is a field that has either a plain value of type F or, if it is written as a mapping, a Distribution of T.
type Variable[F any, T Quantity] struct {
	Fixed  F
	Random *Distribution[T]
}

// The types of the fields that accept a distribution.
type (
	// ArrivalInterval is the time between two submissions of a series.
	ArrivalInterval = Variable[Duration, Duration]
	// TaskCount is the number of tasks in a stage or group.
	TaskCount = Variable[*int, int]
	// TaskDuration is the work of one task.
	TaskDuration = Variable[DurationRange, Duration]
)

// Distribution is a probability distribution. Exactly one of its fields must be set.
type Distribution[T Quantity] struct {
	Origin      `yaml:"-"`
	Exponential *T            `yaml:"exponential,omitempty"`
	Lognormal   *Lognormal[T] `yaml:"lognormal,omitempty"`
	Pareto      *Pareto[T]    `yaml:"pareto,omitempty"`
	Empirical   []T           `yaml:"empirical,omitempty"`
}

// Lognormal has the parameters of a lognormal distribution.
type Lognormal[T Quantity] struct {
	Origin `yaml:"-"`
	Median T        `yaml:"median"`
	Sigma  *float64 `yaml:"sigma"`
}

// Pareto has the parameters of a Pareto distribution, which is bounded if Max is set.
type Pareto[T Quantity] struct {
	Origin `yaml:"-"`
	Min    T       `yaml:"min"`
	Shape  float64 `yaml:"shape"`
	Max    *T      `yaml:"max,omitempty"`
}

// MarshalYAML implements yaml.Marshaler.
func (v Variable[F, T]) MarshalYAML() (any, error) {
	if v.Random != nil {
		return v.Random, nil
	}
	return v.Fixed, nil
}

// variable gives the code that works by reflection access to any instantiation of Variable.
type variable interface {
	// listAlternatives returns the addressable fields Fixed and Random.
	listAlternatives() (fixed, random reflect.Value)
}

func (v *Variable[F, T]) listAlternatives() (fixed, random reflect.Value) {
	return reflect.ValueOf(&v.Fixed).Elem(), reflect.ValueOf(&v.Random).Elem()
}

// selectAlternative returns the field of target that node populates, or target itself if it is not a Variable.
func selectAlternative(target reflect.Value, node *yaml.Node) reflect.Value {
	alternatives, isVariable := target.Addr().Interface().(variable)
	if !isVariable {
		return target
	}
	fixed, random := alternatives.listAlternatives()
	if node.Kind == yaml.MappingNode {
		return random
	}
	return fixed
}

// prepareDistribution returns the field Random of alternatives, for an override of a parameter of the distribution
// familyName. A plain value, or a distribution of another family, is discarded.
func prepareDistribution(alternatives variable, familyName string) reflect.Value {
	fixed, random := alternatives.listAlternatives()
	fixed.SetZero()
	family, exists := listYAMLFields(random.Type().Elem()).findByName(familyName)
	if exists && !random.IsNil() && random.Elem().FieldByIndex(family.index).IsZero() {
		random.SetZero()
	}
	return random
}

// resolveDistribution validates d, the value of the field fieldName. It returns nil if d is nil.
func (d *Distribution[T]) resolveDistribution(fieldName string) (*actors.Distribution, error) {
	if d == nil {
		return nil, nil
	}
	var families []actors.Distribution
	var err error
	if d.Exponential != nil {
		families = append(families, actors.Distribution{Kind: actors.Exponential, Scale: float64(*d.Exponential)})
		if *d.Exponential == 0 {
			err = d.newFieldError("exponential", "%s: the mean of exponential must be positive", fieldName)
		}
	}
	if d.Lognormal != nil {
		families = append(families, d.Lognormal.convertParameters())
		err = d.Lognormal.validateParameters(fieldName)
	}
	if d.Pareto != nil {
		families = append(families, d.Pareto.convertParameters())
		err = d.Pareto.validateParameters(fieldName)
	}
	if len(d.Empirical) > 0 {
		families = append(families, convertEmpirical(d.Empirical))
	}
	if len(families) != 1 {
		return nil, source.Errorf(d.startPosition,
			"%s: a distribution has exactly one of exponential, lognormal, pareto and a non-empty empirical", fieldName)
	}
	return &families[0], err
}

func (l *Lognormal[T]) convertParameters() actors.Distribution {
	return actors.Distribution{Kind: actors.Lognormal, Scale: float64(l.Median), Shape: valueOrDefault(l.Sigma, 0)}
}

func (l *Lognormal[T]) validateParameters(fieldName string) error {
	switch {
	case l.Median == 0:
		return l.newFieldError("median", "%s: lognormal requires a positive median", fieldName)
	case l.Sigma == nil:
		return l.newFieldError("sigma",
			"%s: lognormal requires sigma, the standard deviation of the logarithm, such as 0.8", fieldName)
	}
	return nil
}

func (p *Pareto[T]) convertParameters() actors.Distribution {
	upperBound := float64(valueOrDefault(p.Max, 0))
	return actors.Distribution{Kind: actors.Pareto, Scale: float64(p.Min), Shape: p.Shape, Max: upperBound}
}

func (p *Pareto[T]) validateParameters(fieldName string) error {
	switch {
	case p.Min == 0:
		return p.newFieldError("min", "%s: pareto requires a positive min", fieldName)
	case p.Shape == 0:
		return p.newFieldError("shape", "%s: pareto requires a positive shape, such as 1.5", fieldName)
	case p.Max != nil && *p.Max < p.Min:
		return p.newFieldError("max", "%s: pareto's max %v is less than its min %v", fieldName, *p.Max, p.Min)
	}
	return nil
}

func convertEmpirical[T Quantity](values []T) actors.Distribution {
	distribution := actors.Distribution{Kind: actors.Empirical, Values: make([]float64, len(values))}
	for i, value := range values {
		distribution.Values[i] = float64(value)
	}
	slices.Sort(distribution.Values)
	return distribution
}
