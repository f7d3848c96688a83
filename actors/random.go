package actors

import (
	"hash/fnv"
	"math/bits"
)

// Key identifies one random value. Values are a hash of the seed and a key, not successive outputs of a generator, so
// two policies with the same seed get the same workload, and removing one fault does not change the others.
type Key uint64

// KeyOf returns the root key for name, such as "task duration". Changing a name changes every result that uses it.
func KeyOf(name string) Key {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // Writing to a hash.Hash never fails.
	return Key(hash.Sum64())
}

// DeriveKey returns the child of k for part, such as an id or an index.
func (k Key) DeriveKey(part uint64) Key { return Key(mixBits(uint64(k)*goldenGamma + part)) }

// ComputeRandomValue returns the uniformly distributed value for key under seed.
func ComputeRandomValue(seed uint64, key Key) uint64 {
	return mixBits(mixBits(seed+goldenGamma) ^ uint64(key))
}

// SampleUniform maps randomValue uniformly to the closed interval [low, high].
func SampleUniform(randomValue uint64, low, high int64) int64 {
	offset, _ := bits.Mul64(randomValue, uint64(high-low)+1)
	return low + int64(offset)
}

// SampleBernoulli maps randomValue to true with the given probability.
func SampleBernoulli(randomValue uint64, probability float64) bool {
	// The top 53 bits convert to float64 exactly.
	return float64(randomValue>>11) < probability*(1<<53)
}

// goldenGamma is the increment of SplitMix64.
const goldenGamma = 0x9e3779b97f4a7c15

// mixBits is the output function of SplitMix64.
func mixBits(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
