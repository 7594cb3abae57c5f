package cloud

import (
	"context"
	"fmt"
	"reflect"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// ErrKilled is what the calls of a killed invocation return. It counts as a cancellation, so nothing retries it.
var ErrKilled = fmt.Errorf("the invocation was killed: %w", context.Canceled)

// caller is what an access key stands for.
type caller struct {
	principal  Principal
	invocation *Invocation
}

// Credentials returns new credentials for a principal.
func (g *Gateway) Credentials(p Principal) aws.Credentials { return g.issue(caller{principal: p}) }

func (g *Gateway) issue(c caller) aws.Credentials {
	g.issued++
	key := "ASIASIMULATED" + strconv.Itoa(1_000_000+g.issued)
	g.callers[key] = c
	return aws.Credentials{AccessKeyID: key, SecretAccessKey: "simulated-secret", SessionToken: "simulated-session"}
}

// Invocation is one run of a Lambda function, which a fault can kill. Its code keeps running after that, but nothing
// that it sends has any effect, and whoever started it must discard its answer.
type Invocation struct {
	gateway     *Gateway
	credentials aws.Credentials
	killed      bool
	cancels     []context.CancelFunc
}

type invocationKey struct{}

// Begin starts an invocation with credentials of its own.
func (g *Gateway) Begin(p Principal) *Invocation {
	inv := &Invocation{gateway: g}
	inv.credentials = g.issue(caller{p, inv})
	return inv
}

// Credentials returns the invocation's credentials, which are valid until End.
func (inv *Invocation) Credentials() aws.Credentials { return inv.credentials }

// Config is Gateway.Config with the invocation's credentials.
func (inv *Invocation) Config() aws.Config { return inv.gateway.config(inv.credentials) }

// Context returns a context that ends when the invocation is killed. Requests made with it belong to the invocation
// whatever their credentials, so a kill also stops an unsigned upload.
func (inv *Invocation) Context(parent context.Context) context.Context {
	ctx, cancel := context.WithCancel(context.WithValue(parent, invocationKey{}, inv))
	inv.cancels = append(inv.cancels, cancel)
	return ctx
}

// InvocationOf returns the invocation whose Context this derives from, or nil.
func InvocationOf(ctx context.Context) *Invocation {
	inv, _ := ctx.Value(invocationKey{}).(*Invocation)
	return inv
}

// Send makes one attempt at a call as an SDK client of the invocation would, with its hooks, latency and rate limit,
// and drops the answer. in is the Input of an earlier Call, and must not be changed afterwards.
func (inv *Invocation) Send(ctx context.Context, in any) {
	g := inv.gateway
	op := g.byInput[reflect.TypeOf(in).Elem()]
	_, _ = g.exchange(ctx, op, g.newCall(op, g.callers[inv.credentials.AccessKeyID], in), g.Loop.Sleep)
}

// Kill makes the invocation's later calls fail without effect.
func (inv *Invocation) Kill() {
	inv.killed = true
	inv.cancel()
}

// Killed reports whether the invocation's answer is void. It is false for nil.
func (inv *Invocation) Killed() bool { return inv != nil && inv.killed }

// End revokes the invocation's credentials and ends its contexts.
func (inv *Invocation) End() {
	delete(inv.gateway.callers, inv.credentials.AccessKeyID)
	inv.cancel()
}

func (inv *Invocation) cancel() {
	for _, cancel := range inv.cancels {
		cancel()
	}
}

// identify finds who is behind an access key, and which invocation.
func (g *Gateway) identify(ctx context.Context, accessKey string) (caller, bool) {
	who, known := g.callers[accessKey]
	if who.invocation == nil {
		who.invocation = InvocationOf(ctx)
	}
	return who, known
}
