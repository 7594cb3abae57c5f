package page

import (
	"cmp"
	"fmt"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/sim/rehearsal"
)

const (
	serviceChartHeight = 44
	// Of the services that suffered, mostTroubled are unfolded. Others are while there are fewer than fewServices charts.
	mostTroubled = 12
	fewServices  = 4
)

// concern orders services, the worst first.
type concern int

const (
	harmed concern = iota
	dipped
	endsShort
	changed
	untouched
)

type service struct {
	rehearsal.ServiceHistory
	concern concern
	// label has the cluster too where there are several.
	label string
}

func running(t rehearsal.Tasks) int { return t.Running }
func desired(t rehearsal.Tasks) int { return t.Desired }

// depth is the share of its tasks that a service lacked in its dip.
func (s service) depth() float64 { return float64(s.Dip.Missing()) / float64(max(s.Dip.Desired, 1)) }

func ranked(o rehearsal.Outcome) []service {
	type name struct{ cluster, service string }
	harms, clusters := map[name]bool{}, map[string]bool{}
	for _, harm := range o.Harms {
		harms[name{harm.Cluster, harm.Subject}] = true
	}
	for _, s := range o.History.Services {
		clusters[s.Cluster] = true
	}
	var services []service
	for _, history := range o.History.Services {
		s := service{history, untouched, history.Name}
		if len(clusters) > 1 {
			s.label = s.Cluster + "/" + s.Name
		}
		switch {
		case harms[name{s.Cluster, s.Name}]:
			s.concern = harmed
		case s.Dip.Missing() > 0:
			s.concern = dipped
		case lastOf(s.Tasks).Value.Missing() > 0:
			s.concern = endsShort
		case len(s.Tasks) > 1 || s.Created:
			s.concern = changed
		}
		services = append(services, s)
	}
	slices.SortFunc(services, func(a, b service) int {
		return cmp.Or(cmp.Compare(a.concern, b.concern), cmp.Compare(b.depth(), a.depth()), cmp.Compare(a.label, b.label), a.ServiceID.Created.Compare(b.ServiceID.Created))
	})
	return services
}

func (p *Page) services(o rehearsal.Outcome, axis timeAxis) g.Node {
	all := ranked(o)
	if len(all) == 0 {
		return nil
	}
	upTo := func(worst concern) int {
		return len(slices.DeleteFunc(slices.Clone(all), func(s service) bool { return s.concern > worst }))
	}
	troubled, touched := upTo(endsShort), upTo(changed)
	shown := max(min(troubled, mostTroubled), min(touched, fewServices))
	charts := func(services []service) g.Node {
		return g.If(len(services) > 0, g.Group{g.Map(services, func(s service) g.Node { return p.serviceChart(s, axis) }), axis.labels()})
	}
	fold := func(services []service, noun, what string) g.Node {
		return g.If(len(services) > 0, folded(console.Count(len(services), noun)+what, charts(services)))
	}
	rest := max(shown, troubled)
	return g.Group{
		h.H3(g.Text("Services "), h.Small(g.Textf("%d in all; %d harmed, %d more dipped", len(all), upTo(harmed), upTo(dipped)-upTo(harmed)))),
		h.P(h.Class("legend"), key("running", keyArea, "running tasks"), key("desired", keyLine, "desired"), key("missing", keyArea, "missing")),
		charts(all[:shown]),
		fold(all[shown:rest], "more service", " with harm or too few tasks"),
		fold(all[rest:touched], "more service", " that changed without a dip"),
		fold(all[touched:], "untouched service", ""),
	}
}

func (p *Page) serviceChart(s service, axis timeAxis) g.Node {
	_, top := extremes(s.Tasks, func(t rehearsal.Tasks) int { return max(t.Running, t.Desired) })
	c := chart{axis, serviceChartHeight, top}
	marks := map[concern]grade{harmed: harmful, dipped: {"warn", "▼", "Dipped"}, endsShort: {"warn", "▼", "Too few tasks"}}
	mark, marked := marks[s.concern]
	return h.Figure(h.Class("service"),
		h.FigCaption(h.B(p.text(s.label)), g.Text(" "), g.If(marked, mark.badge()), g.Text(" "), h.Small(g.Text(s.describe()))),
		c.draw("Tasks: "+s.describe(),
			area(c, "missing", s.Tasks, desired), area(c, "running", s.Tasks, running),
			shape("edge", steps(c, s.Tasks, running)), shape("desired", steps(c, s.Tasks, desired)),
		),
	)
}

func (s service) describe() string {
	lowest, _ := extremes(s.Tasks, running)
	last := lastOf(s.Tasks).Value
	text := fmt.Sprintf("lowest %d; ends with %d of %d", lowest, last.Running, last.Desired)
	if s.Deleted {
		text = "deleted"
	}
	if s.Dip.Missing() > 0 {
		text = fmt.Sprintf("fell to %d of %d; %s", s.Dip.Running, s.Dip.Desired, text)
	}
	if s.Created {
		text = "created; " + text
	}
	return text
}
