package scenario

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/simtest/policy"
)

// install holds the handlers and the steward to the roles of template.yml. The parameters are Key=Value.
func (w *World) install(parameters ...string) {
	given := map[string]string{"PassableRoleArns": "arn:aws:iam::" + w.Gateway.AccountID + ":role/ecs-*"}
	for _, parameter := range parameters {
		key, value, _ := strings.Cut(parameter, "=")
		given[key] = value
	}
	installation, err := template.Load("../../../template.yml")
	require.NoError(w.t, err)
	roles, err := policy.Roles(installation, template.Environment{Region: w.Gateway.Region, AccountID: w.Gateway.AccountID, Parameters: given})
	require.NoError(w.t, err)
	policy.Enforce(w.Account, roles["ExecutionRole"], roles["StewardRole"])
}

func tagOf(group, key string) *autoscaling.CreateOrUpdateTagsInput {
	return &autoscaling.CreateOrUpdateTagsInput{Tags: []astypes.Tag{{
		ResourceId: &group, ResourceType: new("auto-scaling-group"), Key: &key, Value: new("true"), PropagateAtLaunch: new(false),
	}}}
}

// underTheRoles checks that the statements keep the types from nothing that they do, once each other group has the tag.
func underTheRoles(w *World, phase Phase) {
	if phase != SetUp {
		return
	}
	w.install("PassableRoleArns=arn:aws:iam::*:role/*", "ClusterArns=arn:aws:ecs:*:*:cluster/*")
	w.Gateway.Observe(func(c *cloud.Call, _ any, err error) {
		if in, ok := c.Input.(*autoscaling.CreateAutoScalingGroupInput); ok && err == nil && !c.Principal.Product {
			byHand[autoscaling.CreateOrUpdateTagsOutput](w, tagOf(*in.AutoScalingGroupName, tags.Manage))
		}
	})
}

// installed is a world without the standing checks, which would count a denial as a fault.
func installed(t *testing.T, parameters ...string) *World {
	t.Helper()
	w := newWorld(t, Scenario{}, Options{Account: sim.Options{SkipWire: true}})
	t.Cleanup(w.Close)
	w.install(parameters...)
	w.Create("platform", join(cluster(), nativeGroup("Hosts", 2).retained("Hosts"), ec2Service("Web", 2)))
	w.Begin()
	return w
}

func providerOfHosts() Template {
	return resources(`Provider: {Type: Org::ECS::CapacityProvider, Properties: {Name: p, AutoScalingGroupProvider: {AutoScalingGroupName: hosts}}}`)
}

func TestSomeoneElsesGroupIsOutOfReachUntilTheyTagIt(t *testing.T) {
	adoption := group("Hosts", 1).Set("Hosts", `AdoptExisting: true, Tags: [{Key: "%s", Value: "true"}]`, tags.Manage)
	for name, app := range map[string]Template{"adoption": adoption, "provider": providerOfHosts()} {
		t.Run(name, func(t *testing.T) {
			w := installed(t)
			w.Fails(w.TryCreate("app", app), stack.RollbackComplete, "tag the group ecs-capacity:manage=true")
			assert.Empty(t, w.Writes())

			byHand[autoscaling.CreateOrUpdateTagsOutput](w, tagOf("hosts", tags.Manage))
			w.Create("again", app)
			assert.Empty(t, w.Drift("again"))
		})
	}
}

func TestAutoScalingGroupArnsAddsGroups(t *testing.T) {
	const groups = "AutoScalingGroupArns=arn:aws:autoscaling:*:*:autoScalingGroup:*:autoScalingGroupName/"
	w := installed(t, groups+"web-*,"+strings.TrimPrefix(groups, "AutoScalingGroupArns=")+"ho*")
	w.Create("app", providerOfHosts().With(group("Own", 1)))

	w = installed(t, groups+"web-*")
	w.Fails(w.TryCreate("app", providerOfHosts()), stack.RollbackComplete, "AutoScalingGroupArns")
}

func TestTheRolesCannotOpenAGroupToThemselves(t *testing.T) {
	w := installed(t)
	before := w.groupTags("hosts")
	for _, name := range []string{"handler", "steward"} {
		role := cloud.Principal{Name: name, Product: true}
		for _, key := range []string{tags.Manage, tags.Mark} {
			_, err := cloud.Do[autoscaling.CreateOrUpdateTagsOutput](w.Gateway, role, tagOf("hosts", key))
			assert.Equal(t, "AccessDenied", cloud.Code(err))
		}
		_, err := cloud.Do[autoscaling.TerminateInstanceInAutoScalingGroupOutput](w.Gateway, role,
			&autoscaling.TerminateInstanceInAutoScalingGroupInput{InstanceId: &w.hostIDs("hosts")[0], ShouldDecrementDesiredCapacity: new(false)})
		assert.Equal(t, "AccessDenied", cloud.Code(err))
	}
	assert.Equal(t, before, w.groupTags("hosts"))
}

func TestTheTagThatOpensAGroupOutlastsItsPlaceInTheTemplate(t *testing.T) {
	w := installed(t)
	byHand[autoscaling.CreateOrUpdateTagsOutput](w, tagOf("hosts", tags.Manage))
	app := group("Hosts", 2).Set("Hosts", "AdoptExisting: true")
	w.Create("app", app.Set("Hosts", `Tags: [{Key: "%s", Value: "true"}]`, tags.Manage))
	w.Update("app", app.Set("Hosts", "MaxSize: 9"))
	assert.Equal(t, "true", w.groupTags("hosts")[tags.Manage])
	assert.Empty(t, w.Drift("app"))
}

func TestHostsGetOnlyAPassableRole(t *testing.T) {
	w := installed(t)
	admin := group("Own", 1).Set("Launch", "LaunchTemplateData: {IamInstanceProfile: {Name: admin}}")
	w.Fails(w.TryCreate("app", admin), stack.RollbackComplete, "PassableRoleArns")
	assert.Empty(t, w.Writes())
}
