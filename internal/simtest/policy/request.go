package policy

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/iam"
)

// Enforce holds this project's calls in an account to the roles: the steward's to its own, and all others to handlers.
func Enforce(a *sim.Account, handlers, steward Role) {
	a.Gateway.Permits = func(c *cloud.Call, action string) bool {
		role := handlers
		if c.Principal.Name == "steward" {
			role = steward
		}
		return !c.Principal.Product || !slices.ContainsFunc(call{c, a}.requests(action), func(r Request) bool { return !role.Allows(r) })
	}
}

type call struct {
	*cloud.Call
	account *sim.Account
}

// member returns a field of the call's input, or zero if it has none of that name and type.
func member[T any](c call, name string) (value T) {
	if field := reflect.ValueOf(c.Input).Elem().FieldByName(name); field.IsValid() {
		value, _ = field.Interface().(T)
	}
	return value
}

func (c call) text(name string) string { return aws.ToString(member[*string](c, name)) }

// requests gives an action the resources and keys of the Service Authorization Reference. One whose resource is not
// worked out here is allowed only by a statement for every resource.
func (c call) requests(action string) []Request {
	g := c.account.Gateway
	r := Request{Action: action, Resource: "*", Keys: map[string]string{}}
	switch service, operation, _ := strings.Cut(action, ":"); {
	case action == "iam:PassRole":
		return c.passedRoles()
	case action == "iam:CreateServiceLinkedRole":
		name := strings.Replace(c.Service, "application", "ecs.application", 1) + ".amazonaws.com"
		r.Resource, r.Keys["iam:AWSServiceName"] = c.roleARN("aws-service-role/"+name+"/linked"), name
	case action == "events:PutEvents":
		return c.events(action)
	case action == "cloudwatch:PutMetricData":
		r.Keys["cloudwatch:namespace"] = c.text("Namespace")
	case service == "dynamodb":
		r.Resource = g.ARN(service, "table/"+c.text("TableName"))
	case service == "cloudwatch" && c.Service == service && c.Write:
		r.Resource = cmp.Or(c.text("ResourceARN"), g.ARN(service, "alarm:"+c.text("AlarmName")))
	case service == "autoscaling" && c.Write:
		c.addGroup(&r)
	case service == "ecs" && (operation == "PutClusterCapacityProviders" || operation == "DeregisterContainerInstance"):
		r.Resource = g.ARN(service, "cluster/"+c.cluster())
	case service == "ecs" && strings.HasSuffix(c.Operation, "CapacityProvider"):
		r.Resource = g.ARN(service, "capacity-provider/"+cmp.Or(c.text("Name"), c.text("CapacityProvider")))
	case service == "ecs":
		r.Resource, r.Keys["ecs:cluster"] = cmp.Or(c.text("ResourceArn"), r.Resource), g.ARN(service, "cluster/"+c.cluster())
	}
	return []Request{r}
}

func (c call) events(action string) (requests []Request) {
	for _, entry := range member[[]eventtypes.PutEventsRequestEntry](c, "Entries") {
		bus := c.account.Gateway.ARN("events", "event-bus/"+cmp.Or(aws.ToString(entry.EventBusName), "default"))
		requests = append(requests, Request{action, bus, map[string]string{"events:source": aws.ToString(entry.Source)}})
	}
	return requests
}

// cluster also finds the one that Application Auto Scaling checks for its caller, and that of a service deployment.
func (c call) cluster() string {
	if parts := strings.Split(cmp.Or(c.text("ResourceId"), c.text("ServiceDeploymentArn")), "/"); len(parts) >= 3 {
		return parts[1]
	}
	return awsapi.Name(c.text("Cluster"))
}

// addGroup gives a group that does not exist an asterisk for its id, as AWS's denials do, and no tags.
func (c call) addGroup(r *Request) {
	name := iam.GroupOf(c.account, c.Call)
	r.Resource = c.account.Gateway.ARN("autoscaling", "autoScalingGroup:*:autoScalingGroupName/"+name)
	for _, tag := range member[[]types.Tag](c, "Tags") {
		r.Keys["aws:RequestTag/"+aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	out, err := cloud.Do[autoscaling.DescribeAutoScalingGroupsOutput](c.account.Gateway, cloud.Admin(),
		&autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}})
	if err != nil || len(out.AutoScalingGroups) == 0 {
		return
	}
	r.Resource = aws.ToString(out.AutoScalingGroups[0].AutoScalingGroupARN)
	for _, tag := range out.AutoScalingGroups[0].Tags {
		r.Keys["autoscaling:ResourceTag/"+aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
}

func (c call) roleARN(name string) string {
	return "arn:aws:iam::" + c.account.Gateway.AccountID + ":role/" + name
}

// passedRoles takes an instance profile to hold the role of the same name.
func (c call) passedRoles() []Request {
	var requests []Request
	pass := func(arn, service string) {
		requests = append(requests, Request{"iam:PassRole", arn, map[string]string{"iam:PassedToService": service + ".amazonaws.com"}})
	}
	if role := cmp.Or(c.text("RoleARN"), c.text("ServiceLinkedRoleARN")); role != "" {
		pass(role, "autoscaling")
	}
	for _, spec := range c.launchTemplates() {
		out, err := cloud.Do[ec2.DescribeLaunchTemplateVersionsOutput](c.account.Gateway, cloud.Admin(), &ec2.DescribeLaunchTemplateVersionsInput{
			LaunchTemplateId: spec.LaunchTemplateId, LaunchTemplateName: spec.LaunchTemplateName,
			Versions: []string{cmp.Or(aws.ToString(spec.Version), "$Default")},
		})
		if err != nil || len(out.LaunchTemplateVersions) == 0 {
			continue
		}
		if profile := out.LaunchTemplateVersions[0].LaunchTemplateData.IamInstanceProfile; profile != nil {
			pass(c.roleARN(awsapi.Name(aws.ToString(cmp.Or(profile.Name, profile.Arn)))), "ec2")
		}
	}
	return requests
}

func (c call) launchTemplates() []*types.LaunchTemplateSpecification {
	specs := []*types.LaunchTemplateSpecification{member[*types.LaunchTemplateSpecification](c, "LaunchTemplate")}
	if mixed := member[*types.MixedInstancesPolicy](c, "MixedInstancesPolicy"); mixed != nil && mixed.LaunchTemplate != nil {
		specs = append(specs, mixed.LaunchTemplate.LaunchTemplateSpecification)
		for _, override := range mixed.LaunchTemplate.Overrides {
			specs = append(specs, override.LaunchTemplateSpecification)
		}
	}
	return slices.DeleteFunc(specs, func(spec *types.LaunchTemplateSpecification) bool { return spec == nil })
}
