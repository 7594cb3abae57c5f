package template_test

import (
	"strings"
	"testing"
)

func TestWhatGoesWrongBetweenTheResourcesOfOneCluster(t *testing.T) {
	const (
		shop      = "Shop: {Type: AWS::ECS::Cluster, Properties: {ClusterName: shop}}"
		dropped   = "would drop that of Ours"
		noWeight  = "has a Weight above zero"
		hosts     = "Ours: {Type: Org::ECS::AutoScalingGroup, Properties: {Cluster: !Ref Shop, MinSize: 0, MaxSize: 1"
		withShare = "!Ref Shop, DefaultStrategy: "
	)
	ours := func(cluster string) string {
		return "Ours: {Type: Org::ECS::ClusterCapacityProvider, Properties: {CapacityProvider: a, Cluster: " + cluster + "}}"
	}
	native := func(cluster string) string {
		return "Native: {Type: AWS::ECS::ClusterCapacityProviderAssociations, Properties: {Cluster: " + cluster + "}}"
	}
	under := func(condition, resource string) string {
		return strings.Replace(resource, "{Type", "{Condition: "+condition+", Type", 1)
	}
	cluster := func(properties string) string {
		return "Shop: {Type: AWS::ECS::Cluster, Properties: {" + properties + "}}"
	}
	for _, c := range []struct {
		resources []string
		want      string
	}{
		{[]string{shop, ours("!Ref Shop"), native("!GetAtt Shop.Arn")}, "t.yml:6: Resources.Native: writes the cluster's whole list"},
		{[]string{shop, ours("shop"), native(`!Sub "${Shop}"`)}, dropped},
		{[]string{shop, hosts + ", CapacityProvider: {}}}", native("!If [Open, !Ref Shop, shop]")}, dropped},
		{[]string{ours("web"), native(`"arn:aws:ecs:us-east-1:123456789012:cluster/web"`)}, dropped},
		{[]string{ours("!ImportValue web"), native("!ImportValue web")}, dropped},
		{[]string{cluster("ClusterName: !Ref Name"), ours("!Ref Name"), native("!Ref Shop")}, dropped},
		{[]string{cluster("CapacityProviders: [FARGATE]"), ours("!Ref Shop")}, "t.yml:4: Resources.Shop.Properties.CapacityProviders: writes"},
		{[]string{cluster("CapacityProviders: [FARGATE]"), ours("web")}, ""},
		{[]string{shop, hosts + "}}", native("!Ref Shop")}, ""},
		{[]string{ours("!ImportValue web"), native("!ImportValue batch")}, ""},
		{[]string{shop, under("Open", ours("!Ref Shop")), under("Closed", native("!Ref Shop"))}, ""},

		{[]string{shop, ours(withShare + "{Base: 1}")}, "t.yml:5: Resources.Ours.Properties.DefaultStrategy: no provider"},
		{[]string{shop, hosts + ", CapacityProvider: {DefaultStrategy: {Weight: 0}}}}"}, noWeight},
		{[]string{shop, ours(withShare + "{Base: 1}"), strings.Replace(ours(withShare+"{Weight: 1}"), "Ours", "More", 1)}, ""},
		{[]string{shop, ours(withShare + "{Weight: !Ref Name}")}, ""},
		{[]string{ours("web, DefaultStrategy: {Base: 1}")}, ""},
	} {
		assertProblem(t, strings.Join(c.resources, "\n  "), c.want)
	}
}
