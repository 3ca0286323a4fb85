package junction

import (
	"slices"

	"github.com/moraine/moraine/internal/query/grid"
)

// A Limit says which scopes may still join a model whose tree has a size cap.
//
// A member of a family is admitted if it and the family's coarsest member both fit
// the model as it is now, and as it was at every checkpoint. That is a function of
// public values alone, whatever was asked before. So the remembered answers, which
// depend on the data, save time and change no result. (To remember a plain "does
// not fit now" would leak: a larger model can by luck have a smaller tree.)
type Limit struct {
	maxCells    int
	scopes      []grid.Scope
	checkpoints []int // lengths of scopes
	eliminator  *eliminator
	verdicts    map[*grid.Family][]verdict
}

type verdict struct {
	refused     bool  // at some checkpoint, and so for good
	checkpoints int32 // that it is known to fit, from the first
	// fits is the answer for the model of that many scopes.
	fits   bool
	scopes int32
}

// NewLimit returns the limit on a model that starts with the given scopes.
func NewLimit(ladders grid.Ladders, scopes []grid.Scope, maxCells int) *Limit {
	return &Limit{maxCells: maxCells, scopes: slices.Clone(scopes), eliminator: newEliminator(ladders), verdicts: map[*grid.Family][]verdict{}}
}

// Add puts a scope in the model.
func (l *Limit) Add(scope grid.Scope) {
	if !l.has(len(l.scopes), scope) {
		l.scopes = append(l.scopes, scope)
	}
}

// Scopes returns the scopes to build the model's tree from. They cover all that
// were added.
func (l *Limit) Scopes() []grid.Scope { return slices.Clone(l.scopes) }

// Checkpoint makes the model as it is now a test that every later scope must pass.
func (l *Limit) Checkpoint() { l.checkpoints = append(l.checkpoints, len(l.scopes)) }

// has reports whether one of the first scopes covers the given one, which then
// adds nothing to the tree.
func (l *Limit) has(first int, scope grid.Scope) bool {
	return slices.ContainsFunc(l.scopes[:first], func(s grid.Scope) bool { return s.Covers(scope) })
}

func (l *Limit) fits(first int, scope grid.Scope) bool {
	return l.has(first, scope) || l.eliminator.fits(l.scopes[:first], scope, l.maxCells)
}

// Fits reports whether the model, as it is now, has room for a scope.
func (l *Limit) Fits(scope grid.Scope) bool { return l.fits(len(l.scopes), scope) }

// Admits reports whether a member of a family may join the model.
func (l *Limit) Admits(family *grid.Family, member int) bool {
	verdicts := l.verdicts[family]
	if verdicts == nil {
		verdicts = make([]verdict, family.Len())
		l.verdicts[family] = verdicts
	}
	coarsest := len(verdicts) - 1
	return !verdicts[member].refused && l.passes(family, coarsest, &verdicts[coarsest]) && l.passes(family, member, &verdicts[member])
}

func (l *Limit) passes(family *grid.Family, member int, v *verdict) bool {
	if v.refused || int(v.scopes) == len(l.scopes) && int(v.checkpoints) == len(l.checkpoints) {
		return !v.refused && v.fits
	}
	scope := family.Member(member)
	for _, first := range slices.Backward(l.checkpoints[v.checkpoints:]) { // the latest is likeliest to refuse
		v.refused = !l.fits(first, scope)
		if v.refused {
			return false
		}
	}
	v.checkpoints, v.scopes, v.fits = int32(len(l.checkpoints)), int32(len(l.scopes)), l.fits(len(l.scopes), scope)
	return v.fits
}
