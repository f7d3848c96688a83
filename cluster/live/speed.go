package live

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Speed is the number of emulated seconds per wall-clock second.
type Speed float64

const (
	// MinSpeed is the lowest valid speed.
	MinSpeed Speed = 0.001
	// AutoSpeed runs as fast as the roles can keep up.
	AutoSpeed Speed = math.MaxFloat64
)

// ParseSpeed parses "auto", in any case, or a finite number of at least [MinSpeed].
func ParseSpeed(text string) (Speed, error) {
	if strings.EqualFold(text, "auto") {
		return AutoSpeed, nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !Speed(value).isValid() {
		return 0, fmt.Errorf("speed must be auto or a number of at least %s, got %q", MinSpeed, text)
	}
	return Speed(value), nil
}

// isValid is false for NaN and infinity too.
func (s Speed) isValid() bool { return MinSpeed <= s && s <= AutoSpeed }

// String returns the text that [ParseSpeed] parses as s.
func (s Speed) String() string {
	if s == AutoSpeed {
		return "auto"
	}
	return strconv.FormatFloat(float64(s), 'g', -1, 64)
}
