package experiment

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/samplemv"

	"github.com/yarnlab/yarnlab/results"
)

const (
	// populationSize is the number of points in a CMA-ES generation. It is a constant, so that the number of cores
	// does not change the result.
	populationSize = 10

	// [optimize.CmaEsChol] does not apply its step size when it samples, so its distribution hardly contracts. The
	// optimizer therefore restarts it from the best point every generationsPerRestart generations, and multiplies the
	// standard deviation by standardDeviationDecay.
	generationsPerRestart  = 2
	standardDeviationDecay = 0.6

	// initialStandardDeviation is a fraction of the range of each dimension.
	initialStandardDeviation = 0.2
	// minStandardDeviation is about the resolution of a range. Below it most points would repeat an earlier trial, so
	// the standard deviation is reset to initialStandardDeviation.
	minStandardDeviation = 0.015
)

// optimizer minimizes a function over the unit cube. It uses only the order of the trials (see compareTrials), so
// constraints need no penalty term.
type optimizer struct {
	dimensionCount int
	random         rand.Source
	// evaluatePoints returns the trial at each point. It receives a whole generation, which it can run in parallel.
	evaluatePoints func(points [][]float64) ([]*results.Trial, error)

	bestPoint []float64
	bestTrial *results.Trial
}

// minimizeObjective evaluates pointCount points. At least a third are a Latin hypercube sample of the whole cube,
// because a scheduler's metrics are constant over wide ranges and then jump, which a local search would miss. CMA-ES
// chooses the rest, around the best point.
func (o *optimizer) minimizeObjective(pointCount int) error {
	generationCount := pointCount * 2 / 3 / populationSize
	if _, err := o.rankPoints(o.sampleLatinHypercube(pointCount - generationCount*populationSize)); err != nil {
		return err
	}
	standardDeviation := initialStandardDeviation
	for remaining := generationCount; remaining > 0; remaining -= generationsPerRestart {
		if err := o.runCMAES(standardDeviation, min(remaining, generationsPerRestart)); err != nil {
			return err
		}
		standardDeviation *= standardDeviationDecay
		if standardDeviation < minStandardDeviation {
			standardDeviation = initialStandardDeviation
		}
	}
	return nil
}

func (o *optimizer) sampleLatinHypercube(pointCount int) [][]float64 {
	samples := mat.NewDense(pointCount, o.dimensionCount, nil)
	samplemv.LatinHypercube{Q: distmv.NewUnitUniform(o.dimensionCount, o.random), Src: o.random}.Sample(samples)
	points := make([][]float64, pointCount)
	for i := range points {
		points[i] = samples.RawRowView(i)
	}
	return points
}

// rankPoints evaluates points, updates the best point, and returns the rank of each, where 0 is the best. It clamps a
// point outside the cube to the boundary, which is how the ends of a range get evaluated.
func (o *optimizer) rankPoints(points [][]float64) ([]int, error) {
	clampedPoints := make([][]float64, len(points))
	for i, point := range points {
		for _, coordinate := range point {
			clampedPoints[i] = append(clampedPoints[i], min(max(coordinate, 0), 1))
		}
	}
	trials, err := o.evaluatePoints(clampedPoints)
	if err != nil {
		return nil, err
	}
	sortedTrials := slices.SortedStableFunc(slices.Values(trials), compareTrials)
	ranks := make([]int, len(trials))
	for i, trial := range trials {
		ranks[i] = slices.Index(sortedTrials, trial)
		if o.bestTrial == nil || compareTrials(trial, o.bestTrial) < 0 {
			o.bestTrial = trial
			o.bestPoint = clampedPoints[i]
		}
	}
	return ranks, nil
}

// runCMAES runs generationCount generations, starting from an isotropic normal distribution around the best point.
//
// It drives the channels of [optimize.Method] directly, because [optimize.Minimize] evaluates each point separately,
// whereas a rank depends on the whole generation.
func (o *optimizer) runCMAES(standardDeviation float64, generationCount int) error {
	// The Cholesky factor of an isotropic covariance matrix has the standard deviation on its diagonal.
	diagonal := slices.Repeat([]float64{standardDeviation}, o.dimensionCount)
	var covariance mat.Cholesky
	covariance.SetFromU(mat.NewDiagDense(o.dimensionCount, diagonal))
	method := &optimize.CmaEsChol{
		InitStepSize: 1,
		InitCholesky: &covariance,
		Population:   populationSize,
		ForgetBest:   true, // Ranks are not comparable between generations.
		Src:          o.random,
	}
	tasks := make([]optimize.Task, method.Init(o.dimensionCount, populationSize))
	for i := range tasks {
		tasks[i].Location = &optimize.Location{X: slices.Clone(o.bestPoint)}
	}
	operations := make(chan optimize.Task, populationSize)
	results := make(chan optimize.Task, populationSize)
	go method.Run(operations, results, tasks)
	defer stopMethod(operations, results)

	for range generationCount {
		if err := o.evaluateGeneration(operations, results); err != nil {
			return err
		}
		endOfGeneration := <-operations
		if endOfGeneration.Op == optimize.MethodDone {
			_, err := method.Status()
			return err
		}
		results <- endOfGeneration
	}
	return nil
}

// evaluateGeneration receives the points of one generation from operations, and sends their ranks to results.
func (o *optimizer) evaluateGeneration(operations <-chan optimize.Task, results chan<- optimize.Task) error {
	generation := make([]optimize.Task, populationSize)
	points := make([][]float64, populationSize)
	for i := range generation {
		generation[i] = <-operations
		points[i] = generation[i].X
	}
	ranks, err := o.rankPoints(points)
	if err != nil {
		return err
	}
	for i, task := range generation {
		task.F = float64(ranks[i])
		results <- task
	}
	return nil
}

// stopMethod follows the shutdown protocol of [optimize.Method], and returns when the method has closed operations.
func stopMethod(operations <-chan optimize.Task, results chan<- optimize.Task) {
	results <- optimize.Task{Op: optimize.PostIteration}
	close(results)
	for range operations { //nolint:revive // The method has sampled one more generation, which is discarded.
	}
}
