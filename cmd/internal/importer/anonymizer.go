package importer

import (
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/scheduler"
)

// The prefixes of pseudonyms. Each has its own sequence of numbers.
const (
	appPrefix   = "app"
	userPrefix  = "user"
	queuePrefix = "queue"
	labelPrefix = "label"
	rackPrefix  = "/rack"
)

// anonymizer replaces names with pseudonyms, which it numbers in order of first use. If it is disabled, it returns
// all names unchanged.
type anonymizer struct {
	isEnabled     bool
	pseudonyms    map[pseudonymKey]string
	countByPrefix map[string]int
}

type pseudonymKey struct{ prefix, name string }

func newAnonymizer(isEnabled bool) *anonymizer {
	return &anonymizer{isEnabled: isEnabled, pseudonyms: map[pseudonymKey]string{}, countByPrefix: map[string]int{}}
}

// anonymizeName returns the pseudonym of name: prefix followed by a number. It preserves "" and the wildcard "*".
func (a *anonymizer) anonymizeName(prefix, name string) string {
	if !a.isEnabled || name == "" || name == "*" {
		return name
	}
	key := pseudonymKey{prefix: prefix, name: name}
	pseudonym, ok := a.pseudonyms[key]
	if !ok {
		a.countByPrefix[prefix]++
		pseudonym = prefix + strconv.Itoa(a.countByPrefix[prefix])
		a.pseudonyms[key] = pseudonym
	}
	return pseudonym
}

// anonymizeQueuePath anonymizes each component of path except "root" and "default", which are special to Hadoop.
func (a *anonymizer) anonymizeQueuePath(path string) string {
	components := strings.Split(path, ".")
	for i, name := range components {
		if name != scheduler.RootQueuePath && name != defaultQueueName {
			components[i] = a.anonymizeName(queuePrefix, name)
		}
	}
	return strings.Join(components, ".")
}
