package fair

import "github.com/yarnlab/yarnlab/messages"

// This file corresponds to Hadoop's ComputeFairShares. The fair share of a schedulable is its weight times
// a weight-to-resource ratio, clamped to its minimum and maximum share. Siblings have the same ratio: the
// lowest at which their shares sum to the parent's share.

// ratioSearchIterations is the length of Hadoop's binary search for the ratio. Because the search is
// truncated, the shares can sum to slightly more than the total.
const ratioSearchIterations = 25

// shareParameters holds the inputs to one schedulable's fair share of one resource type.
type shareParameters struct{ weight, minShare, maxShare float64 }

// shareGroup stands for count consecutive siblings with equal parameters, which shortens the search.
type shareGroup struct {
	parameters shareParameters
	count      int64
}

func (s *schedulable) extractShareParameters(dimension int) shareParameters {
	return shareParameters{
		weight:   float64(s.weight),
		minShare: float64(s.minShare.AmountAt(dimension)),
		maxShare: float64(s.maxShare.AmountAt(dimension)),
	}
}

func (p *shareParameters) computeShare(weightToResourceRatio float64) int64 {
	share := p.weight * weightToResourceRatio
	if share < p.minShare {
		share = p.minShare
	}
	if share > p.maxShare {
		share = p.maxShare
	}
	return int64(share)
}

// shareRatios holds the weight-to-resource ratio of each resource type that a scheduling policy divides.
type shareRatios struct {
	byDimension    [messages.DimensionCount]float64
	dimensionCount int
}

func (r *shareRatios) computeFairShare(sibling *schedulable) (fairShare Resources) {
	for dimension, ratio := range r.byDimension[:r.dimensionCount] {
		parameters := sibling.extractShareParameters(dimension)
		fairShare.SetAmount(dimension, parameters.computeShare(ratio))
	}
	return fairShare
}

// computeShareRatios returns the ratios that divide total among siblings under policy.
func (s *Scheduler) computeShareRatios(siblings []*schedulable, total Resources, policy SchedulingPolicy) shareRatios {
	ratios := shareRatios{dimensionCount: s.selectCalculator(policy).DimensionCount()}
	for dimension := range ratios.dimensionCount {
		groups := s.shareGroupBuffer[:0]
		var totalFixedShare, totalMaxShare int64
		for _, sibling := range siblings {
			if sibling.weight <= 0 { // Its share is its minimum share at any ratio.
				totalFixedShare += sibling.minShare.AmountAt(dimension)
				continue
			}
			totalMaxShare = min(totalMaxShare+sibling.maxShare.AmountAt(dimension), Unlimited)
			parameters := sibling.extractShareParameters(dimension)
			if last := len(groups) - 1; last >= 0 && groups[last].parameters == parameters {
				groups[last].count++
			} else {
				groups = append(groups, shareGroup{parameters: parameters, count: 1})
			}
		}
		s.shareGroupBuffer = groups
		divisible := min(max(total.AmountAt(dimension)-totalFixedShare, 0), totalMaxShare)
		ratios.byDimension[dimension] = findWeightToResourceRatio(groups, divisible)
	}
	return ratios
}

// findWeightToResourceRatio returns a ratio at which the shares of groups sum to total, or else the lowest
// ratio found at which they exceed it.
func findWeightToResourceRatio(groups []shareGroup, total int64) float64 {
	sumShares := func(ratio float64) (sum int64) {
		for i := range groups {
			sum = min(sum+groups[i].parameters.computeShare(ratio)*groups[i].count, 2*Unlimited)
		}
		return sum
	}
	low := 0.0
	high := 1.0
	for sumShares(high) < total {
		high *= 2
	}
	for range ratioSearchIterations {
		middle := (low + high) / 2
		switch sum := sumShares(middle); {
		case sum == total:
			return middle
		case sum < total:
			low = middle
		default:
			high = middle
		}
	}
	return high
}
