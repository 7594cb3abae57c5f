package history

import (
	"bytes"
	"cmp"
	_ "embed" // For the two templates.
	"fmt"
	"slices"
	"strings"
	"sync"
	text "text/template"

	"cfn-ecs-capacity/internal/evacuation"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/template"
)

var (
	//go:embed platform.yml
	platformSource []byte
	//go:embed team.yml.tmpl
	teamSource string

	platformTemplate = sync.OnceValue(func() *template.Template { return must(template.Parse("platform.yml", platformSource)) })
	teamTemplate     = sync.OnceValue(func() *text.Template { return must(text.New("team").Parse(teamSource)) })
)

// must is for what cannot fail unless this package is wrong. Play reports the panic.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The names in platform.yml.
const (
	shop    = "shop"
	lab     = "lab"
	foreign = "foreign"
	spare   = "spare"
)

// The layouts of a team's capacity.
const (
	// own is our group with a provider of its own.
	own = "own"
	// separate is our group, our provider and our association.
	separate = "separate"
	// native is AWS's group, our provider and our association.
	native = "native"
	// guest is only an association, of a provider that every guest wants.
	guest = "guest"
)

// valueRange is more than the number of designs that newDesign can make.
const valueRange = 1 << 24

// dice turns one number into a series of choices.
type dice int

func roll[T any](d *dice, choices ...T) T {
	choice := choices[int(*d)%len(choices)]
	*d /= dice(len(choices))
	return choice
}

// design is what a team's template says.
type design struct {
	Team, Cluster, Layout string
	// Generation is part of the group's name, and Alias of the provider's.
	Generation, Alias int
	Image, Subnets    string
	Min, Desired, Max int

	// Hooked is managed draining. It hides the harm of a careless termination, so most designs do without it.
	Managed, Protected, Hooked bool
	Target, Weight, Base       int
	Evacuation                 string

	Surge, Batch, DrainMinutes int
	OnTimeout, Standalone      string
	// Tended and Consolidated are the steward's work.
	Tended, Consolidated bool

	// Service is "none", "declared" with its strategy, "moved" there by our type, or moved through "codedeploy".
	Service                                  string
	Tasks, Release, Portion, Ceiling, Policy int
	Label, Revision                          int
}

func newDesign(team string, d dice) design {
	n := design{
		Team: team, Generation: 1, Image: "ami-0", Subnets: "[subnet-1,subnet-2]", Min: 1, Desired: 2, Max: 6,
		Target: 100, DrainMinutes: 15, Tasks: 3, Portion: 1, Ceiling: 20,
	}
	n.Layout = roll(&d, own, own, own, separate, separate, native, guest)
	n.Cluster = roll(&d, shop, shop, lab)
	n.Service = roll(&d, "declared", "declared", "moved", "codedeploy", "none")
	n.Managed = roll(&d, true, false)
	n.Protected = roll(&d, true, false) || n.Managed || n.Layout == native
	n.Hooked = roll(&d, false, false, true)
	n.Weight = roll(&d, 1, 0)
	n.Evacuation = roll(&d, evacuation.MoveToReplacement, evacuation.MoveToReplacement, evacuation.MoveToDefault, evacuation.Fail)
	n.Surge, n.Batch = roll(&d, 100, 100, 25, 0), roll(&d, 0, 1)
	n.OnTimeout, n.Standalone = roll(&d, "FAIL", "FAIL", "FAIL", "TERMINATE"), roll(&d, "WAIT", "STOP")
	n.Tended, n.Consolidated = roll(&d, true, false), roll(&d, true, false)
	switch n.Layout {
	case guest:
		n.Cluster, n.Service = shop, "none"
	case native:
		n.Min = 2
	}
	return n
}

// Group is the name of the team's group.
func (n design) Group() string { return fmt.Sprintf("%s-%d", n.Team, n.Generation) }

// Provider is the name of the team's provider.
func (n design) Provider() string {
	switch n.Layout {
	case guest:
		return spare
	case own:
		return n.Group()
	}
	return fmt.Sprintf("%s-p%d", n.Group(), n.Alias)
}

// Member is the logical id of the resource that puts the provider in the cluster.
func (n design) Member() string {
	if n.Layout == own {
		return "Group"
	}
	return "Association"
}

func (n design) hasOurGroup() bool { return n.Layout == own || n.Layout == separate }

// place is the provider's place in its cluster.
func (n design) place() place {
	if n.Weight == 0 {
		return place{attached: true}
	}
	return place{attached: true, inDefault: true, share: compute.Share{Weight: n.Weight, Base: n.Base}}
}

func (n design) input() stack.Input {
	var source bytes.Buffer
	if err := teamTemplate().Execute(&source, n); err != nil {
		panic(err)
	}
	return stack.Input{Template: must(template.Parse(n.Team+".yml", source.Bytes()))}
}

// teamOf returns the name of the team that a group or a provider is named after.
func teamOf(name string) string {
	team, _, _ := strings.Cut(name, "-")
	return team
}

// since lists the fields that differ from an earlier design, or those that are set if there is none.
func (n design) since(earlier *design) string {
	was := strings.Fields(strings.Trim(fmt.Sprintf("%+v", *cmp.Or(earlier, &design{})), "{}"))
	is := strings.Fields(strings.Trim(fmt.Sprintf("%+v", n), "{}"))
	return strings.Join(slices.DeleteFunc(is, func(field string) bool { return slices.Contains(was, field) }), " ")
}
