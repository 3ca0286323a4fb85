package pushdown

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
)

// PrivTree asks level by level, and may go a hundred deep. But it needs exact counts only
// for the halves of a crowded cell, one of more than 2h rows, and one pass finds all of those.
//
// The engine sorts the rows by key. Two neighbours whose keys share s bits lie on either side of
// the cut of the cell with that prefix. If that cell is crowded, it also holds the row h places
// before the first or after the second. Where it does, the first is an edge, and the engine returns
// its rank, with enough of its key to place it in the halves of the crowded cells that hold it.
// Every such half ends at an edge, so its count is a difference of ranks.

// The rows are sorted apart in each cell of the first topSteps, which lets a cluster share the
// work. The last row of each is an edge, so these first levels are exact whatever they hold.
const topSteps = 12

// crowds are the edges of one partition.
type crowds struct {
	*partition.Partition
	// reach is h, and horizon the first step whose edges may be incomplete.
	reach   int64
	horizon int
	edges   []edge // in the order of their keys
	// spans holds, for each node of the tree that was last asked about, its run of edges.
	tree  *partition.Tree
	spans [][2]int
}

type edge struct {
	key  []int64
	rank int64 // among all rows, from 1
}

// Crowded implements count.Counter.
func (c *Counter) Crowded(ctx context.Context, tree *partition.Tree, nodes []partition.Node, depth, bias int64) (counts []int64, err error) {
	if !count.Fits(c.Schema, tree.Partition) {
		return nil, count.ErrCells
	}
	var known *crowds
	if c.histogramFor(tree) == nil {
		c.remember(tree)
		known, err = c.crowdsOf(ctx, tree.Partition, bias)
		if err != nil {
			return nil, err
		}
	}
	floor := count.Floor(depth, bias)
	if known != nil && known.serves(tree, nodes, floor) {
		counts = known.count(tree, nodes)
	} else {
		counts, err = c.Nodes(ctx, tree, nodes)
	}
	return count.AtLeast(floor, counts), err
}

// crowdsOf fetches a partition's edges. A tree of one column is one of a set, so for that it fetches every column's.
func (c *Counter) crowdsOf(ctx context.Context, p *partition.Partition, bias int64) (*crowds, error) {
	if place := slices.IndexFunc(c.crowds, func(known *crowds) bool { return known.Equals(p) }); place >= 0 {
		return c.crowds[place], nil
	}
	wanted := []*crowds{{Partition: p}}
	for j, column := range c.Schema.Columns {
		if p.NumAxes() == 1 && j != p.Axis(0).Column && !isListed(column) {
			wanted = append(wanted, &crowds{Partition: partition.OfColumn(j, column.Domain)})
		}
	}
	for _, w := range wanted {
		// The others' biases may be rounded differently, and a shorter reach is always safe.
		w.reach = min(count.Floor(leastDepth(w.Partition, topSteps)+1, max(1, bias-1))/2, math.MaxInt32-1)
	}
	c.crowds = wanted
	if err := c.fetchEdges(ctx, wanted); err != nil {
		c.crowds = nil
		return nil, err
	}
	return wanted[0], nil
}

// leastDepth returns the depth of the shallowest cell that is cut at the given step or a later one.
func leastDepth(p *partition.Partition, step int) (depth int64) {
	for tree := partition.NewTree(p); ; depth++ {
		leaves := slices.DeleteFunc(tree.Leaves(), tree.IsAtom)
		if len(leaves) == 0 || slices.ContainsFunc(leaves, func(leaf partition.Node) bool { return tree.StepOf(leaf) >= step }) {
			return depth
		}
		tree.SplitEach(leaves)
	}
}

// serves reports whether the edges give the nodes' counts, but for those up to the floor.
func (x *crowds) serves(tree *partition.Tree, nodes []partition.Node, floor int64) bool {
	return !slices.ContainsFunc(nodes, func(node partition.Node) bool {
		if node == partition.Root {
			return false
		}
		step := tree.StepOf(tree.Parent(node))
		return step >= x.horizon || step >= topSteps && floor < 2*x.reach
	})
}

// count divides the edges as the tree divides the rows. Inside a cell that is not crowded they fall
// anyhow, but then no part has more than that cell's 2h rows, which the floor hides.
func (x *crowds) count(tree *partition.Tree, nodes []partition.Node) []int64 {
	if x.tree != tree {
		x.tree, x.spans = tree, [][2]int{{0, len(x.edges)}}
	}
	for len(x.spans) < tree.Len() {
		parent := tree.Parent(partition.Node(len(x.spans)))
		first, end, step := x.spans[parent][0], x.spans[parent][1], tree.StepOf(parent)
		middle := first + sort.Search(end-first, func(i int) bool { return x.edges[first+i].key[step/wordSteps]&stepBit(step) != 0 })
		x.spans = append(x.spans, [2]int{first, middle}, [2]int{middle, end})
	}
	before := func(place int) int64 {
		if place == 0 {
			return 0
		}
		return x.edges[place-1].rank
	}
	counts := make([]int64, len(nodes))
	for i, node := range nodes {
		counts[i] = before(x.spans[node][1]) - before(x.spans[node][0])
	}
	return counts
}

func (c *Counter) fetchEdges(ctx context.Context, wanted []*crowds) error {
	reach, words := wanted[0].reach, 1
	for _, w := range wanted {
		reach, words = min(reach, w.reach), max(words, (w.NumSteps()+wordSteps-1)/wordSteps)
	}
	// A tree stops growing at a fixed size, so on a huge table the shallowest edges are enough.
	limit, fetched, deepest := 0, 0, 0
	if 4*c.Rows*int64(len(wanted))/(reach+1) > int64(c.maxEdges) {
		limit = c.maxEdges + len(wanted)<<topSteps
	}
	err := c.session.Numbers(ctx, c.edgesStatement(wanted, words, int(reach), limit), func(row []int64) {
		w := wanted[row[0]]
		w.edges = append(w.edges, edge{key: slices.Clone(row[3:]), rank: row[2]})
		fetched, deepest = fetched+1, max(deepest, int(row[1]))
	})
	for _, w := range wanted {
		w.reach, w.horizon = reach, math.MaxInt
		if limit > 0 && fetched == limit {
			w.horizon = deepest
		}
		w.rankAcrossCells()
	}
	return err
}

// rankAcrossCells sorts the edges, whose ranks start anew in each top cell, and makes those run on.
func (x *crowds) rankAcrossCells() {
	top := func(e edge) int64 { return e.key[0] >> (wordSteps - topSteps) }
	slices.SortFunc(x.edges, func(a, b edge) int { return cmp.Or(cmp.Compare(top(a), top(b)), cmp.Compare(a.rank, b.rank)) })
	var earlier int64
	for i := range x.edges {
		if i > 0 && top(x.edges[i]) != top(x.edges[i-1]) {
			earlier = x.edges[i-1].rank
		}
		x.edges[i].rank += earlier
	}
}

// edgesStatement gives each edge's partition, the bits that it shares with the next row, its rank and its key.
func (c *Counter) edgesStatement(wanted []*crowds, words, reach, limit int) sql.Statement {
	b := c.builder()
	var places, keys []sql.Expr
	for i, w := range wanted {
		places, keys = append(places, b.F("$1", int64(i))), append(keys, keyWords(b, w.Partition, words)...)
	}
	place, key := b.Each(places, keys...), make([]sql.Expr, words)
	for k := range key {
		choice := b.Case()
		for i := range len(wanted) - 1 {
			choice.When(b.F("$1 = $2", place, i), keys[i*words+k])
		}
		key[k] = b.Name(choice.Else(keys[(len(wanted)-1)*words+k]))
	}
	cell := b.Let("$1 * $2 + $3", place, 1<<topSteps, b.Shifted(key[0], topSteps-wordSteps))
	// neighbour returns the key that many rows on, or NULL past the end of the cell.
	neighbour := func(rows int) (other []sql.Expr) {
		for _, word := range key {
			if rows < 0 {
				other = append(other, b.Let("lag($1, $2) OVER (PARTITION BY $3 ORDER BY $4)", word, -rows, cell, key))
			} else {
				other = append(other, b.Let("lead($1, $2) OVER (PARTITION BY $3 ORDER BY $4)", word, rows, cell, key))
			}
		}
		return other
	}
	whole := words * wordSteps
	shared := func(other []sql.Expr) sql.Expr {
		bits := b.Case().When(b.F("$1 IS NULL", other[0]), -1)
		for k := range key {
			bits.When(b.F("$1 <> $2", key[k], other[k]), b.F("$1 - $2", (k+1)*wordSteps, b.HighestDifference(key[k], other[k])))
		}
		return b.Name(bits.Else(whole))
	}
	rank := b.Let("row_number() OVER (PARTITION BY $1 ORDER BY $2)", cell, key)
	withNext, withEarlier, withLater := shared(neighbour(1)), shared(neighbour(-reach)), shared(neighbour(1+reach))
	kept := b.Let("GREATEST($1, $2, $3) + 1", withNext, withEarlier, topSteps-1)
	columns := []sql.Expr{place, b.F("CAST($1 AS BIGINT)", withNext), b.F("CAST($1 AS BIGINT)", rank)}
	for k, word := range key {
		columns = append(columns, b.F("$1 - ($1 & $2)", word, b.LowBits(b.F("LEAST(GREATEST($1 - $2, 0), $3)", (k+1)*wordSteps, kept, wordSteps))))
	}
	isEdge := b.F("$1 < $2 AND GREATEST($3, $4) >= $1", withNext, whole, withEarlier, withLater)
	if limit > 0 {
		return b.Select(c.rows(b), "SELECT $1 FROM {rows} WHERE $2 ORDER BY 2 LIMIT $3", columns, isEdge, limit)
	}
	return b.Select(c.rows(b), "SELECT $1 FROM {rows} WHERE $2", columns, isEdge)
}
