package page

import (
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/sim/rehearsal"
)

const (
	// A timeline keeps keptLines at each end, and shows shownLines of them unfolded.
	keptLines  = 1000
	shownLines = 10
)

// Operation is one part of a page.
type Operation struct {
	rehearsal.Operation
	Outcome rehearsal.Outcome
	// Ending says how it ended, and Remarks what else the outcome has to tell.
	Heading, Ending string
	Remarks         []string

	first, last []Line
	lines       int
}

// Line is a line of a timeline.
type Line struct{ Time, Subject, Text string }

// Add adds a line to the timeline, which forgets its middle when it grows long.
func (op *Operation) Add(line Line) {
	if op.lines++; op.lines <= keptLines {
		op.first = append(op.first, line)
	} else if op.last = append(op.last, line); len(op.last) > keptLines {
		op.last = op.last[1:]
	}
}

func (p *Page) section(number string, op *Operation) g.Node {
	o, verdict := op.Outcome, p.grade(op)
	var harms []string
	for _, harm := range o.Harms {
		harms = append(harms, harm.String())
	}
	axis := newTimeAxis(o)
	return h.Section(h.ID("operation-"+number),
		h.H2(g.Text(number+". "), p.text(op.Heading)),
		h.Div(h.Class("verdict "+verdict.class),
			h.P(verdict.badge(), g.Text(" "+op.Ending)),
			g.If(o.Reason != "", h.P(h.Class("reason"), p.text(o.Reason))),
			h.Div(h.Class("harms"), p.list(harms, "harm")),
			p.list(op.Remarks, "remark"),
		),
		hostChart(o.History.Hosts, axis),
		p.services(o, axis),
		p.timeline(op),
	)
}

func (p *Page) timeline(op *Operation) g.Node {
	lines := slices.Concat(op.first, op.last)
	if lost := op.lines - len(lines); lost > 0 {
		lines = slices.Insert(lines, keptLines, Line{Time: "…", Text: console.Count(lost, "line") + " left out here. The command prints them all."})
	}
	heading := h.H3(g.Text("Timeline"))
	switch end := len(lines) - shownLines; {
	case len(lines) == 0:
		return nil
	case end <= 2*shownLines:
		return g.Group{heading, p.lines(lines)}
	default:
		middle := folded(console.Count(op.lines-2*shownLines, "more line"), p.lines(lines[shownLines:end]))
		return g.Group{heading, p.lines(lines[:shownLines]), middle, p.lines(lines[end:])}
	}
}

func (p *Page) lines(lines []Line) g.Node {
	return h.Table(h.Class("timeline"), g.Map(lines, func(line Line) g.Node {
		return h.Tr(h.Td(g.Text(line.Time)), h.Td(p.text(line.Subject)), h.Td(p.text(line.Text)))
	}))
}
