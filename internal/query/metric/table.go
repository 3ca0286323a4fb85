package metric

import (
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/message"
)

const (
	// MaxTableValues keeps the check of all triangles to a few seconds.
	MaxTableValues = 1000
	tableBits      = 40
	// tableTolerance forgives the last digits of distances that were computed in floats.
	tableTolerance = 1e-9
)

// A DistanceTable is a space whose distances are listed.
type DistanceTable struct {
	units [][]uint64
	valueSet
}

// NewTable checks that distances are a metric.
//
// It then rounds them down, and shortens any that a detour beats. So the result is an
// exact metric that is nowhere above the user's, whatever the tolerance let through.
func NewTable(names []string, distances [][]float64) (*DistanceTable, error) {
	if len(names) > MaxTableValues {
		return nil, message.WithRemedy(fmt.Errorf("the table of distances has %s, and the limit is %s", message.Count(len(names), "value"), message.Number(MaxTableValues)),
			"Describe so many values by clusters or embeddings.")
	}
	list, err := newList(names)
	if err != nil {
		return nil, err
	}
	if len(distances) != len(names) || slices.ContainsFunc(distances, func(row []float64) bool { return len(row) != len(names) }) {
		return nil, message.WithRemedy(fmt.Errorf("the table of distances is not %d by %d", len(names), len(names)), "Give each value a row and a column.")
	}
	longest, err := checkPairs(names, distances)
	if err == nil {
		err = checkTriangles(names, distances)
	}
	if err != nil {
		return nil, fmt.Errorf("the distances are not a metric: %w", err)
	}
	t := &DistanceTable{valueSet: valueSet{list, Scale{Unit: unitFor(longest, tableBits)}}, units: make([][]uint64, len(names))}
	t.scale.Diameter = uint64(longest / t.scale.Unit)
	for a, row := range distances {
		for b, distance := range row {
			t.units[a] = append(t.units[a], uint64(min(distance, distances[b][a])/t.scale.Unit))
		}
	}
	for via, onward := range t.units {
		for _, row := range t.units {
			for to, rest := range onward {
				row[to] = min(row[to], row[via]+rest)
			}
		}
	}
	return t, nil
}

func checkPairs(names []string, distances [][]float64) (longest float64, err error) {
	for a, row := range distances {
		for b, distance := range row {
			switch back := distances[b][a]; {
			case a == b && distance != 0:
				return 0, message.WithRemedy(fmt.Errorf("%.60q is %v from itself", names[a], distance), "Put 0 on the diagonal.")
			case a != b && !(distance >= MinLength && distance <= MaxLength):
				return 0, message.WithRemedy(fmt.Errorf("%.60q is %v from %.60q", names[a], distance, names[b]), "Give different values a finite distance above 0, or merge them.")
			case distance > back*(1+tableTolerance):
				return 0, message.WithRemedy(fmt.Errorf("%.60q to %.60q is %v, but the way back is %v", names[a], names[b], distance, back), "Use the smaller for both.")
			}
			longest = max(longest, distance)
		}
	}
	return longest, nil
}

func checkTriangles(names []string, distances [][]float64) error {
	for from, row := range distances {
		for via, onward := range distances {
			for to, rest := range onward {
				if detour := row[via] + rest; row[to] > detour*(1+tableTolerance) {
					return message.WithRemedy(fmt.Errorf("%.60q to %.60q is %v, but only %.10g by way of %.60q", names[from], names[to], row[to], detour, names[via]),
						"Replace each distance by that of the shortest route.")
				}
			}
		}
	}
	return nil
}

// Distance returns the distance in units.
func (t *DistanceTable) Distance(a, b Item) uint64 { return t.units[a][b] }
