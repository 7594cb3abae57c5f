package cloud

import (
	"context"
	"reflect"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/middleware"

	"cfn-ecs-capacity/internal/sim/wire"
)

// shortcut sits in an SDK client after validation and before encoding. A call that succeeds ends there. One that fails
// goes on over the wire to fetch its error, so the SDK still types it and decides whether to retry.
type shortcut struct {
	gateway     *Gateway
	credentials aws.CredentialsProvider
}

// firstAttempt carries the failure of a call from the shortcut to the transport.
type firstAttempt struct{ err error }

type firstAttemptKey struct{}

// addShortcut is given a pointer to the Options of each new client, whose type differs from service to service.
func (g *Gateway) addShortcut(_ string, clientOptions any) {
	options := reflect.ValueOf(clientOptions).Elem()
	credentials, signed := reflect.TypeAssert[aws.CredentialsProvider](options.FieldByName("Credentials"))
	apiOptions, ok := reflect.TypeAssert[*[]func(*middleware.Stack) error](options.FieldByName("APIOptions").Addr())
	if !signed || !ok {
		return
	}
	s := &shortcut{g, credentials}
	add := func(stack *middleware.Stack) error { return stack.Serialize.Add(s, middleware.Before) }
	*apiOptions = append([]func(*middleware.Stack) error{add}, *apiOptions...)
}

func (*shortcut) ID() string { return "SimulatorShortcut" }

func (s *shortcut) HandleSerialize(ctx context.Context, in middleware.SerializeInput, next middleware.SerializeHandler) (
	middleware.SerializeOutput, middleware.Metadata, error,
) {
	g := s.gateway
	op := g.byInput[reflect.TypeOf(in.Parameters).Elem()]
	credentials, err := s.credentials.Retrieve(ctx)
	who, known := g.identify(ctx, credentials.AccessKeyID)
	if op == nil || err != nil || !known || who.invocation.Killed() || ctx.Err() != nil {
		return next.HandleSerialize(ctx, in)
	}
	out, err := g.exchange(ctx, op, g.newCall(op, who, wire.Copy(in.Parameters)), g.Loop.Sleep)
	if err != nil {
		return next.HandleSerialize(context.WithValue(ctx, firstAttemptKey{}, &firstAttempt{err}), in)
	}
	g.requests++
	return middleware.SerializeOutput{Result: wire.Copy(out)}, middleware.Metadata{}, nil
}

// takeFirstFailure returns, once, the error with which the shortcut's attempt ended.
func takeFirstFailure(ctx context.Context) (err error) {
	if first, ok := ctx.Value(firstAttemptKey{}).(*firstAttempt); ok {
		err, first.err = first.err, nil
	}
	return err
}
