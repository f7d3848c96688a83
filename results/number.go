package results

import (
	"encoding/json"
	"math"
)

// Number is a value that can be unbounded. JSON has no infinity, so that is encoded as null.
type Number float64

// IsFinite reports whether n is neither infinite nor NaN.
func (n Number) IsFinite() bool { return !math.IsInf(float64(n), 0) && !math.IsNaN(float64(n)) }

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.IsFinite() {
		return json.Marshal(nil)
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON implements [json.Unmarshaler]. It decodes null as positive infinity.
func (n *Number) UnmarshalJSON(data []byte) error {
	*n = Number(math.Inf(1)) // Decoding null leaves a float64 unchanged.
	return json.Unmarshal(data, (*float64)(n))
}

// Distribution summarizes a value over a set of applications. All fields are zero if the set is empty. A field is
// infinite, and null in JSON, if it is unbounded or if no application of the set has a value.
type Distribution struct {
	Mean float64 `json:"mean" expr:"mean"`
	P95  float64 `json:"p95" expr:"p95"`
	Max  float64 `json:"max" expr:"max"`
}

// encodedDistribution is the JSON form of a Distribution.
type encodedDistribution struct {
	Mean Number `json:"mean"`
	P95  Number `json:"p95"`
	Max  Number `json:"max"`
}

// MarshalJSON implements [json.Marshaler].
func (d Distribution) MarshalJSON() ([]byte, error) {
	return json.Marshal(encodedDistribution{Mean: Number(d.Mean), P95: Number(d.P95), Max: Number(d.Max)})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (d *Distribution) UnmarshalJSON(data []byte) error {
	var encoded encodedDistribution
	err := json.Unmarshal(data, &encoded)
	*d = Distribution{Mean: float64(encoded.Mean), P95: float64(encoded.P95), Max: float64(encoded.Max)}
	return err
}
