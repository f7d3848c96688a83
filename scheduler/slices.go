package scheduler

import "slices"

// SortedSlice keeps Items sorted by Compare. Compare must be a total order that is zero only for identical items. The
// sort key of an item may change only while the item is not in Items.
type SortedSlice[T any] struct {
	Items   []T
	Compare func(a, b T) int
}

// InsertItem inserts item at its sorted position.
func (s *SortedSlice[T]) InsertItem(item T) {
	index, _ := slices.BinarySearchFunc(s.Items, item, s.Compare)
	s.Items = slices.Insert(s.Items, index, item)
}

// RemoveItem removes item, and reports whether it was present.
func (s *SortedSlice[T]) RemoveItem(item T) bool {
	index, found := slices.BinarySearchFunc(s.Items, item, s.Compare)
	if found {
		s.Items = slices.Delete(s.Items, index, index+1)
	}
	return found
}

// SetComparator replaces Compare and sorts Items by it.
func (s *SortedSlice[T]) SetComparator(compare func(a, b T) int) {
	s.Compare = compare
	slices.SortFunc(s.Items, compare)
}

// RemoveItem removes the first occurrence of item from items, preserving the order. Like [slices.Delete], it modifies
// the underlying array.
func RemoveItem[T comparable](items []T, item T) []T {
	if index := slices.Index(items, item); index >= 0 {
		return slices.Delete(items, index, index+1)
	}
	return items
}
