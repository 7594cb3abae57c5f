// Package installation is a stand-in for the part of AWS that an installation meets: CloudFormation's stacks and its
// registry, beside a simulated account and any S3. It evaluates whole templates, and makes of their resources only
// buckets, the ledger's table and type versions. A function's code must be in its bucket.
//
// The registry follows the CloudFormation API Reference, and the two resources that register a type follow their
// handlers in github.com/aws-cloudformation/aws-cloudformation-resource-providers-cloudformation.
package installation

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

// Account is an account with nothing installed. While it is served, its fields are read and set under Gateway.Locked.
type Account struct {
	*sim.Account
	S3     *s3.Client
	Stacks map[string]*Stack
	// Types has each type's live versions, oldest first.
	Types map[string][]*Version
	// FailAt is the logical id of a resource that can be neither created nor updated.
	FailAt string
	// Imported keeps a stack that has exports from being deleted.
	Imported bool
	// Registering is how many more times a type's registration is seen in progress. No other can start until then.
	Registering map[string]int

	serial int
}

// New returns an account that answers in process, with an S3 of its own.
func New(t testing.TB) *Account {
	a := &Account{
		Account: sim.New(sim.Options{Start: time.Now(), Latencies: compute.FastLatencies(), NoLedger: true, Calm: true}),
		Stacks:  map[string]*Stack{}, Types: map[string][]*Version{}, Registering: map[string]int{},
	}
	t.Cleanup(a.Close)
	a.S3 = s3.NewFromConfig(a.Gateway.Config(cloud.Admin()), func(o *s3.Options) { o.HTTPClient, o.UsePathStyle = buckets{}, true })
	a.handleReads()
	a.handleWrites()
	a.handleRegistration()
	a.handleTypes()
	return a
}

// Config is for SDK clients in this process, S3's included.
func (a *Account) Config() aws.Config {
	cfg := a.Gateway.Config(cloud.Admin())
	cfg.ServiceOptions = append(cfg.ServiceOptions, func(_ string, options any) {
		if o, ok := options.(*s3.Options); ok {
			o.HTTPClient, o.UsePathStyle = a.S3.Options().HTTPClient, true
		}
	})
	return cfg
}

// UseS3 keeps the buckets at another S3, on loopback.
func (a *Account) UseS3(url string) {
	a.S3 = s3.New(a.S3.Options(), func(o *s3.Options) { o.BaseEndpoint, o.HTTPClient = &url, http.DefaultClient })
}

// Download returns the object at s3://bucket/key.
func (a *Account) Download(url string) ([]byte, error) {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(url, "s3://"), "/")
	out, err := a.S3.GetObject(context.Background(), &s3.GetObjectInput{Bucket: &bucket, Key: &key}, func(o *s3.Options) {
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", url, err)
	}
	defer out.Body.Close()
	return io.ReadAll(out.Body)
}

func (a *Account) next() int {
	a.serial++
	return a.serial
}

func handle[In, Out any](a *Account, fn func(*In) (*Out, error)) {
	input := reflect.TypeFor[In]()
	var fields []string
	for field := range input.Fields() {
		fields = append(fields, field.Name)
	}
	cloud.Handle(a.Gateway, "cloudformation", strings.TrimSuffix(input.Name(), "Input"),
		func(_ *cloud.Call, in *In) (*Out, error) { return fn(in) }, fields...)
}

func invalid(format string, args ...any) error {
	return cloud.Errorf("ValidationError", format, args...)
}
