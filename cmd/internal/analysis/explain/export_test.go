package explain

// ListMechanismNames returns the name of every mechanism that can be detected.
func ListMechanismNames() (names []string) {
	for _, detector := range mechanismDetectors {
		names = append(names, detector.name)
	}
	return names
}
