package install_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamotypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/install"
	"cfn-ecs-capacity/internal/install/archive"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/simtest/installation"
)

const (
	mainStack   = "ecs-capacity"
	association = "Acme::ECS::ClusterCapacityProvider"
	limits      = "PassableRoleArns=arn:aws:iam::123456789012:role/host AutoScalingGroupArns="
)

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	return data
}

var built = map[string]*archive.Contents{}

// contents are template.yml and the schemas, with functions whose code is the version's name.
func contents(t *testing.T, version string) *archive.Contents {
	t.Helper()
	if c := built[version]; c != nil {
		return c
	}
	c, err := archive.New(version, read(t, "../../template.yml"), func(uri string) ([]byte, error) { return []byte(version + uri), nil }, []archive.File{
		{Name: ".rpdk-config", Data: []byte("{}")}, {Name: "schema.json"}, {Name: "handler.zip", Data: []byte(version)},
	})
	require.NoError(t, err)
	c.Orgs, built[version] = []archive.Org{"Org"}, c
	return c
}

// impatient is a clock that does not wait.
type impatient struct{ clock.Wall }

func (impatient) Sleep(ctx context.Context, _ time.Duration) error { return ctx.Err() }

var errInterrupted = errors.New("interrupted")

// world is an account and someone who installs in it. The stand-in has no timers, so it is at rest between their calls.
type world struct {
	*installation.Account
	t   *testing.T
	out bytes.Buffer
	// writes counts theirs. Once it has reached stopAt, no call of theirs gets through.
	writes, stopAt int
}

func newWorld(t *testing.T) *world {
	t.Helper()
	return &world{Account: installation.New(t), t: t}
}

func (w *world) count(stack *middleware.Stack) error {
	if w.stopAt > 0 && w.writes >= w.stopAt {
		return errInterrupted
	}
	if !slices.ContainsFunc([]string{"Describe", "List", "Get", "Head", "Query"}, func(verb string) bool { return strings.HasPrefix(stack.ID(), verb) }) {
		w.writes++
	}
	return nil
}

func (w *world) env() awsapi.Env {
	cfg := w.Config()
	cfg.APIOptions = append(cfg.APIOptions, w.count)
	return awsapi.Env{Config: cfg, Clock: impatient{}, Log: slog.New(slog.DiscardHandler)}
}

func (w *world) connect() *install.Account {
	w.out.Reset()
	account, err := install.Connect(w.t.Context(), w.env(), install.User{
		Out: &w.out, Confirm: func() error { return nil }, Spell: func(parameters []string) string { return strings.Join(parameters, " ") },
	})
	require.NoError(w.t, err)
	return account
}

// way is one of the ways to install a version.
type way func(w *world, version, parameters string, orgs ...archive.Org) error

func byArchive(w *world, version, parameters string, orgs ...archive.Org) error {
	return w.connect().Install(w.t.Context(), install.Request{Contents: contents(w.t, version), Orgs: orgs, Parameters: install.Parameters(parameters)})
}

func bySubmit(w *world, version, parameters string, orgs ...archive.Org) error {
	return w.connect().Install(w.t.Context(), install.Request{
		Contents: contents(w.t, version), Orgs: orgs, Parameters: install.Parameters(parameters), Registrar: registrar{w, version},
	})
}

func byRelease(w *world, _, parameters string, orgs ...archive.Org) error {
	given := install.Parameters(parameters)
	maps.DeleteFunc(given, func(_, value string) bool { return value == "" })
	return w.InstallReleased(given, orgs...)
}

// registrar does what cfn submit does. make install-test runs the real one.
type registrar struct {
	*world
	version string
}

func (registrar) Makes() string { return "" }

func (r registrar) Register(_ context.Context, t archive.Type, role, _ string) error {
	if r.writes++; r.stopAt > 0 && r.writes > r.stopAt {
		return errInterrupted
	}
	return r.SetDefault(r.AddVersion(installation.Version{Type: t.Name(), Role: role, Package: r.version, Schema: string(t.Document())}).ARN)
}

func (w *world) uninstall() error { return w.connect().Uninstall(w.t.Context()) }

// record puts something in the ledger that no uninstallation minds.
func (w *world) record() { w.store("a", "b", "{}") }

func (w *world) store(partition, name, data string) {
	one := &dynamotypes.AttributeValueMemberN{Value: "1"}
	_, err := cloud.Do[dynamodb.PutItemOutput](w.Gateway, cloud.Admin(), &dynamodb.PutItemInput{
		TableName: new(ledger.Table),
		Item: map[string]dynamotypes.AttributeValue{
			"pk": &dynamotypes.AttributeValueMemberS{Value: partition}, "sk": &dynamotypes.AttributeValueMemberS{Value: name},
			"rev": one, "format": one, "data": &dynamotypes.AttributeValueMemberS{Value: data},
		},
	})
	require.NoError(w.t, err)
}

func (w *world) put(bucket string, file archive.File) {
	_, err := w.S3.PutObject(w.t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &file.Name, Body: bytes.NewReader(file.Data)})
	require.NoError(w.t, err)
}

func (w *world) defaults() map[string]string {
	arns := map[string]string{}
	for name := range w.Types {
		arns[name] = w.DefaultVersion(name).ARN
	}
	return arns
}

// handlerOf returns the version whose handler a type's default version has.
func (w *world) handlerOf(typeName string) string {
	v := w.DefaultVersion(typeName)
	require.NotNil(w.t, v, typeName)
	if !strings.HasPrefix(v.Package, "s3://") {
		return v.Package
	}
	data, err := w.Download(v.Package)
	require.NoError(w.t, err)
	files, err := archive.Unzip(data)
	require.NoError(w.t, err)
	return string(files[len(files)-1].Data)
}

// runs requires that the functions and every type of these namespaces are of the version, and that there is a ledger.
func (w *world) runs(version string, orgs ...archive.Org) {
	w.t.Helper()
	stack := w.Stacks[mainStack]
	for _, t := range archive.Types(orgs...) {
		assert.Equal(w.t, version, w.handlerOf(t.Name()), t.Name())
		assert.Equal(w.t, stack.Output("ExecutionRoleArn"), w.DefaultVersion(t.Name()).Role)
	}
	assert.Len(w.t, w.Types, len(archive.Types(orgs...)))
	for id, folder := range map[string]string{"CustomFunction": "custom", "StewardFunction": "steward", "TypeFunction": "registry"} {
		code, err := w.Download(stack.Resource(id).Code())
		require.NoError(w.t, err)
		assert.Equal(w.t, version+"bin/"+folder+"/", string(code))
	}
	shown, err := install.Version(w.t.Context(), awsapi.New(w.env()))
	require.NoError(w.t, err)
	assert.Equal(w.t, version, shown)
	exists, err := w.connect().HasLedger(w.t.Context())
	require.NoError(w.t, err)
	assert.True(w.t, exists)
}

// refuses requires an error with the cause, before any write.
func (w *world) refuses(cause string, act func() error) {
	w.t.Helper()
	before := w.writes
	require.ErrorContains(w.t, act(), cause)
	assert.Equal(w.t, before, w.writes, cause)
}
