// Package verdict says what harm stack operations have done to a simulated account. A stack operation must end with
// every service as whole as it found it, or fail and put things back.
//
// The verdict is computed from the account and the templates alone. It uses none of the handlers' code and none of their
// records, so that one mistake cannot be in both.
package verdict

import (
	"fmt"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/sim/compute"
)

// Kind is a kind of harm.
type Kind string

// The kinds.
const (
	// Killed is a task whose host went before the task had stopped.
	Killed Kind = "killed"
	// Short is a service that was whole, and runs fewer tasks than it wants once the account has settled, or fell under
	// its minimum healthy count on the way.
	Short Kind = "short"
	// Stranded is a host left DRAINING, or a setting left as an operation set it for its own purposes.
	Stranded Kind = "stranded"
	// Leaked is a group or a provider that a stack made, and that is still there after it has left the stack.
	Leaked Kind = "leaked"
)

// Kinds lists every kind.
func Kinds() []Kind { return []Kind{Killed, Short, Stranded, Leaked} }

// Harm is one finding.
type Harm struct {
	Kind Kind
	// Subject names the service, host, group or provider.
	Subject string
	Detail  string

	// The rest is for telling whose doing it was. Each is empty where it does not apply.
	Cluster, Group string
	By             compute.Actor
	// Setting is what is stranded.
	Setting string
	// Daemon is true when the subject is a daemon service.
	Daemon bool
	// Since is when all was last known to be well, and At when the harm was found.
	Since, At time.Time
}

func (h Harm) String() string { return fmt.Sprintf("%s: %s: %s", h.Kind, h.Subject, h.Detail) }

// Except returns the harms that are of none of these kinds.
func Except(harms []Harm, kinds ...Kind) []Harm {
	return slices.DeleteFunc(slices.Clone(harms), func(h Harm) bool { return slices.Contains(kinds, h.Kind) })
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
