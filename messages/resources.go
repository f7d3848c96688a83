package messages

import "slices"

// MaxCustomResources is the maximum number of resource types besides memory and vcores.
const MaxCustomResources = 4

// Resources is a resource vector, as Hadoop's Resource. Custom holds the types of yarn.resource-types, such as GPUs, in
// the order of their declaration.
type Resources struct {
	MemoryMB int64
	VCores   int64
	Custom   [MaxCustomResources]int64
}

// DimensionCount is the number of dimensions of a [Resources]: memory (0), vcores (1), then the custom types.
const DimensionCount = 2 + MaxCustomResources

// FindDimension returns the dimension of the resource type that Hadoop calls name, or -1 if there is none. customNames
// lists the declared custom types.
func FindDimension(name string, customNames []string) int {
	switch name {
	case "memory", "memory-mb":
		return 0
	case "vcores":
		return 1
	}
	if index := slices.Index(customNames, name); index >= 0 {
		return 2 + index
	}
	return -1
}

// AmountAt returns the amount in dimension.
func (r Resources) AmountAt(dimension int) int64 {
	switch dimension {
	case 0:
		return r.MemoryMB
	case 1:
		return r.VCores
	}
	return r.Custom[dimension-2]
}

// SetAmount replaces the amount in dimension.
func (r *Resources) SetAmount(dimension int, amount int64) {
	switch dimension {
	case 0:
		r.MemoryMB = amount
	case 1:
		r.VCores = amount
	default:
		r.Custom[dimension-2] = amount
	}
}

// Add returns r + other.
func (r Resources) Add(other Resources) Resources {
	r.MemoryMB += other.MemoryMB
	r.VCores += other.VCores
	for i := range r.Custom {
		r.Custom[i] += other.Custom[i]
	}
	return r
}

// Sub returns r - other, which may be negative.
func (r Resources) Sub(other Resources) Resources {
	r.MemoryMB -= other.MemoryMB
	r.VCores -= other.VCores
	for i := range r.Custom {
		r.Custom[i] -= other.Custom[i]
	}
	return r
}

// MultiplyBy returns r scaled by factor.
func (r Resources) MultiplyBy(factor int64) Resources {
	r.MemoryMB *= factor
	r.VCores *= factor
	for i := range r.Custom {
		r.Custom[i] *= factor
	}
	return r
}

// Min returns the componentwise minimum of r and other.
func (r Resources) Min(other Resources) Resources {
	r.MemoryMB = min(r.MemoryMB, other.MemoryMB)
	r.VCores = min(r.VCores, other.VCores)
	for i := range r.Custom {
		r.Custom[i] = min(r.Custom[i], other.Custom[i])
	}
	return r
}

// Max returns the componentwise maximum of r and other.
func (r Resources) Max(other Resources) Resources {
	r.MemoryMB = max(r.MemoryMB, other.MemoryMB)
	r.VCores = max(r.VCores, other.VCores)
	for i := range r.Custom {
		r.Custom[i] = max(r.Custom[i], other.Custom[i])
	}
	return r
}

// FitsIn reports whether r is at most available in every dimension.
func (r Resources) FitsIn(available Resources) bool {
	if r.MemoryMB > available.MemoryMB || r.VCores > available.VCores {
		return false
	}
	for i := range r.Custom {
		if r.Custom[i] > available.Custom[i] {
			return false
		}
	}
	return true
}

// IsZero reports whether every amount is zero.
func (r Resources) IsZero() bool { return r == Resources{} }
