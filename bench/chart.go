//go:build linux

package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
)

// The chart's layout, in pixels.
const (
	chartWidth  = 760
	chartMargin = 20
	barsLeft    = 190
	barsWidth   = 500
	barsTop     = 84
	lineHeight  = 22
)

// maxChartRatio keeps one outlier from flattening the other bars. Its label is still exact.
const maxChartRatio = 8

// chart draws a bar for each case that has a ratio, as SVG.
func (r report) chart(caption string) []byte {
	groups := slices.DeleteFunc(slices.Clone(r), func(g *groupResult) bool {
		_, judged := g.judge()
		return !judged || g.limit > 0
	})
	top, lines := 1.0, 0
	for _, g := range groups {
		top = max(top, g.goal.mean, g.goal.each)
		for _, c := range g.cases {
			top = max(top, c.ratio(sorrel))
		}
		lines += 1 + len(g.cases)
	}
	top = min(math.Ceil(top), maxChartRatio)
	x := func(ratio float64) int { return barsLeft + int(min(ratio, top)/top*barsWidth) }
	height := barsTop + lines*lineHeight + chartMargin

	svg := newCanvas(height, "Work per CPU second and data per byte, against the better of Redis and Valkey", caption+". Longer is better; orange marks the goal.")
	for tick := 1.0; tick <= top; tick++ {
		svg.text(x(tick), barsTop-8, `text-anchor="middle" fill="#555555"`, fmt.Sprintf("%gx", tick))
	}
	y := barsTop
	for _, g := range groups {
		svg.text(chartMargin, y+16, `font-weight="bold"`, g.title)
		y += lineHeight
		for tick := 1.0; tick <= top; tick++ {
			svg.box(x(tick), y, 1, len(g.cases)*lineHeight, "#dddddd")
		}
		for _, c := range g.cases {
			ratio := c.ratio(sorrel)
			svg.text(barsLeft-8, y+15, `text-anchor="end"`, c.name)
			svg.box(barsLeft, y+3, x(ratio)-barsLeft, lineHeight-6, "#3d8b5a")
			svg.text(chartWidth-chartMargin, y+15, `text-anchor="end"`, times(ratio))
			if goal := max(g.goal.mean, g.goal.each); goal > 0 {
				svg.box(x(goal)-1, y, 2, lineHeight, "#e08214")
			}
			y += lineHeight
		}
	}
	return svg.finish()
}

type canvas struct{ bytes.Buffer }

func newCanvas(height int, title, caption string) *canvas {
	c := new(canvas)
	fmt.Fprintf(c, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12">`+"\n", chartWidth, height)
	c.box(0, 0, chartWidth, height, "#ffffff")
	c.text(chartMargin, 28, `font-size="15" font-weight="bold"`, title)
	c.text(chartMargin, 48, `fill="#555555"`, caption)
	return c
}

func (c *canvas) finish() []byte {
	c.WriteString("</svg>\n")
	return c.Bytes()
}

func (c *canvas) box(x, y, width, height int, colour string) {
	fmt.Fprintf(c, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", x, y, width, height, colour)
}

func (c *canvas) text(x, y int, attributes, text string) {
	fmt.Fprintf(c, `<text x="%d" y="%d" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(text))
}
