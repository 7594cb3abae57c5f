package inventory_test

import (
	"bytes"
	"log/slog"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

// account has testdata/shop.yml, a standalone task, a protected task, and a neighbour with a cluster of its own.
type account struct {
	*sim.Account
	stacks *stack.Runner
	t      *testing.T
}

const neighbour = `
Resources:
  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: other, Tags: [{Key: beside, Value: !ImportValue shop-cluster}]}}
  Launch: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {ImageId: ami-1, InstanceType: m5.large}}}
  Hosts:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      {AutoScalingGroupName: other, MinSize: 0, MaxSize: 1, VPCZoneIdentifier: [subnet-1], LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: 1}}`

func newAccount(t *testing.T) *account {
	t.Helper()
	a := &account{Account: sim.New(sim.Options{Seed: 1, SkipWire: true}), t: t}
	t.Cleanup(a.Close)
	a.stacks = stack.New(a.Gateway, stack.Options{})
	a.Compute.UseStacks(a.stacks)
	p, problems := project.Open("testdata/shop.yml")
	require.Empty(t, problems)
	shop, problems := p.Roots[0].Read(handlers.Check, map[string]string{"Password": "planted-noecho-value"})
	require.Empty(t, problems)
	in := stack.Input{Template: shop.Expanded(), Parameters: shop.Parameters, Nested: shop.Nested, Tags: map[string]string{"stack": "planted-stack-tag"}}
	require.NoError(t, a.stacks.Create("shop", in).Err())
	a.create("neighbour", neighbour)
	a.create("unrelated", "Resources: {Bucket: {Type: AWS::S3::Bucket}}\nOutputs: {Key: {Value: planted-export, Export: {Name: key}}}")

	web := do[ecs.ListTasksOutput](a, &ecs.ListTasksInput{Cluster: new("shop")}).TaskArns
	do[ecs.UpdateTaskProtectionOutput](a, &ecs.UpdateTaskProtectionInput{Cluster: new("shop"), Tasks: web[:1], ProtectionEnabled: true})
	do[ecs.RunTaskOutput](a, &ecs.RunTaskInput{Cluster: new("shop"), TaskDefinition: new("web"), LaunchType: types.LaunchTypeEc2, StartedBy: new("planted-starter")})
	a.Loop.Wait(nil, 5*time.Minute)
	return a
}

func (a *account) create(name, text string) {
	parsed, err := template.Parse(name, []byte(text))
	require.NoError(a.t, err)
	require.NoError(a.t, a.stacks.Create(name, stack.Input{Template: parsed}).Err())
}

func do[Out, In any](a *account, in *In) *Out {
	out, err := cloud.Do[Out](a.Gateway, cloud.Admin(), in)
	require.NoError(a.t, err)
	return out
}

// env gets short pages and shuffled lists, as the handlers do.
func (a *account) env(actions []string) awsapi.Env {
	reader := cloud.Principal{Name: "reader", Actions: actions, Product: true}
	return awsapi.Env{Config: a.Gateway.Config(reader), Clock: a.Loop, Log: slog.New(slog.DiscardHandler)}
}

// read has only the manual's policy.
func (a *account) read(options inventory.Options) *inventory.Inventory {
	a.t.Helper()
	inv, err := inventory.Read(a.t.Context(), a.env(inventory.Permissions()), options)
	require.NoError(a.t, err)
	require.Empty(a.t, inv.Unknown)
	return inv
}

func saved(t *testing.T, inv *inventory.Inventory) string {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, inv.Save(&out))
	return out.String()
}

func each[T, U any](list []T, get func(T) U) []U {
	var result []U
	for _, item := range list {
		result = append(result, get(item))
	}
	return result
}
