package release

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"cfn-ecs-capacity/internal/ledger"
	"cfn-ecs-capacity/internal/steward"
)

// The YAML parser drops the tags, so !Ref X reads as X.
type statement struct {
	Action    []string `yaml:"Action"`
	Resource  string   `yaml:"Resource"`
	Condition any      `yaml:"Condition"`
}

type policy struct {
	Document struct {
		Statements []statement `yaml:"Statement"`
	} `yaml:"PolicyDocument"`
}

// roles returns the statements of each role in template.yml, attached and inline.
func roles(t *testing.T) map[string][]statement {
	t.Helper()
	var template struct {
		Resources map[string]struct {
			Type       string `yaml:"Type"`
			Properties struct {
				Own      policy   `yaml:",inline"`
				Attached []string `yaml:"ManagedPolicyArns"`
				Inline   []policy `yaml:"Policies"`
				Boundary []string `yaml:"PermissionsBoundary"`
			} `yaml:"Properties"`
		} `yaml:"Resources"`
	}
	text, err := os.ReadFile("../../" + templateFile)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, &template))
	all := map[string][]statement{}
	for name, r := range template.Resources {
		if r.Type != "AWS::IAM::Role" {
			continue
		}
		assert.Contains(t, r.Properties.Boundary, "PermissionsBoundaryArn", name)
		policies := r.Properties.Inline
		for _, attached := range r.Properties.Attached {
			require.Contains(t, template.Resources, attached)
			policies = append(policies, template.Resources[attached].Properties.Own)
		}
		for _, p := range policies {
			all[name] = append(all[name], p.Document.Statements...)
		}
	}
	return all
}

func TestTheRolesHoldExactlyWhatTheSchemasAndTheStewardList(t *testing.T) {
	logs := []string{"logs:CreateLogStream", "logs:PutLogEvents"}
	want := map[string][]string{
		"ExecutionRole": handlerActions(),
		"CustomRole":    slices.Concat(handlerActions(), logs, []string{"lambda:InvokeFunction"}),
		"StewardRole":   slices.Concat(steward.Permissions(), logs),
		"TypeRole":      logs,
	}
	all := roles(t)
	require.Len(t, all, len(want))
	for name, statements := range all {
		var held []string
		for _, s := range statements {
			held = append(held, s.Action...)
		}
		assert.ElementsMatch(t, want[name], held, "%s: run make docs", name)
	}
}

func TestTheParametersLimitTheWrites(t *testing.T) {
	limits := map[string]string{
		"dynamodb:GetItem":                "table/" + ledger.Table,
		"dynamodb:PutItem":                "table/" + ledger.Table,
		"iam:PassRole":                    "PassableRoleArns",
		"ecs:PutClusterCapacityProviders": "ClusterArns",
		"ecs:UpdateService":               "ClusterArns",
		"ecs:StopTask":                    "ClusterArns",
		"autoscaling:TerminateInstanceInAutoScalingGroup": "AutoScalingGroupArns",
	}
	checked := map[string]bool{}
	for name, statements := range roles(t) {
		for _, s := range statements {
			for _, action := range s.Action {
				if limit, ok := limits[action]; ok {
					checked[action] = true
					assert.Contains(t, fmt.Sprint(s.Resource, s.Condition), limit, "%s of %s", action, name)
				}
			}
		}
	}
	assert.Len(t, checked, len(limits))
}

func TestAWriteWithNoScopeIsNotGranted(t *testing.T) {
	_, err := statements([]string{"ecs:ListTasks", "ecs:DeleteCluster"})
	assert.ErrorContains(t, err, "ecs:DeleteCluster has no scope")
}
