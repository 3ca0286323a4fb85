package metric

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/moraine/moraine/internal/message"
)

// The WGS 84 ellipsoid, in metres.
const (
	equatorRadius = 6378137.0
	poleRadius    = 6356752.314245
	squash        = poleRadius * poleRadius / (equatorRadius * equatorRadius)
)

const (
	degree = math.Pi / 180
	// maxViewAngle keeps the bounds off the horizon, where the view has no inverse.
	maxViewAngle = 80 * degree
)

// A view shows the Earth from far above one place. A chord is no longer than a path on
// the ground, and its shadow on a plane is no longer than the chord. So the view never
// stretches a distance, and a guarantee in the view holds on the ground.
type view struct {
	longitude       float64
	centre          r3.Vec
	east, north, up r3.Vec
}

// NewGlobe returns a lattice in metres over a box of longitude and latitude.
func NewGlobe(bounds Box) (*Plane, error) {
	if err := bounds.check(); err != nil {
		return nil, err
	}
	if bounds.Min[1] < -90 || bounds.Max[1] > 90 || bounds.Min[0] < -360 || bounds.Max[0] > 360 {
		return nil, message.WithRemedy(errors.New("the bounds are not degrees of latitude and longitude"),
			"Latitude runs from -90 to 90. For planar coordinates, give the radius without a unit.")
	}
	middle := [2]float64{(bounds.Min[0] + bounds.Max[0]) / 2, (bounds.Min[1] + bounds.Max[1]) / 2}
	v := &view{longitude: middle[0], up: vertical([2]float64{0, middle[1]}), east: r3.Vec{Y: 1}}
	v.north, v.centre = r3.Cross(v.up, v.east), onGround(v.up)

	// The outline finds the extent closely, and Snap clamps the little that it misses.
	// Whole metres give every platform the same lattice.
	const steps = 256
	var flat Box
	for step := range steps + 1 {
		for side := range 4 {
			axis, point := side%2, bounds.Min
			if side >= 2 {
				point = bounds.Max
			}
			point[axis] = bounds.Min[axis] + (bounds.Max[axis]-bounds.Min[axis])*float64(step)/steps
			if r3.Dot(vertical([2]float64{point[0] - v.longitude, point[1]}), v.up) < math.Cos(maxViewAngle) {
				return nil, message.WithRemedy(errors.New("the bounds cover too much of the globe for one flat map"),
					"Keep them within 80° of their centre, or give the radius in degrees, without a unit.")
			}
			for axis, value := range v.project(point) {
				flat.Min[axis], flat.Max[axis] = min(flat.Min[axis], math.Floor(value)), max(flat.Max[axis], math.Ceil(value))
			}
		}
	}
	// Room for the error of 14 digits of a longitude as large as 360°.
	const magnitude = 8 * equatorRadius
	return newLattice(bounds, flat, magnitude, v)
}

// vertical returns the direction of "up" at a longitude and latitude.
func vertical(point [2]float64) r3.Vec {
	sinLon, cosLon := math.Sincos(point[0] * degree)
	sinLat, cosLat := math.Sincos(point[1] * degree)
	return r3.Vec{X: cosLat * cosLon, Y: cosLat * sinLon, Z: sinLat}
}

// onGround returns the place that has the given vertical.
func onGround(up r3.Vec) r3.Vec {
	return r3.Scale(equatorRadius/math.Sqrt(1-(1-squash)*up.Z*up.Z), r3.Vec{X: up.X, Y: up.Y, Z: up.Z * squash})
}

func (v *view) project(point [2]float64) [2]float64 {
	offset := r3.Sub(onGround(vertical([2]float64{point[0] - v.longitude, point[1]})), v.centre)
	return [2]float64{r3.Dot(offset, v.east), r3.Dot(offset, v.north)}
}

// unproject drops a line from the plane to the ground, or to the horizon if it misses.
func (v *view) unproject(flat [2]float64) [2]float64 {
	start := r3.Add(v.centre, r3.Add(r3.Scale(flat[0], v.east), r3.Scale(flat[1], v.north)))
	dot := func(a, b r3.Vec) float64 { return a.X*b.X + a.Y*b.Y + a.Z*b.Z/squash }
	a, b, c := dot(v.up, v.up), dot(start, v.up), dot(start, start)-equatorRadius*equatorRadius
	ground := r3.Add(start, r3.Scale((math.Sqrt(max(0, b*b-a*c))-b)/a, v.up))
	return [2]float64{
		v.longitude + math.Atan2(ground.Y, ground.X)/degree,
		math.Atan2(ground.Z/squash, math.Hypot(ground.X, ground.Y)) / degree,
	}
}
