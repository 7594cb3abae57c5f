package page

import (
	"fmt"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/rehearsal"
)

const hostChartHeight = 130

// hostChart stacks old, draining and new hosts, from the bottom up.
func hostChart(points []rehearsal.Point[compute.Census], axis timeAxis) g.Node {
	fewest, most := extremes(points, compute.Census.Total)
	if most == 0 {
		return nil
	}
	_, mostDraining := extremes(points, func(c compute.Census) int { return c.Draining })
	first, last := points[0].Value, lastOf(points).Value
	description := fmt.Sprintf("from %d to %d; lowest %d, highest %d", first.Total(), last.Total(), fewest, most)
	c := chart{axis, hostChartHeight, most}
	return h.Figure(
		h.H3(g.Text("Hosts "), h.Small(g.Text(description))),
		h.P(h.Class("legend"),
			hostKey("old", points, func(c compute.Census) int { return c.Old }),
			g.If(mostDraining > 0, key("draining", keyArea, fmt.Sprintf("draining: at most %d", mostDraining))),
			hostKey("new", points, func(c compute.Census) int { return c.New }),
			g.If(axis.settles, key("end", keyRule, "the operation ends")),
		),
		c.draw("Hosts "+description,
			area(c, "new", points, compute.Census.Total),
			area(c, "draining", points, func(c compute.Census) int { return c.Old + c.Draining }),
			area(c, "old", points, func(c compute.Census) int { return c.Old }),
			shape("total", steps(c, points, compute.Census.Total)),
		),
		axis.labels(),
	)
}

// hostKey is nil for a kind of host that the chart lacks.
func hostKey(kind string, points []rehearsal.Point[compute.Census], count func(compute.Census) int) g.Node {
	first, last := count(points[0].Value), count(lastOf(points).Value)
	_, most := extremes(points, count)
	text := fmt.Sprintf("%s: %d to %d", kind, first, last)
	if most > max(first, last) {
		text += fmt.Sprintf(", at most %d", most)
	}
	return g.If(most > 0, key(kind, keyArea, text))
}
