// Package sim assembles the simulated AWS account that the tests and ecscap run against. docs/simulator.md says what
// it models.
package sim

import (
	"cmp"
	"time"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/dynamo"
	"cfn-ecs-capacity/internal/sim/published"
	"cfn-ecs-capacity/internal/sim/scaling"
	"cfn-ecs-capacity/internal/sim/vtime"
)

// LedgerTable is the table that an account starts with.
const LedgerTable = "ecs-capacity-ledger"

// Options describe an account. The zero value is a hostile one with realistic latencies.
type Options struct {
	// Seed decides everything that is left to chance.
	Seed uint64
	// Start is the virtual time at the beginning: by default, noon UTC on a Monday in January.
	Start time.Time
	// Quirks are the names of those to turn on. An unknown name is a panic; Gateway.SetQuirk checks a user's input.
	Quirks    []string
	Latencies compute.Latencies
	// Calm turns off random stale reads and the rate limits.
	Calm bool
	// SkipWire trades the encoding of successful calls for speed. See cloud.Gateway.
	SkipWire bool
	// NoLedger leaves out the ledger's table.
	NoLedger bool
}

// Account is one simulated account in one Region.
type Account struct {
	Loop    *vtime.Loop
	Gateway *cloud.Gateway
	Compute *compute.World
	Dynamo  *dynamo.Service
	Scaling *scaling.Service
	// Published holds the events and the metrics that the account has been sent.
	Published *published.Service
	// Exports are the values that CloudFormation's ListExports returns, by name.
	Exports map[string]string

	roles map[string]cloud.Principal
}

// New returns an account with nothing in it but the ledger's table.
func New(o Options) *Account {
	loop := vtime.New(cmp.Or(o.Start, time.Date(2026, time.January, 5, 12, 0, 0, 0, time.UTC)))
	g := cloud.New(loop, o.Seed)
	g.SkipWire = o.SkipWire
	if o.Calm {
		g.StaleRate, g.Unthrottled = 0, true
	}
	a := &Account{
		Loop: loop, Gateway: g, Compute: compute.New(g, o.Latencies), Dynamo: dynamo.New(g), Scaling: scaling.New(g),
		Published: published.New(g), Exports: map[string]string{}, roles: map[string]cloud.Principal{},
	}
	a.Compute.OnServiceDeleted(a.Scaling.ServiceDeleted)
	a.registerSTS()
	cloud.Handle(g, "cloudformation", "ListExports", a.listExports)
	if !o.NoLedger {
		a.Dynamo.AddTable(LedgerTable, "pk", "sk", "expires")
	}
	for _, name := range o.Quirks {
		if err := g.SetQuirk(name, true); err != nil {
			panic(err)
		}
	}
	return a
}

// Close ends the processes that are still parked.
func (a *Account) Close() { a.Loop.Close() }
