package metric

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/moraine/moraine/internal/message"
)

// A Finite space is a list of named values.
type Finite interface {
	Space
	List() *List
}

// A valueSet is what every Finite space has besides its distances.
type valueSet struct {
	list  *List
	scale Scale
}

func (v *valueSet) List() *List  { return v.list }
func (v *valueSet) Scale() Scale { return v.scale }

// MaxValues bounds the length of a list.
const MaxValues = 1 << 20

// A List numbers the values of a finite space.
type List struct {
	Names []string
	items map[string]Item
}

func newList(names []string) (*List, error) {
	if len(names) < 2 || len(names) > MaxValues {
		return nil, message.WithRemedy(fmt.Errorf("the space has %s", message.Count(len(names), "value")), "List from 2 to %s.", message.Number(MaxValues))
	}
	l := &List{Names: names, items: make(map[string]Item, len(names))}
	for i, name := range names {
		if strings.TrimSpace(name) == "" || !utf8.ValidString(name) {
			return nil, message.WithRemedy(fmt.Errorf("value %d is blank, or not UTF-8", i+1), "Give every value a name.")
		}
		if _, listed := l.items[name]; listed {
			return nil, message.WithRemedy(fmt.Errorf("the value %.60q is listed twice", name), "Remove one of the two.")
		}
		l.items[name] = Item(i)
	}
	return l, nil
}

// Find returns the item of a name, if it is listed.
func (l *List) Find(name string) (Item, bool) {
	item, listed := l.items[name]
	return item, listed
}

// clusterDiameter is the distance between clusters, in units. It is 1 to the user.
const clusterDiameter = 1 << 30

// Clusters are values that are close within a cluster, and at a distance of 1 across.
type Clusters struct {
	// Of holds each value's cluster, and Sizes each cluster's number of values.
	Of, Sizes []int
	// Within is the distance inside a cluster, in units.
	Within uint64
	valueSet
}

// NewClusters returns the space of the given groups of names.
func NewClusters(groups [][]string, within float64) (*Clusters, error) {
	if !(within >= 1e-6 && within <= 1) {
		return nil, message.WithRemedy(fmt.Errorf("the distance within a cluster, %v, is not from 0.000001 to 1", within),
			"Values of different clusters are 1 apart, so choose a share of that, such as 0.25.")
	}
	// Rounding down only makes values harder to tell apart.
	c := &Clusters{Within: uint64(within * clusterDiameter)}
	c.scale = Scale{Unit: 1.0 / clusterDiameter, Diameter: clusterDiameter}
	var names []string
	for cluster, group := range groups {
		if len(group) == 0 {
			return nil, message.WithRemedy(errors.New("a cluster is empty"), "Remove it.")
		}
		names, c.Sizes = append(names, group...), append(c.Sizes, len(group))
		for range group {
			c.Of = append(c.Of, cluster)
		}
	}
	var err error
	c.list, err = newList(names)
	return c, err
}

// Distance returns the distance in units.
func (c *Clusters) Distance(a, b Item) uint64 {
	switch {
	case a == b:
		return 0
	case c.Of[a] == c.Of[b]:
		return c.Within
	}
	return clusterDiameter
}
