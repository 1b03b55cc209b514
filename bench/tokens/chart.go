package tokens

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// The chart's size and its plotting area, in SVG units.
const (
	chartWidth, chartHeight = 760, 400
	plotLeft, plotRight     = 64, 570
	plotTop, plotBottom     = 72, 346
	labelSpacing            = 18
)

type chart struct {
	title string
	by    measure
}

func inputChart() chart { return chart{"Input tokens of the median task", input} }

// WriteSVG draws the input tokens of each way against the size of the catalog.
func (r *Report) WriteSVG(w io.Writer) error {
	if len(r.Sizes) < 2 {
		return errors.New("a chart needs tasks on at least two sizes of catalog")
	}
	_, err := io.WriteString(w, inputChart().draw(r.Sizes))
	return err
}

// logScale maps low..high onto from..to.
func logScale(low, high, from, to float64) func(float64) float64 {
	return func(v float64) float64 { return from + (to-from)*math.Log(v/low)/math.Log(high/low) }
}

func (c chart) draw(sizes []Size) string {
	values := map[Way][]float64{}
	low, high := math.Inf(1), 0.0
	for _, way := range ways() {
		for _, size := range sizes {
			v := size.median(func(t TaskResult) float64 { return float64(c.by(t.Ways[way])) })
			values[way], low, high = append(values[way], v), min(low, v), max(high, v)
		}
	}
	low, high = math.Pow(10, math.Floor(math.Log10(low))), math.Pow(10, math.Floor(math.Log10(high))+1)
	x := logScale(float64(sizes[0].Tools), float64(sizes[len(sizes)-1].Tools), plotLeft, plotRight)
	y := logScale(low, high, plotBottom, plotTop)

	b := newCanvas(c.title, chartHeight)
	b.text(20, 50, "", "Lower is better. Both scales are logarithmic. Scripted steps, no model; o200k_base tokens.")
	for tick := low; tick <= high; tick *= 10 {
		fmt.Fprintf(b, "<path d=\"M%d %.1fH%d\" stroke=\"#e1e4e8\"/>\n", plotLeft, y(tick), plotRight)
		b.text(plotLeft-10, y(tick)+4, `text-anchor="end"`, strings.ReplaceAll(humanize.SIWithDigits(tick, 0, ""), " ", ""))
	}
	labelled := math.Inf(-1)
	for _, size := range sizes {
		if at := x(float64(size.Tools)); at-labelled > 36 {
			b.text(at, plotBottom+20, `text-anchor="middle"`, number(size.Tools))
			labelled = at
		}
	}
	b.text((plotLeft+plotRight)/2, plotBottom+42, `text-anchor="middle"`, "Tools in the catalog")

	// Labels are placed from the top down, each at least a line below the last.
	labelAt := 0.0
	for _, way := range byLastValue(values) {
		colour := way.colour()
		var points []string
		for i, v := range values[way] {
			points = append(points, fmt.Sprintf("%.1f,%.1f", x(float64(sizes[i].Tools)), y(v)))
			fmt.Fprintf(b, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"/>\n", x(float64(sizes[i].Tools)), y(v), colour)
		}
		fmt.Fprintf(b, "<polyline points=\"%s\" fill=\"none\" stroke=\"%s\" stroke-width=\"2\"/>\n", strings.Join(points, " "), colour)
		last := values[way][len(sizes)-1]
		labelAt = max(y(last)+4, labelAt+labelSpacing)
		b.text(plotRight+10, labelAt, `fill="`+colour+`"`, fmt.Sprintf("%s: %s", way, number(int(last))))
	}
	return b.close()
}

func byLastValue(values map[Way][]float64) []Way {
	order := ways()
	last := len(values[Flat]) - 1
	slices.SortStableFunc(order, func(a, b Way) int { return cmp.Compare(values[b][last], values[a][last]) })
	return order
}

// drawDefinitions gives each catalog a pair of bars, on a scale of its own.
func drawDefinitions(rows []Definitions) string {
	const rowHeight, longestBar = 76, 520
	b := newCanvas("Tokens in the context on every turn", 50+rowHeight*len(rows))
	for i, d := range rows {
		top := float64(62 + rowHeight*i)
		b.text(20, top, "", fmt.Sprintf("%s, %s tools", d.Name, number(d.Tools)))
		bar := func(y float64, way Way, tokens int) {
			width := longestBar * float64(tokens) / float64(max(d.Flat, d.AlwaysOn))
			fmt.Fprintf(b, "<rect x=\"20\" y=\"%.1f\" width=\"%.1f\" height=\"16\" fill=\"%s\"/>\n", y, width, way.colour())
			b.text(28+width, y+13, "", fmt.Sprintf("%s: %s", way, number(tokens)))
		}
		bar(top+8, Flat, d.Flat)
		bar(top+28, CodeMode, d.AlwaysOn)
	}
	return b.close()
}

func (w Way) colour() string {
	return map[Way]string{Flat: "#c2410c", ToolSearch: "#6e7781", CodeMode: "#0969da", WithSkill: "#0f8a6c"}[w]
}

type canvas struct{ strings.Builder }

// newCanvas paints its own background, so that a chart reads on a dark page too.
func newCanvas(title string, height int) *canvas {
	b := &canvas{}
	fmt.Fprintf(b, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#57606a">`+"\n", chartWidth, height)
	fmt.Fprintf(b, "<title>%s</title>\n<rect width=\"100%%\" height=\"100%%\" rx=\"8\" fill=\"#fff\"/>\n", html.EscapeString(title))
	b.text(20, 30, `font-size="17" font-weight="600" fill="#1f2328"`, title)
	return b
}

func (b *canvas) text(x, y float64, attributes, content string) {
	fmt.Fprintf(b, "<text x=\"%.1f\" y=\"%.1f\" %s>%s</text>\n", x, y, attributes, html.EscapeString(content))
}

func (b *canvas) close() string { return b.String() + "</svg>\n" }
