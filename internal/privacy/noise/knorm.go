package noise

import "math/big"

// AddKNorm adds to a vector the nearest lattice point to a real z whose density is
// ∝ exp(-‖z‖₂/b).
//
// Such a z is b·‖G′‖·G, for standard normal vectors G′ and G with k+1 and k entries.
// The normals are exact real numbers whose digits are drawn only as far as they are
// needed to settle the rounding, so the law has no error at all.
//
// Privacy: on integers, adding the rounded z is rounding the sum with the real z. So
// vectors at a Euclidean distance of Δ give probabilities within exp(Δ/b).
func (s *Source) AddKNorm(values []big.Int, b Scale) {
	k := len(values)
	normals := make([]halfNormal, 2*k+1)
	for i := range normals {
		normals[i] = s.halfNormal()
	}
	for words := 1; ; words++ {
		sizes, settled := s.roundedSizes(normals[:k], normals[k:], b, words)
		if !settled {
			continue
		}
		for i := range values {
			if s.chance(1, 2) {
				sizes[i].Neg(&sizes[i])
			}
			values[i].Add(&values[i], &sizes[i])
		}
		return
	}
}

// roundedSizes rounds b·‖radial‖·g for each g of direction, from the first words of
// each fraction. It reports whether later words could not change any result.
func (s *Source) roundedSizes(direction, radial []halfNormal, b Scale, words int) (sizes []big.Int, settled bool) {
	var least, most, g, square big.Int
	one := big.NewInt(1)
	for i := range radial {
		s.truncate(&g, &radial[i], words)
		least.Add(&least, square.Mul(&g, &g))
		g.Add(&g, one)
		most.Add(&most, square.Mul(&g, &g))
	}
	scale := new(big.Int).SetUint64(b.units)
	least.Sqrt(&least).Mul(&least, scale)
	most.Sqrt(&most).Add(&most, one).Mul(&most, scale)

	round := func(x *big.Int) *big.Int { return x.Rsh(x, uint(128*words-1)).Add(x, one).Rsh(x, 1) }
	sizes = make([]big.Int, len(direction))
	for i := range direction {
		s.truncate(&g, &direction[i], words)
		round(sizes[i].Mul(&g, &least))
		if round(square.Mul(g.Add(&g, one), &most)).Cmp(&sizes[i]) != 0 {
			return nil, false
		}
	}
	return sizes, true
}

// A halfNormal is the size of a standard normal number. The words of its fraction
// that have not been drawn yet are uniform.
type halfNormal struct {
	whole    uint64
	fraction []uint64
}

// halfNormal draws a whole part n with P(n) ∝ exp(-n²/2) and a uniform fraction x,
// and keeps them with probability exp(-nx - x²/2). That leaves the density
// exp(-(n+x)²/2), as in Karney's sampler.
func (s *Source) halfNormal() halfNormal {
	for {
		whole := s.AddGaussian(0, Sigma{1})
		if whole < 0 {
			continue
		}
		g := halfNormal{whole: uint64(whole)}
		under := func() bool { return s.underFraction(&g) }
		kept := s.expChanceOf(func() bool { return s.chance(1, 2) && under() && under() })
		for ; kept && whole > 0; whole-- {
			kept = s.expChanceOf(under)
		}
		if kept {
			return g
		}
	}
}

// underFraction is true with a probability equal to g's fraction.
func (s *Source) underFraction(g *halfNormal) bool {
	for i := 0; ; i++ {
		if fresh, word := s.bits.Uint64(), s.word(g, i); fresh != word {
			return fresh < word
		}
	}
}

func (s *Source) word(g *halfNormal, i int) uint64 {
	for len(g.fraction) <= i {
		g.fraction = append(g.fraction, s.bits.Uint64())
	}
	return g.fraction[i]
}

// truncate sets dst to ⌊g·2^(64·words)⌋.
func (s *Source) truncate(dst *big.Int, g *halfNormal, words int) {
	var word big.Int
	dst.SetUint64(g.whole)
	for i := range words {
		dst.Lsh(dst, 64).Add(dst, word.SetUint64(s.word(g, i)))
	}
}
