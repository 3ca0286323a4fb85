// Package picture draws a private heat map. It sees noisy values only.
package picture

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"slices"
	"strings"
)

const (
	side = 640 // in pixels, of the map's longer side
	// decades is how far below the busiest cell the colours reach.
	decades = 3
)

// shades run from empty to busiest, darker all the way, so that they read in grey too.
var shades = [][3]float64{{255, 255, 250}, {254, 227, 145}, {251, 154, 41}, {204, 60, 30}, {70, 10, 40}}

// A Map is shares in rows from the top, with the words to go round them.
type Map struct {
	Cells [][]float64
	Title string
	// Notes go below, a paragraph to a line.
	Notes string
}

func palette() (p color.Palette) {
	for level := range 256 {
		at := float64(level) / 256 * float64(len(shades)-1)
		mix := func(channel int) uint8 {
			from, to := shades[int(at)][channel], shades[int(at)+1][channel]
			return uint8(from + (to-from)*(at-math.Floor(at)))
		}
		p = append(p, color.RGBA{mix(0), mix(1), mix(2), 255})
	}
	return p
}

func (m Map) image() *image.Paletted {
	rows, columns, busiest := len(m.Cells), len(m.Cells[0]), 0.0
	for _, row := range m.Cells {
		busiest = max(busiest, slices.Max(row))
	}
	pixels := max(1, side/max(rows, columns))
	picture := image.NewPaletted(image.Rect(0, 0, columns*pixels, rows*pixels), palette())
	for y := range rows * pixels {
		for x := range columns * pixels {
			level := 1 + math.Log10(m.Cells[y/pixels][x/pixels]/busiest)/decades
			picture.SetColorIndex(x, y, uint8(255*max(0, level)))
		}
	}
	return picture
}

// PNG writes the map alone.
func (m Map) PNG(w io.Writer) error { return png.Encode(w, m.image()) }

// SVG writes the map with its title, a key to the colours, and the notes.
func (m Map) SVG(w io.Writer) error {
	const margin, lineHeight, lineLength, keyWidth = 20, 17, 100, 240
	picture := m.image()
	var body, encoded bytes.Buffer
	if err := png.Encode(&encoded, picture); err != nil {
		return err
	}
	text := func(x, y, size int, words string) {
		fmt.Fprintf(&body, `<text x="%d" y="%d" font-size="%d">`, x, y, size)
		xml.EscapeText(&body, []byte(words)) // writing to a buffer cannot fail
		body.WriteString("</text>\n")
	}
	text(margin, margin+8, 16, m.Title)
	top, size := 2*margin, picture.Bounds().Size()
	fmt.Fprintf(&body, `<image x="%d" y="%d" width="%d" height="%d" href="data:image/png;base64,%s"/>`+"\n", margin, top, size.X, size.Y, base64.StdEncoding.EncodeToString(encoded.Bytes()))
	fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%d" height="%d" fill="none" stroke="#888"/>`+"\n"+`<linearGradient id="key">`, margin, top, size.X, size.Y)
	for i, shade := range shades {
		fmt.Fprintf(&body, `<stop offset="%g" stop-color="rgb(%g,%g,%g)"/>`, float64(i)/float64(len(shades)-1), shade[0], shade[1], shade[2])
	}
	y := top + size.Y + margin
	fmt.Fprintf(&body, "</linearGradient>\n"+`<rect x="%d" y="%d" width="%d" height="12" fill="url(#key)" stroke="#888"/>`+"\n", margin, y-10, keyWidth)
	text(margin+keyWidth+10, y, 12, "Density, from a thousandth of the peak to the peak, on a log scale")
	y += margin / 2
	for paragraph := range strings.Lines(m.Notes) {
		for _, line := range wrap(paragraph, lineLength) {
			y += lineHeight
			text(margin, y, 12, line)
		}
	}
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif">`+"\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n%s</svg>\n",
		side+2*margin, y+margin, body.Bytes())
	return err
}

func wrap(paragraph string, length int) (lines []string) {
	for word := range strings.FieldsSeq(paragraph) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < length {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
