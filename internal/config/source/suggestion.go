package source

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	// maxSuggestionDistance is the largest edit distance that FindClosestMatch accepts, for the longest names.
	maxSuggestionDistance = 4
	// maxListedCandidates is the largest number of candidates that FormatSuggestion lists in full.
	maxListedCandidates = 24
	// truncatedListLength is the number of candidates that it lists if there are more.
	truncatedListLength = 4
)

// FindClosestMatch returns the candidate of which name is most likely a misspelling, or "" if no candidate is similar.
// The accepted edit distance grows with the length of name.
func FindClosestMatch(name string, candidates []string) string {
	return FindMatchWithinDistance(min(len(name)/3+1, maxSuggestionDistance), name, candidates)
}

// FindMatchWithinDistance returns the first candidate with the smallest case-insensitive Levenshtein distance to name.
// It returns "" unless that distance is at most maxDistance and less than the length of name.
func FindMatchWithinDistance(maxDistance int, name string, candidates []string) string {
	name = strings.ToLower(name)
	bestMatch := ""
	bestDistance := maxDistance + 1
	for _, candidate := range candidates {
		lengthDifference := len(candidate) - len(name)
		if max(lengthDifference, -lengthDifference) >= bestDistance {
			continue
		}
		distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate))
		if distance < min(bestDistance, len(name)) {
			bestMatch = candidate
			bestDistance = distance
		}
	}
	return bestMatch
}

// FormatSuggestion returns the last clause of an error message about an unknown name: the closest match among
// candidates if there is one, otherwise the list of candidates.
func FormatSuggestion(name string, candidates []string) string {
	closestMatch := FindClosestMatch(name, candidates)
	switch {
	case closestMatch != "":
		return fmt.Sprintf("did you mean %s?", closestMatch)
	case len(candidates) == 0:
		return "none are defined"
	case len(candidates) > maxListedCandidates:
		listed := strings.Join(candidates[:truncatedListLength], ", ")
		return fmt.Sprintf("the choices are %s and %d more", listed, len(candidates)-truncatedListLength)
	}
	return "the choices are " + strings.Join(candidates, ", ")
}
