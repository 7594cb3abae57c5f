// Package cloud is the gateway in front of every simulated AWS service. Services register typed operations;
// the gateway adds what AWS puts around them: wire formats, permissions, rate limits, latency and stale reads.
package cloud

import (
	"fmt"
	"math/rand/v2"
	"reflect"

	"cfn-ecs-capacity/internal/sim/vtime"
)

// Gateway is one account in one Region. Like its loop, it is not safe for concurrent use.
type Gateway struct {
	Loop *vtime.Loop
	// Rand is the services' source of chance.
	Rand              *rand.Rand
	Region, AccountID string

	byInput map[reflect.Type]*operation
	byName  map[operationName]*operation
	quirks  map[string]*Quirk
	serial  uint64
	used    map[string]map[string]bool
}

// New returns a gateway with no services. Equal seeds give equal runs.
func New(loop *vtime.Loop, seed uint64) *Gateway {
	return &Gateway{
		Loop:      loop,
		Rand:      rand.New(rand.NewPCG(seed, 1)), //nolint:gosec // Runs must repeat.
		Region:    "us-east-1",
		AccountID: "123456789012",
		byInput:   make(map[reflect.Type]*operation, 160),
		byName:    make(map[operationName]*operation, 160),
		quirks:    map[string]*Quirk{},
		used:      map[string]map[string]bool{},
	}
}

// ARN returns the ARN of a resource in this account and Region.
func (g *Gateway) ARN(service, resource string) string {
	return "arn:aws:" + service + ":" + g.Region + ":" + g.AccountID + ":" + resource
}

// UUID returns a new identifier in the form of a UUID.
func (g *Gateway) UUID() string {
	g.serial++
	r := g.Rand.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", r>>32, r>>16&0xffff, r>>4&0xfff, r&0xf, g.serial)
}
