package capacity

import (
	"fmt"
	"strings"

	"github.com/yarnlab/yarnlab/scheduler"
)

// queueStore looks up the configuration of a queue by its full path, or by its short name if that is unambiguous. It is
// Hadoop's CSQueueStore.
type queueStore struct {
	byPath      map[string]*QueueConfig
	byShortName map[string][]*QueueConfig
}

func newQueueStore() *queueStore {
	return &queueStore{byPath: map[string]*QueueConfig{}, byShortName: map[string][]*QueueConfig{}}
}

func (s *queueStore) addSubtree(config *QueueConfig) {
	s.addQueue(config)
	for _, child := range config.Children {
		s.addSubtree(child)
	}
}

func (s *queueStore) addQueue(config *QueueConfig) {
	s.byPath[config.Path] = config
	s.byShortName[config.Name] = append(s.byShortName[config.Name], config)
}

// findConfig returns the queue with the full path or short name name, or nil if name is unknown or ambiguous.
func (s *queueStore) findConfig(name string) *QueueConfig {
	if config := s.byPath[name]; config != nil {
		return config
	}
	if matches := s.byShortName[name]; len(matches) == 1 {
		return matches[0]
	}
	return nil
}

// newLookupError returns the reason why findConfig(name) returns nil.
func (s *queueStore) newLookupError(name string) error {
	if matches := s.byShortName[name]; len(matches) > 1 {
		return fmt.Errorf("queue name %s is ambiguous: it matches %s and %s; use the full path",
			name, matches[0].Path, matches[1].Path)
	}
	return fmt.Errorf("queue %s does not exist", name)
}

func newNotLeafError(path string) error {
	return fmt.Errorf("queue %s is not a leaf queue; use a leaf queue under it", path)
}

// expandPath converts a path whose first component is a short name to a full path.
func (s *queueStore) expandPath(path string) (string, error) {
	firstName, _, _ := strings.Cut(path, ".")
	first := s.findConfig(firstName)
	if first == nil {
		return "", s.newLookupError(firstName)
	}
	return first.Path + path[len(firstName):], nil
}

// resolveLeafPath returns the full path for name. It must be an existing leaf queue or, if allowCreate is set, one that
// can be auto-created.
func (s *queueStore) resolveLeafPath(name string, allowCreate bool) (string, error) {
	if hasEmptyComponent(name) {
		return "", fmt.Errorf("queue path %q has an empty component", name)
	}
	path, err := s.expandPath(name)
	if err != nil {
		return "", err
	}
	if config := s.byPath[path]; config != nil {
		if !config.Leaf {
			return "", newNotLeafError(path)
		}
		return path, nil
	}
	if allowCreate && s.canAutoCreate(path) {
		return path, nil
	}
	return "", s.newLookupError(path)
}

// canAutoCreate reports whether the parent of path has auto-creation enabled or, if the parent does not exist, whether
// the grandparent has flexible auto-creation.
func (s *queueStore) canAutoCreate(path string) bool {
	parentPath := scheduler.ParentPath(path)
	if parent := s.byPath[parentPath]; parent != nil {
		return parent.AutoCreation != AutoCreationDisabled
	}
	grandparent := s.byPath[scheduler.ParentPath(parentPath)]
	return grandparent != nil && grandparent.AutoCreation == AutoCreationFlexible
}

// validateParentPath returns an error if no leaf queue can ever exist under name.
func (s *queueStore) validateParentPath(name string) error {
	path, err := s.expandPath(name)
	if err != nil {
		return err
	}
	config := s.byPath[path]
	parent := s.byPath[scheduler.ParentPath(path)]
	switch {
	case config != nil && config.Leaf:
		return fmt.Errorf("queue %s is a leaf queue and cannot have child queues", path)
	case config == nil && (parent == nil || parent.AutoCreation == AutoCreationDisabled):
		return s.newLookupError(path)
	}
	return nil
}

func hasEmptyComponent(path string) bool {
	return strings.Contains("."+path+".", "..")
}
