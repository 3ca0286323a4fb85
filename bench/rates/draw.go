package main

import (
	"bytes"
	"fmt"
	"math"
	"slices"
)

const (
	across                  = 3
	panelWidth, panelHeight = 320, 270
	left, top               = 52, 30
	plotWidth, plotHeight   = 250, 150
)

var colours = map[string]string{
	tree.name: "#0072b2", privTree.name: "#d55e00", shifted.name: "#cc79a7", pmm.name: "#e69f00", pruned.name: "#009e73",
	"d = 2": "#009e73", "d = 8": "#56b4e9", "d = 32": "#000000",
}

// draw returns the panels as SVG, on logarithmic axes.
func draw(panels []panel) []byte {
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="11">`+"\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n",
		across*panelWidth, (len(panels)+across-1)/across*panelHeight)
	for i, p := range panels {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)">`+"\n", i%across*panelWidth+left, i/across*panelHeight+top)
		p.draw(&svg)
		svg.WriteString("</g>\n")
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}

func (p panel) draw(svg *bytes.Buffer) {
	growth := float64(sizes[len(sizes)-1]) / float64(sizes[0])
	reference := []float64{p.series[0].values[0], p.series[0].values[0] * math.Pow(growth, p.slope)}
	all := slices.Clone(reference)
	for _, s := range p.series {
		all = append(all, s.values...)
	}
	low, high := math.Log10(slices.Min(all))-0.1, math.Log10(slices.Max(all))+0.1
	x := func(rows int) float64 {
		return plotWidth * math.Log(float64(rows)/float64(sizes[0])) / math.Log(growth)
	}
	y := func(value float64) float64 { return plotHeight * (high - math.Log10(value)) / (high - low) }

	fmt.Fprintf(svg, `<text y="-10" font-size="13" font-weight="bold">%s</text><rect width="%d" height="%d" fill="none" stroke="#999"/>`+"\n", p.title, plotWidth, plotHeight)
	for _, rows := range sizes {
		fmt.Fprintf(svg, `<text x="%.1f" y="%d" text-anchor="middle">%dk</text>`, x(rows), plotHeight+14, rows/1000)
	}
	for power := int(math.Floor(low)); float64(power) <= high; power++ {
		for _, digit := range []float64{1, 3} {
			if tick := digit * math.Pow10(power); math.Log10(tick) >= low && math.Log10(tick) <= high {
				fmt.Fprintf(svg, `<path d="M0 %.1fH%d" stroke="#e5e5e5"/><text x="-5" y="%.1f" text-anchor="end">%.1g</text>`, y(tick), plotWidth, y(tick)+4, tick)
			}
		}
	}
	fmt.Fprintf(svg, "\n"+`<path d="M0 %.1fL%d %.1f" stroke="#777" stroke-dasharray="4 3"/>`+"\n", y(reference[0]), plotWidth, y(reference[1]))
	legend := func(place int, colour, name string, slope float64) {
		fmt.Fprintf(svg, `<text x="%d" y="%d" fill="%s">%s: %.2f</text>`+"\n", place%2*135, plotHeight+32+place/2*14, colour, name, slope)
	}
	for i, s := range p.series {
		svg.WriteString(`<polyline points="`)
		for k, value := range s.values {
			fmt.Fprintf(svg, "%.1f,%.1f ", x(sizes[k]), y(value))
		}
		fmt.Fprintf(svg, `" fill="none" stroke="%s" stroke-width="2"/>`, colours[s.name])
		legend(i, colours[s.name], s.name, slope(sizes, s.values))
	}
	legend(len(p.series), "#777", "asymptotic", p.slope)
}
