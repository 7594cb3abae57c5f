package sim_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/dynamo"
)

func newAccount(t *testing.T, o sim.Options) *sim.Account {
	t.Helper()
	a := sim.New(o)
	t.Cleanup(a.Close)
	return a
}

// story makes a service with a scalable target and deletes it again. It returns the account's state in between, and
// every call with its time and outcome.
func story(t *testing.T, a *sim.Account) (middle sim.Snapshot, calls []string) {
	t.Helper()
	a.Gateway.Observe(func(c *cloud.Call, _ any, err error) {
		calls = append(calls, fmt.Sprint(c.At, c.Action(), c.Lag(), err))
	})
	settle := func(_ any, err error) {
		t.Helper()
		require.NoError(t, err)
		a.Loop.Wait(nil, 10*time.Minute)
	}
	ctx, cfg, name := t.Context(), a.Gateway.Config(cloud.Admin()), aws.String("web")
	client := ecs.NewFromConfig(cfg)

	settle(client.CreateCluster(ctx, &ecs.CreateClusterInput{ClusterName: name}))
	settle(client.RegisterTaskDefinition(ctx, &ecs.RegisterTaskDefinitionInput{
		Family: name, ContainerDefinitions: []ecstypes.ContainerDefinition{{Name: name, Image: name, Memory: aws.Int32(128)}},
	}))
	settle(client.CreateService(ctx, &ecs.CreateServiceInput{Cluster: name, ServiceName: name, TaskDefinition: name, DesiredCount: aws.Int32(0)}))
	settle(aas.NewFromConfig(cfg).RegisterScalableTarget(ctx, &aas.RegisterScalableTargetInput{
		ServiceNamespace: "ecs", ResourceId: aws.String("service/web/web"), ScalableDimension: "ecs:service:DesiredCount",
		MinCapacity: aws.Int32(2), MaxCapacity: aws.Int32(3),
	}))
	services, err := client.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: name, Services: []string{*name}})
	require.NoError(t, err)
	assert.EqualValues(t, 2, services.Services[0].DesiredCount, "registering moves the count into the bounds")
	_, err = client.DeleteCluster(ctx, &ecs.DeleteClusterInput{Cluster: name})
	require.Error(t, err)
	middle = a.Snapshot()

	settle(client.DeleteService(ctx, &ecs.DeleteServiceInput{Cluster: name, Service: name, Force: aws.Bool(true)}))
	settle(client.DeleteCluster(ctx, &ecs.DeleteClusterInput{Cluster: name}))
	settle(client.DeregisterTaskDefinition(ctx, &ecs.DeregisterTaskDefinitionInput{TaskDefinition: aws.String("web:1")}))
	return middle, calls
}

func TestDeletingAServiceTakesItsTargetAndLeavesTheAccountAsItWas(t *testing.T) {
	a := newAccount(t, sim.Options{})
	before := a.Snapshot()

	middle, _ := story(t, a)

	assert.Contains(t, middle, "scalable-target/service/web/web")
	assert.Empty(t, before.Diff(a.Snapshot()))
	assert.Empty(t, a.Gateway.Refusals())
}

func TestASeedGivesOneCourseWithOrWithoutTheWire(t *testing.T) {
	state, calls := story(t, newAccount(t, sim.Options{Seed: 1}))
	_, shortcutCalls := story(t, newAccount(t, sim.Options{Seed: 1, SkipWire: true}))
	otherState, otherCalls := story(t, newAccount(t, sim.Options{Seed: 2, Start: time.Unix(2e9, 0)}))

	assert.Equal(t, calls, shortcutCalls)
	assert.NotEqual(t, calls, otherCalls)
	assert.Empty(t, state.Diff(otherState), "a snapshot has no identifiers or times")
}

func TestDiffNamesEachDifference(t *testing.T) {
	diff := sim.Snapshot{"a": "1", "b": "1", "c": "1"}.Diff(sim.Snapshot{"b": "2", "c": "1", "d": "1"})

	assert.Equal(t, []string{"a is gone; it was 1", "b was 1 and is 2", "d is new: 1"}, diff)
}

func TestOptions(t *testing.T) {
	for noLedger, want := range map[bool]string{false: "", true: "ResourceNotFoundException"} {
		a := newAccount(t, sim.Options{NoLedger: noLedger, Quirks: []string{dynamo.QuirkPromptExpiry}})
		_, err := cloud.Do[dynamodb.DescribeTableOutput](a.Gateway, cloud.Admin(), &dynamodb.DescribeTableInput{TableName: aws.String(sim.LedgerTable)})
		assert.Equal(t, want, cloud.Code(err))
		assert.True(t, a.Gateway.Quirk(dynamo.QuirkPromptExpiry))
	}
	assert.Panics(t, func() { sim.New(sim.Options{Quirks: []string{"unknown"}}) })
}

func TestSessionsCarryThePermissionsOfTheirCallerOrRole(t *testing.T) {
	a := newAccount(t, sim.Options{})
	a.Exports["Cluster"] = "main"
	a.SetRole("reader", cloud.Principal{Name: "reader", Actions: []string{"cloudformation:List*"}})
	caller := sts.NewFromConfig(a.Gateway.Config(cloud.Principal{Name: "caller", Actions: []string{"sts:AssumeRole"}}))
	with := func(c *ststypes.Credentials) aws.Config {
		cfg := a.Gateway.Config(cloud.Admin())
		cfg.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: *c.AccessKeyId, SecretAccessKey: *c.SecretAccessKey}, nil
		})
		return cfg
	}

	session, err := caller.GetSessionToken(t.Context(), nil)
	require.NoError(t, err)
	_, err = cloudformation.NewFromConfig(with(session.Credentials)).ListExports(t.Context(), nil)
	assert.Equal(t, "AccessDenied", cloud.Code(err))

	role, err := caller.AssumeRole(t.Context(), &sts.AssumeRoleInput{
		RoleArn: aws.String("arn:aws:iam::123456789012:role/path/reader"), RoleSessionName: aws.String("test"),
	})
	require.NoError(t, err)
	exports, err := cloudformation.NewFromConfig(with(role.Credentials)).ListExports(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, "main", *exports.Exports[0].Value)
	identity, err := sts.NewFromConfig(with(role.Credentials)).GetCallerIdentity(t.Context(), nil)
	require.NoError(t, err)
	assert.Contains(t, *identity.Arn, "assumed-role/reader/")
}

func BenchmarkNew(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		sim.New(sim.Options{}).Close()
	}
}
