package measure

import "math"

// A shortcut holds, for each of many equal parts of a profile's probability, the one code
// that the whole part lies in, or undecided. Where codes are few, it spares most searches.
type shortcut [shortcutParts + 1]uint16

const (
	shortcutParts = 1 << 14
	undecided     = math.MaxUint16
)

// shortcutFor returns nil unless a shortcut pays for drawing so many values.
func (p *Profile) shortcutFor(draws int64) *shortcut {
	whole := p.Whole()
	if draws < 4*shortcutParts || whole.High >= shortcutParts/2 {
		return nil
	}
	edges, codes, s := make([]float64, shortcutParts+1), make([]uint64, shortcutParts+1), new(shortcut)
	for part := range edges {
		edges[part] = float64(part) / shortcutParts
	}
	p.quantiles(&whole, edges, codes)
	for part := range s {
		s[part] = undecided
		if part < shortcutParts && codes[part] == codes[part+1] {
			s[part] = uint16(codes[part])
		}
	}
	return s
}

// quantiles does what the profile's does.
func (s *shortcut) quantiles(p *Profile, span *Span, fractions []float64, codes []uint64) {
	if s == nil || span.even() {
		p.quantiles(span, fractions, codes)
		return
	}
	codes = codes[:len(fractions)]
	for k, fraction := range fractions {
		code := uint64(s[int((span.below+fraction*(span.through-span.below))*shortcutParts)])
		codes[k] = code
		if code < span.Low || code > span.High {
			p.quantiles(span, fractions[k:k+1], codes[k:])
		}
	}
}
