package main

import (
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/bench/internal/must"
	"github.com/moraine/moraine/emd"
)

// A population is people's points in a square.
type population struct {
	name   string
	corner [2]float64
	side   float64
	people [][]emd.Item
}

func (p population) space() *emd.Space {
	return must.Get(emd.Plane(emd.At(p.corner[0], p.corner[1]), emd.At(p.corner[0]+p.side, p.corner[1]+p.side)))
}

// storms reads the columns storm, latitude and longitude.
func storms(folder string) population {
	file := must.Get(os.Open(filepath.Join(folder, "storms.csv")))
	defer file.Close()
	p, numbers := population{name: "storms", corner: [2]float64{-110, -20}, side: 110}, map[string]int{}
	for _, record := range must.Get(csv.NewReader(file).ReadAll())[1:] {
		if _, known := numbers[record[0]]; !known {
			numbers[record[0]], p.people = len(p.people), append(p.people, nil)
		}
		person := &p.people[numbers[record[0]]]
		*person = append(*person, emd.At(must.Get(strconv.ParseFloat(record[2], 64)), must.Get(strconv.ParseFloat(record[1], 64))))
	}
	return p
}

// city simulates people in a square of 32 km. Each goes home, to work and along the
// way between. With no size given, sizes vary widely around 15.
func city(people, size int) population {
	const side, districts = 32, 25
	random := rand.New(rand.NewPCG(7, 7))
	type district struct{ x, y, spread float64 }
	var all [districts]district
	for i := range all {
		all[i] = district{x: 3 + 26*random.Float64(), y: 3 + 26*random.Float64(), spread: 0.2 * math.Pow(10, random.Float64())}
	}
	somewhere := func(skew float64) (x, y float64) {
		d := all[int(districts*math.Pow(random.Float64(), skew))]
		return d.x + d.spread*random.NormFloat64(), d.y + d.spread*random.NormFloat64()
	}
	p := population{name: "city of " + strconv.Itoa(people), side: side, people: make([][]emd.Item, people)}
	for i := range p.people {
		homeX, homeY := somewhere(1.5)
		workX, workY := somewhere(4)
		visits := size
		if size == 0 {
			visits = 1 + int(15*math.Exp(random.NormFloat64()))
		}
		for range visits {
			way := max(0, min(6*random.Float64()-3, 1))
			along := func(from, to float64) float64 { return max(0, min(from+way*(to-from)+0.1*random.NormFloat64(), side)) }
			p.people[i] = append(p.people[i], emd.At(along(homeX, workX), along(homeY, workY)))
		}
	}
	return p
}

// favourites simulates people who each pick so many of some values. The values come in
// runs of ten. Both the runs and the values in each are popular by a power law, and half of a
// person's picks are from a run of their own.
func favourites(people, size int, names []string) [][]emd.Item {
	random := rand.New(rand.NewPCG(8, 8))
	popular := func(n int) int { return int(math.Pow(float64(n+1), random.Float64())) - 1 }
	all := make([][]emd.Item, people)
	for i := range all {
		own := popular(len(names) / 10)
		for range size {
			run := popular(len(names) / 10)
			if random.IntN(2) == 0 {
				run = own
			}
			all[i] = append(all[i], emd.Value(names[10*run+popular(10)]))
		}
	}
	return all
}

// vocabulary simulates words in topics of ten, as unit vectors.
func vocabulary(words, dimensions int) (names []string, vectors [][]float64) {
	random := rand.New(rand.NewPCG(9, 9))
	topic := make([]float64, dimensions)
	for word := range words {
		vector := make([]float64, dimensions)
		for i := range vector {
			if word%10 == 0 {
				topic[i] = random.NormFloat64()
			}
			vector[i] = topic[i] + 0.25*random.NormFloat64()
		}
		floats.Scale(1/floats.Norm(vector, 2), vector)
		names, vectors = append(names, "w"+strconv.Itoa(word)), append(vectors, vector)
	}
	return names, vectors
}
