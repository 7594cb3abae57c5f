package scenario

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

// identityScenarios are about how resources are named, found and missed.
func identityScenarios() []Scenario {
	return []Scenario{
		{Name: "arns-serve-as-names", Allow: movedService(), Body: arnsServeAsNames},
		{Name: "generated-names-are-valid-in-a-stack-named-like-aws", Body: generatedNamesAreValid},
		{Name: "own-provider-of-a-group-with-an-unfit-name", Body: ownProviderOfUnfitName},
		{Name: "list-shows-resources-until-they-are-deleted", Traits: RegistryOnly, Body: listShowsResources},
		{Name: "what-was-deleted-by-hand-has-drifted-and-deletes", Body: deletedByHand},
		{Name: "unprotected-provider-makes-an-unprotected-group", Body: unprotectedProvider},
	}
}

func arnsServeAsNames(t T, w *World) {
	w.Create("platform", cluster())
	w.Create("app", ec2Service("Web", 0))
	team := join(separateResources.capacity("hosts", 1), strategy("!GetAtt Provider.Arn")).
		Set("Hosts", "Cluster: %q", w.clusterARN()).
		Set("Provider", "AutoScalingGroupProvider: {AutoScalingGroupArn: !GetAtt Hosts.AutoScalingGroupARN}").
		Set("Attachment", "Cluster: %q, CapacityProvider: !GetAtt Provider.Arn, DefaultStrategy: {Weight: 1}", w.clusterARN()).
		Set("Strategy", "Cluster: %q, Service: %q", w.clusterARN(), w.Ref("app", "Web")).Attribute("Strategy", "DependsOn: Attachment")

	w.Begin()
	w.Create("team", team)
	assert.Equal(t, only("hosts"), w.defaultStrategy())
	assert.Equal(t, only("hosts"), w.service("web").Strategy)
	assert.Empty(t, w.Drift("team"))

	w.Update("team", team.Set("Strategy", "CapacityProviderStrategy: [{CapacityProvider: %s, Weight: 1}]", nameOf("Attachment")))
	assert.Equal(t, 1, w.Compute.Stats().Deployments, "the name and the ARN are the same provider")
}

// A provider's name must not start with aws, ecs or fargate, and a generated name starts with the stack's.
func generatedNamesAreValid(t T, w *World) {
	w.Create("platform", cluster())
	team := join(separateResources.capacity("hosts", 0), capacity("Own", 0), serviceOn("Web", 0, nameOf("Own"))).
		Set("Hosts", "AutoScalingGroupName: null").Set("Own", "AutoScalingGroupName: null").Set("Provider", "Name: null")

	w.Begin()
	w.Create("ecs-team", team)
	groups, providers := w.Compute.Groups(), w.providers()
	assert.ElementsMatch(t, []string{w.Ref("ecs-team", "Hosts"), w.Ref("ecs-team", "Own")}, groups)
	assert.Contains(t, providers, w.Ref("ecs-team", "Provider"))
	assert.Len(t, providers, 2)

	w.Update("ecs-team", team.withTeamTag("one").Set("Own", "MaxSize: 3").Set("Provider", "Tags: [{Key: team, Value: one}]"))
	assert.Equal(t, groups, w.Compute.Groups())
	assert.Equal(t, providers, w.providers())
}

// A group's name may hold characters, and begin with words, that a provider's may not.
func ownProviderOfUnfitName(t T, w *World) {
	w.Begin()
	w.Create("shop", join(cluster(), capacity("Dotted", 0), capacity("Slashed", 0), serviceOn("Web", 0, nameOf("Dotted"))).
		Set("Dotted", "AutoScalingGroupName: ecs.hosts").Set("Slashed", "AutoScalingGroupName: ecs/hosts"))
	assert.Len(t, w.providers(), 2)
	assert.Len(t, w.service("web").Strategy, 1)
}

// list calls a type's List handler with its permissions, and returns the identifiers of the models.
func (w *World) list(name string) []string {
	s, _ := schema.For(name)
	principal := cloud.Principal{Name: name + "/LIST", Product: true, Actions: s.Permissions(string(resource.List))}
	env := awsapi.Env{Config: w.Gateway.Config(principal), Clock: w.Loop, Log: slog.New(slog.DiscardHandler)}
	request := resource.Request{Action: resource.List, Type: "Org::ECS::" + name}
	response := handlers.Invoke(context.Background(), env, request)
	// List cannot answer "in progress", so CloudFormation repeats it after a retriable failure.
	for retry := 0; retry < 3 && fault.Code(response.Code).Transient(); retry++ {
		w.Pass(10 * time.Second)
		response = handlers.Invoke(context.Background(), env, request)
	}
	require.Equal(w.t, resource.Success, response.Status, response.Message)
	var ids []string
	for _, model := range response.Models {
		var parts []string
		for _, property := range s.Identifier {
			part, _ := model[property].(string)
			parts = append(parts, part)
		}
		ids = append(ids, strings.Join(parts, "|"))
	}
	return ids
}

func listShowsResources(t T, w *World) {
	w.Create("platform", join(cluster(), nativeGroup("Foreign", 0)))
	w.Create("team", join(separateResources.capacity("hosts", 0), ec2Service("Web", 0), strategy(nameOf("Attachment")), resources(`
Scaling:
  Type: Org::ECS::ServiceAutoScaling
  Properties: {Cluster: !Ref Cluster, Service: !GetAtt Web.Name, MinCapacity: 0, MaxCapacity: 2}`)).Attribute("Strategy", "DependsOn: Web"))
	listAll := func() map[string][]string {
		all := map[string][]string{}
		for _, name := range schema.Names() {
			if ids := w.list(name); len(ids) > 0 {
				all[name] = ids
			}
		}
		return all
	}

	w.Begin()
	assert.Equal(t, map[string][]string{
		"AutoScalingGroup": {"hosts"}, "CapacityProvider": {"hosts"}, "ClusterCapacityProvider": {"shop|hosts"},
		"ServiceCapacityProviderStrategy": {"shop|web"}, "ServiceAutoScaling": {"shop|web"},
	}, listAll())
	w.Delete("team")
	assert.Empty(t, listAll())
}

func deletedByHand(t T, w *World) {
	team := separateResources.capacity("hosts", 0)
	w.Create("platform", cluster())
	w.Create("team", team)

	w.Begin()
	w.putProviders(nil)
	w.Settle()
	byHand[ecs.DeleteCapacityProviderOutput](w, &ecs.DeleteCapacityProviderInput{CapacityProvider: new("hosts")})
	byHand[autoscaling.DeleteAutoScalingGroupOutput](w, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: new("hosts")})
	w.Pass(10 * time.Minute)
	assert.Equal(t, []string{"Attachment", "Hosts", "Provider"}, w.Drift("team"))

	// An update may not create (CloudFormation CLI guide, "Resource type handler contract").
	result := w.TryUpdate("team", team.Set("Attachment", "DefaultStrategy: {Weight: 1}"))
	assert.Contains(t, []stack.Status{stack.UpdateRollbackComplete, stack.UpdateRollbackFailed}, result.Status)
	w.Delete("team")
	// After a put whose outcome is unknown, the list may be written again as it is.
	writes := w.Writes()
	delete(writes, "ecs:PutClusterCapacityProviders")
	assert.Empty(t, writes)
	assert.Empty(t, w.providers())
}

func unprotectedProvider(t T, w *World) {
	base := join(cluster(), capacity("Hosts", 1), serviceOn("Web", 1, nameOf("Hosts")))

	w.Begin()
	w.Create("shop", ownProvider.settings(base, "ManagedTerminationProtection: DISABLED"))
	assert.Equal(t, new(false), w.describeGroup("hosts").NewInstancesProtectedFromScaleIn)
	assert.Equal(t, map[bool]int{false: 1}, w.protection("hosts"))

	w.Update("shop", base)
	assert.Equal(t, map[bool]int{true: 1}, w.protection("hosts"), "protection covers the hosts that are already there")
}
