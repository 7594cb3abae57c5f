package cloud

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"

	"cfn-ecs-capacity/internal/sim/wire"
)

// Endpoint is the address in Config. Nothing listens there: requests never leave the process.
const Endpoint = "http://127.0.0.1:1"

// Config returns an SDK configuration whose clients call this gateway in process and in virtual time. Its HTTP client
// serves any credentials that the gateway has issued.
func (g *Gateway) Config(p Principal) aws.Config { return g.config(g.Credentials(p)) }

func (g *Gateway) config(credentials aws.Credentials) aws.Config {
	cfg := aws.Config{
		Region:       g.Region,
		BaseEndpoint: aws.String(Endpoint),
		HTTPClient:   transport{g},
		Retryer:      g.retryer,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return credentials, nil
		}),
	}
	if g.SkipWire {
		cfg.ServiceOptions = append(cfg.ServiceOptions, g.addShortcut)
	}
	return cfg
}

// retryer is the SDK's standard one, except that it backs off in virtual time.
func (g *Gateway) retryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.RateLimiter = ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			limit := min(time.Second<<min(attempt, 5), retry.DefaultMaxBackoff)
			g.Loop.Wait(nil, time.Duration(g.chance.Int64N(int64(limit))))
			return 0, nil
		})
	})
}

// Client returns an HTTP client that calls this gateway in process, whatever host a URL names.
func (g *Gateway) Client() *http.Client { return &http.Client{Transport: transport{g}} }

type transport struct{ gateway *Gateway }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t.Do(r) }

func (t transport) Do(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer func() { _ = r.Body.Close() }()
	}
	g, ctx := t.gateway, r.Context()
	who, known := g.identify(ctx, accessKey(r))
	switch {
	case who.invocation.Killed():
		return nil, ErrKilled
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case g.mounted(r):
		return g.callMounted(r), nil
	}
	req, err := readRequest(r)
	if err != nil {
		return nil, err
	}
	var response wire.Response
	if known {
		response, err = g.answer(ctx, req, who, g.Loop.Sleep)
	} else {
		response, err = g.encode(req, nil, unknownKey())
	}
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: response.Status, Header: response.Header, Request: r,
		Body: io.NopCloser(bytes.NewReader(response.Body)), ContentLength: int64(len(response.Body)),
	}, nil
}

func unknownKey() error {
	return Errorf("UnrecognizedClientException", "The security token included in the request is invalid.")
}

func (g *Gateway) callMounted(r *http.Request) *http.Response {
	served := r.Clone(r.Context())
	if served.Body == nil { // A server's handlers may count on a body.
		served.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	g.mounts.ServeHTTP(recorder, served)
	return recorder.Result()
}
