package rehearsal

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/sim/compute"
)

// The names of the faults.
const (
	crashingImage = "crashing-image"
	brokenImage   = "broken-image"
	dudHost       = "dud-host"
	noCapacity    = "no-capacity"
	spotRebalance = "spot-rebalance"
	zoneOutage    = "zone-outage"
)

// CrashAfter is how long a task runs on a crashing image.
const CrashAfter = 30 * time.Second

// faultValues has what each fault takes, or "" for one that takes nothing.
var faultValues = map[string]string{
	crashingImage: "AMI", brokenImage: "AMI", dudHost: "", noCapacity: "TYPE", spotRebalance: "", zoneOutage: "",
}

// Faults is what goes wrong in a trial.
type Faults []givenFault

type givenFault struct{ name, value string }

// FaultNames returns the names of the faults, sorted.
func FaultNames() []string { return slices.Sorted(maps.Keys(faultValues)) }

// Add takes one NAME[=VALUE].
func (f *Faults) Add(text string) error {
	name, value, valued := strings.Cut(text, "=")
	switch takes, known := faultValues[name]; {
	case !known:
		names := FaultNames()
		return fmt.Errorf("%q is no fault: the faults are %s%s", name, strings.Join(names, ", "), schema.Suggestion(name, names))
	case takes == "" && valued:
		return fmt.Errorf("%s takes no value", name)
	case takes != "" && value == "":
		return fmt.Errorf("%s needs a value: write it as %s=%s", name, name, takes)
	case name == noCapacity && !compute.IsInstanceType(value):
		return fmt.Errorf("%q is not an instance type, such as m6i.large", value)
	}
	*f = append(*f, givenFault{name, value})
	return nil
}

func (g givenFault) atRest() bool { return g.name == spotRebalance || g.name == zoneOutage }

func (f Faults) has(name string) bool {
	return slices.ContainsFunc(f, func(given givenFault) bool { return given.name == name })
}

func (f Faults) needUpdate() bool {
	return slices.ContainsFunc(f, func(given givenFault) bool { return !given.atRest() })
}

// CheckRun refuses a time at rest that is too short for a fault that acts in it.
func (f Faults) CheckRun(runFor time.Duration) error {
	if at := slices.IndexFunc(f, givenFault.atRest); at >= 0 && runFor < shortestRun {
		return fmt.Errorf("--fault %s acts during --run-for, which must be %.0fm or more; 1h shows it all", f[at].name, shortestRun.Minutes())
	}
	return nil
}

// strike sets the simulator's levers for an update.
func (f Faults) strike(world *compute.World) {
	images := map[string]compute.Image{}
	for _, given := range f {
		image := images[given.value]
		switch given.name {
		case crashingImage:
			image.TasksCrashAfter = CrashAfter
			images[given.value] = image
		case brokenImage:
			image.NeverJoins = true
			images[given.value] = image
		case dudHost:
			world.SpoilNextHosts(1)
		case noCapacity:
			world.ExhaustCapacity(given.value)
		}
	}
	for id, image := range images {
		world.SetImage(id, image)
	}
}
