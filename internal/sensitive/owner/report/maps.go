package report

import (
	"bytes"
	"encoding/base64"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
)

const pairBins = 40

// A cell of fewer real rows than this is blank, so that no pixel is one person.
const fewestShown = 5

// blankFew treats the synthetic side alike, so that the two can be compared.
func blankFew(shares [2][]float64, realRows int) {
	for side := range shares {
		for cell, share := range shares[side] {
			if share*float64(realRows) < fewestShown-0.5 {
				shares[side][cell] = 0
			}
		}
	}
}

// A pairMap is the density of two columns, in the real table and in the synthetic.
type pairMap struct {
	Title      string
	Error      float64
	Images     [2]template.URL
	Aspect     float64 // width over height
	Across, Up string
	x, y       *axis
}

// newPairMap takes whose each row is, if people have several. Their rows must be together.
func newPairMap(x, y *axis, across, up int, people [2][]uint32) pairMap {
	m := pairMap{Title: x.column.Name + " × " + y.column.Name, Aspect: 1.25, Across: x.describe(), Up: y.describe(), x: x, y: y}
	width, columnOf := x.binning(across)
	height, rowOf := y.binning(up)
	var shares [2][]float64
	for side := range shares {
		shares[side] = make([]float64, width*height)
		visitors, last := make([]int, width*height), make([]uint32, width*height)
		for row, value := range x.tables[side] {
			i, k := columnOf(value), rowOf(y.tables[side][row])
			if i < 0 || k < 0 {
				continue
			}
			cell := (height-1-k)*width + i
			shares[side][cell] += 1 / float64(len(x.tables[side]))
			if people[side] != nil && (visitors[cell] == 0 || last[cell] != people[side][row]) {
				visitors[cell], last[cell] = visitors[cell]+1, people[side][row]
			}
		}
		for cell, count := range visitors {
			if people[side] != nil && count < fewestShown {
				shares[side][cell] = 0
			}
		}
	}
	blankFew(shares, len(x.tables[0]))
	// Both get one logarithmic scale, from a thousandth of the densest cell, or one row.
	densest := max(slices.Max(shares[0]), slices.Max(shares[1]))
	faintest := max(densest/1000, 1/float64(len(x.tables[0])))
	for side := range shares {
		picture := image.NewPaletted(image.Rect(0, 0, width, height), palette)
		for cell, share := range shares[side] {
			if share > 0 {
				picture.Pix[cell] = uint8(math.Ceil(float64(len(palette)-1) * math.Log1p(share/faintest) / math.Log1p(densest/faintest)))
			}
		}
		var encoded bytes.Buffer
		png.Encode(&encoded, picture) // cannot fail for a picture of this size in memory
		m.Images[side] = template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes()))
	}
	return m
}

// palette darkens steadily from white through blue, so it also reads in grey.
var palette = func() (shades color.Palette) {
	const steps = 64
	for step := range steps {
		t := float64(step) / (steps - 1)
		fade := func(end, power float64) uint8 { return uint8(255 - (255-end)*math.Pow(t, power)) }
		shades = append(shades, color.RGBA{fade(8, 0.75), fade(32, 1.1), fade(88, 1.9), 255})
	}
	return shades
}()

func (a *axis) describe() string {
	if a.column.Ordered {
		return a.column.Name + ", from " + a.spell(a.first) + " to " + a.spell(a.last)
	}
	return a.column.Name + ": " + strings.Join(a.labels, " · ")
}

// geographicMap draws the first latitude and longitude, with north up and a
// kilometre about as long both ways.
func geographicMap(axes []*axis) (pairMap, bool) {
	find := func(isNamed func(string) bool, limit float64) *axis {
		for _, a := range axes {
			if c := a.column; c.Type == codec.Number && isNamed(c.Name) && a.first < a.last && max(-c.Value(a.first), c.Value(a.last)) <= limit {
				return a
			}
		}
		return nil
	}
	latitude, longitude := find(spelling.NamesLatitude, 90), find(spelling.NamesLongitude, 360)
	if latitude == nil || longitude == nil || latitude == longitude {
		return pairMap{}, false
	}
	south, north := latitude.column.Value(latitude.first), latitude.column.Value(latitude.last)
	width := (longitude.column.Value(longitude.last) - longitude.column.Value(longitude.first)) * math.Cos((south+north)/2*math.Pi/180)
	aspect := max(0.5, min(width/(north-south), 3))
	// About as many cells as a tenth of the rows, so that most rows are in cells that show.
	side := math.Sqrt(max(1600, min(float64(len(latitude.tables[0]))/10, 40_000)))
	m := newPairMap(longitude, latitude, int(side*math.Sqrt(aspect)), int(side/math.Sqrt(aspect)), [2][]uint32{})
	m.Aspect = aspect
	return m, true
}
