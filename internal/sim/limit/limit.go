// Package limit holds the sizes beyond which the simulator refuses a request, so that a mistyped number cannot fill the
// memory. They bound what would be launched or run: a maximum that is never reached may be as large as it likes.
package limit

import "fmt"

// Limit is the most that there may be of something.
type Limit struct {
	Most int
	// Of says what is counted, and where.
	Of string
}

// The simulator's own limits.
var (
	GroupHosts = Limit{20_000, "hosts in a group"}
	// DeclaredHosts leaves a roll room to double the group.
	DeclaredHosts = Limit{GroupHosts.Most / 2, "hosts in a template's group"}
	// PreparedHosts counts the group's own hosts too, since its pool takes the place of any that go.
	PreparedHosts = Limit{GroupHosts.Most, "hosts that a warm pool prepares"}
	AccountHosts  = Limit{50_000, "hosts in the account"}
	AccountGroups = Limit{2_000, "groups in the account"}
	AccountTasks  = Limit{250_000, "tasks in the account"}
	// RequestBytes is well above the largest request that the modelled operations accept, a DynamoDB item.
	RequestBytes = Limit{4 << 20, "bytes in a request"}
	// NameParts is for the query protocol. The decoders of JSON and CBOR bound the depth themselves.
	NameParts = Limit{100, "parts in a parameter's name"}
)

// ECS's quotas (AWS General Reference, "Amazon ECS endpoints and quotas").
var (
	ServiceTasks    = Limit{5_000, "tasks in a service"}
	ClusterServices = Limit{5_000, "services in a cluster"}
	ClusterHosts    = Limit{5_000, "hosts in a cluster"}
)

// Check returns an error that names the limit, if n is beyond it.
func (l Limit) Check(n int) error {
	if n <= l.Most {
		return nil
	}
	return fmt.Errorf("%d is beyond the simulator's limit of %d %s", n, l.Most, l.Of)
}
