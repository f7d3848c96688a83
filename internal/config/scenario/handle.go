package scenario

// Handle is an opaque reference to a Scenario, and the underlying type of the public cluster.Scenario. Code in this
// module converts between the two types to reach the Scenario. Other modules cannot, because they cannot name Handle.
type Handle struct{ scenario *Scenario }

// NewHandle returns a reference to scenario.
func NewHandle(scenario *Scenario) *Handle { return &Handle{scenario: scenario} }

// Unwrap returns the Scenario that h refers to.
func (h *Handle) Unwrap() *Scenario { return h.scenario }
