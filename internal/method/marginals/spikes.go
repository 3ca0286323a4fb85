package marginals

import (
	"math"
	"slices"
)

// Ranges alone close in on a spike, such as a top-coded value, only if it is very
// heavy. But a spike stands out of the noise however finely the codes around it are
// cut, and finer cuts cost no more privacy. So a scan cuts the whole column very
// finely, each later pass does the same inside the peaks that the last one found,
// and only the counts that stand out are kept.

const (
	// A survey makes about allFineCuts, and no stretch gets more than mostFineCuts.
	allFineCuts, mostFineCuts, leastFineCuts = 1 << 14, 1 << 12, 16
	// falseAlarms is how many counts noise alone is expected to make stand out.
	falseAlarms = 0.05
	// A peak holds this many times the rows of either neighbour.
	peakRatio = 2
)

func fineCuts(stretches int) int { return max(leastFineCuts, min(allFineCuts/stretches, mostFineCuts)) }

// sift drops a survey's fine counts that do not stand out, and notes the peaks.
func (r *rangeLearner) sift(s *survey, deviation float64) {
	odds := math.Log(float64(len(s.counts)) / falseAlarms)
	threshold := deviation * math.Sqrt(2*odds)
	if r.budgets[0].IsPure() { // Laplace noise has the longer tail
		threshold = deviation * odds / math.Sqrt2
	}
	cells := histogram{domain: r.domain, starts: s.starts}
	for _, stretch := range s.fine {
		first, _ := slices.BinarySearch(s.starts, stretch.Low)
		end := first + 1
		for cells.codes(end-1).High < stretch.High {
			end++
		}
		counts := slices.Clone(s.counts[first:end])
		for i, count := range counts {
			codes := cells.codes(first + i)
			switch {
			case count < threshold:
				s.counts[first+i] = math.NaN()
			case !isPeak(counts, i):
			case codes.Low == codes.High:
				r.alone = append(r.alone, codes.Low)
			default:
				r.peaks = append(r.peaks, codes)
			}
		}
	}
}

// isPeak tells a spike from the slope or the edge of a dense region.
func isPeak(counts []float64, i int) bool {
	var sides [2]float64
	if i > 0 {
		sides[0] = counts[i-1]
	}
	if i+1 < len(counts) {
		sides[1] = counts[i+1]
	}
	return counts[i] > peakRatio*max(sides[0], sides[1])
}
