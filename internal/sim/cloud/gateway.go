// Package cloud is the gateway in front of every simulated AWS service. Services register typed operations;
// the gateway adds what AWS puts around them: wire formats, permissions, rate limits, latency and stale reads.
package cloud

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"reflect"
	"sync"
	"time"

	"cfn-ecs-capacity/internal/sim/vtime"
)

// Gateway is one account in one Region. Like its loop, it is not safe for concurrent use, but for
// ServeHTTP and Locked.
type Gateway struct {
	Loop *vtime.Loop
	// Rand is the services' source of chance.
	Rand                         *rand.Rand
	Partition, Region, AccountID string
	// StaleRate is the share of reads that lag, each by up to MaxLag.
	StaleRate float64
	MaxLag    time.Duration
	// Unthrottled lifts the rate limits.
	Unthrottled bool
	// SkipWire makes the clients of later Configs pass successful calls as structs, unsigned and unencoded. A run has the
	// same course either way, and takes less time.
	SkipWire bool
	// Permits, when set, must also allow each action that a principal's own list does.
	Permits func(c *Call, action string) bool
	// Latency gives the round trip of a call by an in-process client.
	Latency func(service, operation string) time.Duration

	byInput map[reflect.Type]*operation
	byName  map[operationName]*operation
	quirks  map[string]*Quirk
	mounts  *http.ServeMux

	// chance is apart from Rand so that one more call does not change what the services draw.
	chance  *rand.Rand
	callers map[string]caller
	levels  map[string]level
	hooks   []*Hook

	observers                []Observer
	counts                   map[countKey]*Count
	used                     map[string]map[string]bool
	refusals                 []string
	serial, issued, requests int

	mu sync.Mutex
	// pace returns how much virtual time should have passed, while the clock follows the wall clock.
	pace func() time.Duration
}

// New returns a gateway with no services. Equal seeds give equal runs.
func New(loop *vtime.Loop, seed uint64) *Gateway {
	return &Gateway{
		Loop:      loop,
		Rand:      rand.New(rand.NewPCG(seed, 1)), //nolint:gosec // Runs must repeat.
		Partition: "aws",
		Region:    "us-east-1",
		AccountID: "123456789012",
		StaleRate: 0.2,
		MaxLag:    2 * time.Second,
		Latency:   Latency,
		chance:    rand.New(rand.NewPCG(seed, 2)), //nolint:gosec // Likewise.
		callers:   map[string]caller{},
		levels:    map[string]level{},
		counts:    map[countKey]*Count{},
		mounts:    http.NewServeMux(),
		byInput:   make(map[reflect.Type]*operation, 160),
		byName:    make(map[operationName]*operation, 160),
		quirks:    map[string]*Quirk{},
		used:      map[string]map[string]bool{},
	}
}

// ARN returns the ARN of a resource in this account and Region.
func (g *Gateway) ARN(service, resource string) string {
	return "arn:" + g.Partition + ":" + service + ":" + g.Region + ":" + g.AccountID + ":" + resource
}

// UUID returns a new identifier in the form of a UUID.
func (g *Gateway) UUID() string {
	g.serial++
	r := g.Rand.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", r>>32, r>>16&0xffff, r>>4&0xfff, r&0xf, g.serial)
}
