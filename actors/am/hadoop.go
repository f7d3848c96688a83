package am

// KindHadoop is the kind of an application that a real Hadoop client has submitted. `yarnlab serve` hosts its
// ApplicationMaster. A scenario file cannot name it.
const KindHadoop = "hadoop"

// The keys of Spec.Options for [KindHadoop], from the application's submission context.
const (
	// OptionUnmanaged is "true" if the ApplicationMaster runs outside the cluster, without a container.
	OptionUnmanaged = "unmanaged"
	// OptionMaxAttempts is Spec.MaxAttempts as a decimal number.
	OptionMaxAttempts = "max_attempts"
)

// missingProcess is the behavior of [KindHadoop] wherever no real ApplicationMaster replaces it.
type missingProcess struct{ Batch }

// Heartbeat implements [Behavior].
func (m missingProcess) Heartbeat() {
	m.Job.Fail("kind hadoop needs a real ApplicationMaster; submit it to yarnlab serve with a Hadoop client")
}
