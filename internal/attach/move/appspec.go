package move

import (
	"context"
	"encoding/json"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"
	"go.yaml.in/yaml/v3"
)

type object = map[string]any

// appSpec returns an AppSpec that changes the service's strategy and nothing else (CodeDeploy User Guide, "AppSpec
// 'resources' section"). It leaves out the network configuration, which CodeDeploy then keeps.
func (m *Move) appSpec(ctx context.Context) (string, error) {
	s := m.Service
	definition, balancers, platform := s.TaskDefinition, s.LoadBalancers, s.PlatformVersion
	if set := s.PrimarySet(); set != nil {
		definition, platform = set.TaskDefinition, set.PlatformVersion
		if len(set.LoadBalancers) > 0 {
			balancers = set.LoadBalancers
		}
	}
	if len(balancers) == 0 {
		return "", unmovable("it has no load balancer, which a CodeDeploy deployment needs")
	}
	properties := object{
		"TaskDefinition":   definition,
		"LoadBalancerInfo": object{"ContainerName": balancers[0].ContainerName, "ContainerPort": balancers[0].ContainerPort},
	}
	if len(m.Target) > 0 {
		properties["CapacityProviderStrategy"] = m.Target
	}
	// Without a platform version CodeDeploy would choose the latest.
	if platform != nil && m.staysOnFargate() {
		properties["PlatformVersion"] = platform
	}
	spec := object{
		"version":   json.RawMessage("0.0"),
		"Resources": []object{{"TargetService": object{"Type": "AWS::ECS::Service", "Properties": properties}}},
	}
	hooks, err := m.hooks(ctx)
	if err != nil {
		return "", err
	}
	if len(hooks) > 0 {
		spec["Hooks"] = hooks
	}
	content, err := json.Marshal(spec)
	return string(content), err
}

// hooks returns the lifecycle hooks of the service's last deployment. They exist only in its AppSpec, and a deployment
// without them would skip the team's own checks.
func (m *Move) hooks(ctx context.Context) ([]map[string]string, error) {
	last, err := m.lastDeployment(ctx)
	if err != nil || last == nil || last.Revision == nil {
		return nil, err
	}
	content := inline(last.Revision)
	if content == "" && last.Revision.S3Location == nil {
		out, err := m.API.CodeDeploy().GetApplicationRevision(ctx, &codedeploy.GetApplicationRevisionInput{
			ApplicationName: last.ApplicationName, Revision: last.Revision,
		})
		if err != nil {
			return nil, err
		}
		content = inline(out.Revision)
	}
	var spec struct {
		Hooks []map[string]string `json:"Hooks" yaml:"Hooks"`
	}
	// JSON goes first because YAML does not allow the tabs that may indent it.
	if content == "" || json.Unmarshal([]byte(content), &spec) != nil && yaml.Unmarshal([]byte(content), &spec) != nil {
		return nil, unmovable("the AppSpec of its last deployment, " + aws.ToString(last.DeploymentId) + ", is in S3 or cannot " +
			"be read, so its hooks would be lost: put the new CapacityProviderStrategy in your own AppSpec and deploy that")
	}
	return spec.Hooks, nil
}

func inline(revision *types.RevisionLocation) string {
	switch {
	case revision == nil:
		return ""
	case revision.AppSpecContent != nil:
		return aws.ToString(revision.AppSpecContent.Content)
	case revision.String_ != nil: //nolint:staticcheck // Older pipelines still make revisions of this kind.
		return aws.ToString(revision.String_.Content) //nolint:staticcheck // As above.
	}
	return ""
}
