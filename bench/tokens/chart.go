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

// The chart's size, and the plotting area of each of its two panels, in SVG units.
const (
	chartWidth, chartHeight = 880, 410
	plotLeft, plotWidth     = 58, 300
	plotTop, plotBottom     = 128, 358
	labelSpacing            = 15
)

type chart struct {
	title string
	by    measure
	// whole names what Size.Total holds of this measure.
	whole string
}

func inputChart() chart {
	return chart{"Input tokens, summed over a task's turns", input, "All tasks together"}
}

// WriteSVG draws the input tokens of each way against the size of the catalog.
func (r *Report) WriteSVG(w io.Writer) error {
	if len(r.Sizes) < 2 {
		return errors.New("a chart needs tasks on at least two sizes of catalog")
	}
	_, err := io.WriteString(w, inputChart().draw(r))
	return err
}

// draw sets the median task beside the total, since either alone would mislead.
func (c chart) draw(r *Report) string {
	b := newCanvas(c.title, chartHeight)
	b.text(20, 50, "", "Lower is better; logarithmic scales. The steps are scripted, and no model ran. Counted with o200k_base.")
	for i, way := range ways() {
		fmt.Fprintf(b, "<path d=\"M%d 73h18\" stroke=\"%s\" stroke-width=\"3\"/>\n", 20+130*i, way.colour())
		b.text(float64(44+130*i), 77, `fill="#1f2328"`, string(way))
	}
	b.panel(plotLeft, "The median task", r.Sizes, func(s Size, way Way) float64 {
		return s.median(func(t TaskResult) float64 { return float64(c.by(t.Ways[way])) })
	})
	complete := slices.DeleteFunc(slices.Clone(r.Sizes), func(s Size) bool { return len(s.Tasks) < len(r.largest().Tasks) })
	if len(complete) > 1 {
		b.panel(plotLeft+chartWidth/2-5, c.whole, complete, func(s Size, way Way) float64 { return float64(c.by(s.Total[way])) })
	}
	return b.close()
}

// logScale maps low..high onto from..to.
func logScale(low, high, from, to float64) func(float64) float64 {
	return func(v float64) float64 { return from + (to-from)*math.Log(v/low)/math.Log(high/low) }
}

func (b *canvas) panel(left float64, title string, sizes []Size, value func(Size, Way) float64) {
	low, high := math.Inf(1), 0.0
	for _, way := range ways() {
		for _, size := range sizes {
			low, high = min(low, value(size, way)), max(high, value(size, way))
		}
	}
	low, high = math.Pow(10, math.Floor(math.Log10(low))), math.Pow(10, math.Floor(math.Log10(high))+1)
	last := sizes[len(sizes)-1]
	x := logScale(float64(sizes[0].Tools), float64(last.Tools), left, left+plotWidth)
	y := logScale(low, high, plotBottom, plotTop)

	b.text(left, plotTop-14, `font-weight="600" fill="#1f2328"`, title)
	for tick := low; tick <= high; tick *= 10 {
		fmt.Fprintf(b, "<path d=\"M%.0f %.1fh%d\" stroke=\"#e1e4e8\"/>\n", left, y(tick), plotWidth)
		b.text(left-8, y(tick)+4, `text-anchor="end"`, strings.ReplaceAll(humanize.SIWithDigits(tick, 0, ""), " ", ""))
	}
	labelled := math.Inf(1)
	for _, size := range slices.Backward(sizes) {
		if at := x(float64(size.Tools)); labelled-at > 45 {
			b.text(at, plotBottom+18, `text-anchor="middle"`, number(size.Tools))
			labelled = at
		}
	}
	b.text(left+plotWidth/2, plotBottom+38, `text-anchor="middle"`, "Tools in the catalog")

	// The last values are written from the top down, each at least a line below the one before.
	labelAt := 0.0
	for _, way := range slices.SortedStableFunc(slices.Values(ways()), func(a, b Way) int { return cmp.Compare(value(last, b), value(last, a)) }) {
		var points []string
		for _, size := range sizes {
			points = append(points, fmt.Sprintf("%.1f,%.1f", x(float64(size.Tools)), y(value(size, way))))
		}
		fmt.Fprintf(b, "<polyline points=\"%s\" fill=\"none\" stroke=\"%s\" stroke-width=\"2.2\" stroke-linejoin=\"round\"/>\n", strings.Join(points, " "), way.colour())
		labelAt = max(y(value(last, way)), labelAt+labelSpacing)
		b.text(left+plotWidth+6, labelAt, `font-size="12" fill="`+way.colour()+`"`, number(int(value(last, way))))
	}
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
