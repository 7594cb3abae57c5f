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

	"cfn-ecs-capacity/internal/attach/evacuation"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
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

// roaming is the kind of service that keeps its launch type.
const roaming = "roaming"

// mostHosts is the largest size that a template gives a group.
const mostHosts = 40

// valueRange is more than the number of designs that newDesign can make.
const valueRange = 1 << 50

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
	Generation, Alias    int
	Image, Type, Subnets string
	Min, Desired, Max    int
	// Scale multiplies every size and count that a step chooses.
	Scale int
	Warm  bool
	// Suspends is the items of SuspendedProcesses.
	Suspends string
	// Retained is the first step of handing AWS's group over to our type, and Adopting the second. Handed says that it has
	// been made, and Adopts that the team makes it as soon as its stack exists.
	Retained, Adopting, Handed, Adopts bool

	// Hooked is managed draining. It hides the harm of a careless termination, so most designs do without it.
	Managed, Protected, Hooked bool
	Target, Weight, Base       int
	Evacuation                 string

	Surge, Batch, DrainMinutes int
	OnTimeout, Standalone      string
	// Tended, Consolidated and Renews are the steward's work.
	Tended, Consolidated, Renews bool

	// Service is "none", "declared" with its strategy, "moved" there by our type, moved through "codedeploy", or
	// "roaming" over the whole cluster with a launch type.
	Service                                   string
	Tasks, ImageTag, Portion, Ceiling, Policy int
	Label, Revision                           int
	// Memory is a task's. Constraint is "", "distinct" or "m5".
	Memory, MinHealthy, MaxPercent int
	Constraint                     string
}

func newDesign(team string, d dice) design {
	n := design{
		Team: team, Generation: 1, Image: "ami-0", Type: "m5.large", Subnets: "[subnet-1,subnet-2]", Min: 1, Desired: 2, Max: 6,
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
	if roll(&d, false, false, false, true) {
		n.Service = roaming
	}
	n.Warm, n.Adopts = roll(&d, false, false, false, false, n.hasOurGroup()), roll(&d, false, n.Layout == native)
	n.rollDemand(&d)
	n.Renews = roll(&d, false, n.hasOurGroup())
	switch n.Layout {
	case guest:
		n.Cluster, n.Service = shop, "none"
	case native:
		n.Min = n.Desired
	}
	return n
}

// rollDemand chooses what the service asks for, and the group's size. The tasks always fit at first, though perhaps with
// nothing to spare: it is updates that make them impossible.
func (n *design) rollDemand(d *dice) {
	n.MinHealthy, n.MaxPercent = roll(d, 100, 50, 0), 200
	if roll(d, false, false, true) && n.MinHealthy < 100 {
		n.MaxPercent = 100
	}
	n.Memory, n.Constraint = roll(d, 512, 512, 1800, 5000), roll(d, "", "", "", "distinct", "m5")
	perHost := 4
	if n.Memory == 5000 || n.Constraint == "distinct" {
		perHost, n.Tasks = 1, n.Desired
	}
	if roll(d, false, false, true) {
		n.Tasks = perHost * n.Desired
		// The move to a strategy is a deployment, which needs room of its own.
		if roll(d, false, true) && (n.Service == "declared" || n.Service == roaming) {
			n.Max = n.Desired
		}
	}
	// Large groups are rare, for what they cost.
	n.Scale = roll(d, slices.Concat(slices.Repeat([]int{1}, 26), []int{4, 4, 4, mostHosts / 2})...)
	n.Min, n.Desired, n.Max, n.Tasks = n.scaled(n.Min), n.scaled(n.Desired), n.scaled(n.Max), n.Tasks*n.Scale
	n.Ceiling *= n.Scale
}

func (n design) scaled(hosts int) int { return min(hosts*n.Scale, mostHosts) }

// GroupID is the logical id of the group. A resource cannot change its type, so an adoption needs another.
func (n design) GroupID() string {
	if n.Handed {
		return "Adopted"
	}
	return "Group"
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

func (n design) launchesBadHosts() bool {
	return n.Type == typeExhausted || slices.Contains([]string{imageNeverJoins, imageNoLaunch, imageCrashes}, n.Image)
}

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
