package page

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"cfn-ecs-capacity/internal/sim/rehearsal"
)

const (
	// plotWidth is in the units of a plot, which is stretched to the page's width. Heights are in pixels.
	plotWidth = 1000
	mostTicks = 6
	day       = 24 * time.Hour
)

// timeAxis is shared by an operation's charts, so that they line up.
type timeAxis struct {
	// ended is when the operation did, and length a little past that or the last change.
	ended, length time.Duration
	// settles is true if anything changed after the end.
	settles bool
}

func newTimeAxis(o rehearsal.Outcome) timeAxis {
	last := max(o.Took, lastOf(o.History.Hosts).At)
	for _, s := range o.History.Services {
		last = max(last, lastOf(s.Tasks).At)
	}
	return timeAxis{ended: o.Took, length: max(last+last/40, time.Second), settles: last > o.Took}
}

func lastOf[V any](points []rehearsal.Point[V]) (last rehearsal.Point[V]) {
	if len(points) > 0 {
		last = points[len(points)-1]
	}
	return last
}

func (a timeAxis) share(at time.Duration) float64 { return float64(at) / float64(a.length) }

func (a timeAxis) percent(at time.Duration) string { return number(100*a.share(at)) + "%" }

var tickSteps = []time.Duration{
	time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day,
}

// ticks returns round times.
func (a timeAxis) ticks() (ticks []time.Duration) {
	var step time.Duration
	for _, step = range tickSteps {
		if a.length/step < mostTicks {
			break
		}
	}
	for at := time.Duration(0); at <= a.length; at += step {
		ticks = append(ticks, at)
	}
	return ticks
}

// labels go under a chart.
func (a timeAxis) labels() g.Node {
	return h.SVG(h.Class("ticks"), h.Aria("hidden", "true"), g.Map(a.ticks(), func(at time.Duration) g.Node {
		return g.El("text", g.Attr("x", a.percent(at)), g.Attr("y", "14"), g.Text(tickLabel(at)))
	}))
}

// tickLabel leaves out the units that are zero: 1m30s, 2h, 1d12h.
func tickLabel(at time.Duration) (label string) {
	if at == 0 {
		return "0"
	}
	for i, unit := range []time.Duration{day, time.Hour, time.Minute, time.Second} {
		if at >= unit {
			label, at = fmt.Sprintf("%s%d%c", label, at/unit, "dhms"[i]), at%unit
		}
	}
	return label
}

// chart draws counts from zero to top over time.
type chart struct {
	timeAxis
	height, top int
}

func (c chart) y(count int) float64 {
	return float64(c.height) * (1 - float64(count)/float64(max(c.top, 1)))
}

// draw keeps text and rules outside the stretched plot, so that they look the same at every width.
func (c chart) draw(description string, shapes ...g.Node) g.Node {
	rule := func(class string, at time.Duration) g.Node {
		return g.El("line", h.Class(class), g.Attr("x1", c.percent(at)), g.Attr("x2", c.percent(at)), g.Attr("y2", "100%"))
	}
	label := func(count int) g.Node {
		return g.El("text", g.Attr("x", "-6"), g.Attr("y", number(c.y(count)+4)), g.Text(strconv.Itoa(count)))
	}
	return h.SVG(h.Class("chart"), h.Height(strconv.Itoa(c.height)), h.Role("img"), h.Aria("label", description),
		g.Map(c.ticks(), func(at time.Duration) g.Node { return rule("grid", at) }),
		h.SVG(g.Attr("viewBox", fmt.Sprintf("0 0 %d %d", plotWidth, c.height)), g.Attr("preserveAspectRatio", "none"), g.Group(shapes)),
		g.If(c.settles, rule("end", c.ended)),
		label(0), g.If(c.top > 0, label(c.top)),
	)
}

// steps is the outline of a count, which holds from each point to the next and then to the chart's edge.
func steps[V any](c chart, points []rehearsal.Point[V], count func(V) int) string {
	var path strings.Builder
	for i, p := range points {
		x, y := number(plotWidth*c.share(p.At)), number(c.y(count(p.Value)))
		if i == 0 {
			path.WriteString("M" + x + " " + y)
		} else if count(p.Value) != count(points[i-1].Value) {
			path.WriteString("H" + x + "V" + y)
		}
	}
	return path.String() + "H" + strconv.Itoa(plotWidth)
}

// area fills what is under a count.
func area[V any](c chart, class string, points []rehearsal.Point[V], count func(V) int) g.Node {
	return shape(class, fmt.Sprintf("%sV%dH%sZ", steps(c, points, count), c.height, number(plotWidth*c.share(points[0].At))))
}

func shape(class, path string) g.Node { return g.El("path", h.Class(class), g.Attr("d", path)) }

func extremes[V any](points []rehearsal.Point[V], count func(V) int) (lowest, highest int) {
	lowest = math.MaxInt
	for _, p := range points {
		lowest, highest = min(lowest, count(p.Value)), max(highest, count(p.Value))
	}
	return lowest, highest
}

func number(f float64) string { return strconv.FormatFloat(math.Round(f*10)/10, 'f', -1, 64) }

// key is an entry of a legend.
func key(class, path, text string) g.Node {
	return h.Span(h.SVG(h.Class("key"), h.Aria("hidden", "true"), shape(class, path)), g.Text(text))
}

// The shapes of keys.
const (
	keyArea = "M0 0H24V12H0Z"
	keyLine = "M0 6H24"
	keyRule = "M12 0V12"
)

// patterns tell areas apart where colour does not.
func patterns() g.Node {
	pattern := func(id, marks string) g.Node {
		return g.El("pattern", h.ID(id), h.Width("8"), h.Height("8"), g.Attr("patternUnits", "userSpaceOnUse"),
			shape("ground", "M0 0H8V8H0Z"), shape("marks", marks))
	}
	const hatching = "M-2 2L2-2M0 8L8 0M6 10L10 6"
	return h.SVG(h.Class("patterns"), h.Aria("hidden", "true"), pattern("new", "M3 4H5"), pattern("draining", hatching), pattern("missing", hatching))
}
