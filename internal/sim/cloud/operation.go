package cloud

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/sim/wire"
)

// Call is one request to a simulated service.
type Call struct {
	Principal Principal
	// Service is the IAM prefix, such as "ecs".
	Service, Operation string
	// Input points to the SDK's Input struct. The service may keep its parts but must not change them.
	Input any
	// Write is false for an operation that only reads, and for one that Publishes.
	Write bool
	// WriteLag is Lag for a write: what changed that recently may not have reached the part of AWS that checks it.
	WriteLag time.Duration
	// At is when the call reached the service. A hook sees when it was sent.
	At time.Time
	// Fault is what the hooks did to the call.
	Fault Fault
	// Invocation is nil unless the call came from one.
	Invocation *Invocation

	gateway *Gateway
	lag     time.Duration
	mayLag  bool
}

// Lag is how long before At the state is that a service answers a read from, unless it has a bound of its own.
func (c *Call) Lag() time.Duration {
	c.mayLag = !c.Write
	return c.lag
}

// MayLag reports whether the service has asked for the read's Lag, and so would answer it from the past.
func (c *Call) MayLag() bool { return c.mayLag }

// Action returns the call's IAM action, such as "ecs:ListTasks".
func (c *Call) Action() string { return c.Service + ":" + c.Operation }

// Publishes reports whether the call sends events or metrics, which changes no resource and which no caller reads back.
func (c *Call) Publishes() bool { return publishes(c.Operation) }

func publishes(operation string) bool {
	return operation == "PutEvents" || operation == "PutMetricData"
}

type operationName struct{ service, operation string }

type operation struct {
	operationName
	input    reflect.Type
	modelled []string
	write    bool
	run      func(*Call) (any, error)
}

// Handle registers an operation. In and Out are the SDK's Input and Output structs, and service is the IAM prefix.
// modelled names the top-level input fields that fn honours: a call that sets any other, to something that is not
// empty, is refused.
func Handle[In, Out any](g *Gateway, service, name string, fn func(*Call, *In) (*Out, error), modelled ...string) {
	op := &operation{
		operationName: operationName{service, name},
		input:         reflect.TypeFor[In](),
		modelled:      modelled,
		write:         !isRead(name) && !publishes(name),
		run: func(c *Call) (any, error) {
			in, _ := c.Input.(*In)
			return fn(c, in)
		},
	}
	g.byInput[op.input] = op
	g.byName[op.operationName] = op
}

func isRead(operation string) bool {
	return slices.ContainsFunc([]string{"Describe", "List", "Get", "BatchGet", "Query", "Scan"},
		func(verb string) bool { return strings.HasPrefix(operation, verb) })
}

// Do calls an operation directly: permissions apply, but no HTTP, latency, rate limit, staleness or fault. It may be
// used in a timer. Nothing is copied, so neither in nor the result may be changed afterwards.
func Do[Out, In any](g *Gateway, p Principal, in *In) (*Out, error) {
	op := g.byInput[reflect.TypeFor[In]()]
	if op == nil {
		return nil, NotModelled("the operation that takes %T", in)
	}
	result, err := g.execute(op, g.newCall(op, caller{principal: p}, in))
	if err != nil {
		return nil, err
	}
	out, ok := result.(*Out)
	if !ok {
		panic(fmt.Sprintf("cloud: %s returns %T, not %T", op.operation, result, out))
	}
	return out, nil
}

func (g *Gateway) newCall(op *operation, who caller, in any) *Call {
	return &Call{
		Principal: who.principal, Invocation: who.invocation, Service: op.service, Operation: op.operation, Input: in,
		Write: op.write, At: g.Loop.Now(), gateway: g,
	}
}

func (g *Gateway) execute(op *operation, c *Call) (any, error) {
	if op.needsPermission() {
		if err := c.Require(c.Action()); err != nil {
			return g.record(c, nil, err)
		}
	}
	if err := op.checkModelled(c.Input); err != nil {
		return g.record(c, nil, err)
	}
	out, err := op.run(c)
	return g.record(c, out, err)
}

// needsPermission is false for the two calls that the STS API Reference says need none.
func (op *operation) needsPermission() bool {
	return op.service != "sts" || op.operation != "GetCallerIdentity" && op.operation != "GetSessionToken"
}

// checkModelled keeps a parameter from being ignored in silence, which would let a test pass for no reason.
func (op *operation) checkModelled(input any) error {
	in := reflect.ValueOf(input).Elem()
	for i := range in.NumField() {
		if in.Field(i).IsZero() {
			continue
		}
		if name := op.input.Field(i).Name; !slices.Contains(op.modelled, name) && !wire.Empty(in.Field(i).Interface()) {
			return NotModelled("the parameter %s of %s:%s", name, op.service, op.operation)
		}
	}
	return nil
}

// Modelled returns the input fields honoured by the operation that takes In, or nil when there is no such operation.
func Modelled[In any](g *Gateway) []string {
	if op := g.byInput[reflect.TypeFor[In]()]; op != nil {
		return slices.Clone(op.modelled)
	}
	return nil
}
