package cloud

import (
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/aws/smithy-go"

	"cfn-ecs-capacity/internal/sim/limit"
	"cfn-ecs-capacity/internal/sim/wire"
)

// readRequest reads and recognises a call to an AWS API.
func readRequest(r *http.Request) (*wire.Request, error) {
	var body []byte
	if r.Body != nil {
		var err error
		if body, err = io.ReadAll(io.LimitReader(r.Body, int64(limit.RequestBytes.Most)+1)); err != nil {
			return nil, err
		}
	}
	if err := limit.RequestBytes.Check(max(len(body), int(r.ContentLength))); err != nil {
		return nil, err
	}
	return wire.Parse(r, body)
}

// accessKey returns the key that a request was signed with. The signature itself is not checked.
func accessKey(r *http.Request) string {
	_, scope, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	key, _, _ := strings.Cut(scope, "/")
	return key
}

// answer serves a request. It returns an error when no response reaches the caller.
func (g *Gateway) answer(ctx context.Context, req *wire.Request, who caller, sleep sleeper) (wire.Response, error) {
	if err := takeFirstFailure(ctx); err != nil {
		return g.encode(req, nil, err)
	}
	op, in, err := g.decode(req)
	if err != nil {
		g.noteUnmodelled(err)
		return g.encode(req, nil, err)
	}
	out, err := g.exchange(ctx, op, g.newCall(op, who, in), sleep)
	return g.encode(req, out, err)
}

func (g *Gateway) decode(req *wire.Request) (*operation, any, error) {
	op := g.byName[operationName{req.Service, req.Operation}]
	if op == nil {
		return nil, nil, NotModelled("the operation %s:%s", req.Service, req.Operation)
	}
	in := reflect.New(op.input).Interface()
	err := req.Decode(in)
	if unknown, ok := errors.AsType[*wire.UnknownMemberError](err); ok {
		return nil, nil, NotModelled("the parameter %s of %s:%s", unknown.Name, req.Service, req.Operation)
	}
	if err != nil {
		return nil, nil, Errorf("SerializationException", "%v", err)
	}
	return op, in, nil
}

func (g *Gateway) encode(req *wire.Request, out any, err error) (wire.Response, error) {
	g.requests++
	id := "simulated-" + strconv.Itoa(g.requests)
	if err == nil {
		return req.Reply(out, id)
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return req.Fail(api.ErrorCode(), api.ErrorMessage(), id), nil
	}
	return wire.Response{}, err
}

// Mount serves the requests that match an http.ServeMux pattern with h, for APIs that are routed by path, such as
// Lambda's and S3's. Faults, latency and rate limits do not apply. Over a socket, h runs outside Locked.
func (g *Gateway) Mount(pattern string, h http.Handler) {
	g.mounts.Handle(pattern, h)
}

// mounted reports whether a request is for a handler given to Mount.
func (g *Gateway) mounted(r *http.Request) bool {
	if r.Header.Get("X-Amz-Target") != "" || r.Header.Get("Smithy-Protocol") != "" ||
		r.Method == http.MethodPost && (r.URL.Path == "/" || r.URL.Path == "") {
		return false
	}
	_, pattern := g.mounts.Handler(r)
	return pattern != ""
}

// Authorize checks, for a mounted handler, that a request's signer may take an IAM action, and records it as used.
func (g *Gateway) Authorize(r *http.Request, action string) error {
	who, known := g.identify(r.Context(), accessKey(r))
	if !known {
		who.principal = Admin()
	}
	service, _, _ := strings.Cut(action, ":")
	return (&Call{Principal: who.principal, Service: service, gateway: g}).Require(action)
}
