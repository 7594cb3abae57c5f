package install

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/simtest/policy"
	"cfn-ecs-capacity/internal/steward"
)

const (
	webClusters = "arn:aws:ecs:*:123456789012:cluster/web-*"
	hostRoles   = "arn:aws:iam::123456789012:role/ecs-host-*"
)

// narrowed returns template.yml with a value for every limit.
func narrowed(t *testing.T) (*template.Template, template.Environment) {
	t.Helper()
	installation, err := template.Load("../../../" + templateFile)
	require.NoError(t, err)
	return installation, template.Environment{
		Region: "ap-southeast-2", AccountID: "123456789012", Attribute: func(id, _ string) (any, error) { return id, nil },
		Parameters: map[string]string{
			"ClusterArns": webClusters, "PassableRoleArns": hostRoles, "PermissionsBoundaryArn": "arn:aws:iam::123456789012:policy/boundary",
			"AutoScalingGroupArns": "arn:aws:autoscaling:*:123456789012:autoScalingGroup:*:autoScalingGroupName/web-*",
		},
	}
}

func roles(t *testing.T) map[string]policy.Role {
	t.Helper()
	all, err := policy.Roles(narrowed(t))
	require.NoError(t, err)
	return all
}

func TestTheRolesHoldExactlyWhatTheSchemasAndTheStewardList(t *testing.T) {
	logs := []string{"logs:CreateLogStream", "logs:PutLogEvents"}
	want := map[string][]string{
		"ExecutionRole": handlerActions(),
		"CustomRole":    slices.Concat(handlerActions(), logs, []string{"lambda:InvokeFunction"}),
		"StewardRole":   slices.Concat(steward.Permissions(), logs),
		"TypeRole":      logs,
		"TypeLogRole":   slices.Concat(logs, []string{"cloudwatch:PutMetricData"}),
	}
	all := roles(t)
	require.Len(t, all, len(want))
	for name, statements := range all {
		var held []string
		for _, s := range statements {
			held = append(held, s.Action...)
		}
		slices.Sort(held)
		assert.ElementsMatch(t, want[name], slices.Compact(held), "%s: run make docs", name)
	}
}

// CloudFormation updates a policy before the roles that name it. An action that moved from there to a new policy would be
// denied to operations under way until their role had its turn.
func TestAnUpgradeTakesNoActionOutOfAnAttachedPolicy(t *testing.T) {
	actions := func(of *template.Template, env template.Environment) map[string][]string {
		scope, err := of.Bind(env)
		require.NoError(t, err)
		held := map[string][]string{}
		for _, r := range scope.Resources() {
			if r.Type != "AWS::IAM::ManagedPolicy" {
				continue
			}
			properties, err := scope.Properties(r)
			require.NoError(t, err)
			text, err := json.Marshal(properties["PolicyDocument"])
			require.NoError(t, err)
			var document struct{ Statement []policy.Statement }
			require.NoError(t, json.Unmarshal(text, &document))
			for _, s := range document.Statement {
				held[r.ID] = append(held[r.ID], s.Action...)
			}
		}
		return held
	}
	current, env := narrowed(t)
	released, err := template.Load("../../simtest/installation/testdata/released/template.yml")
	require.NoError(t, err)
	before, after := actions(released, env), actions(current, env)
	require.NotEmpty(t, before)
	for id, held := range before {
		if after[id] != nil {
			assert.Subset(t, after[id], held, "give %s a new logical id, so that its roles change policies in one step", id)
		}
	}
	assert.Subset(t, handlerActions(), before["HandlerPolicy"], "an operation under way goes on with the release's handler")
}

func TestTheParametersLimitTheWrites(t *testing.T) {
	const ecs = "arn:aws:ecs:ap-southeast-2:123456789012:"
	toEC2 := map[string]string{"iam:PassedToService": "ec2.amazonaws.com"}
	for name, role := range roles(t) {
		for _, outside := range []policy.Request{
			{Action: "dynamodb:GetItem", Resource: "arn:aws:dynamodb:ap-southeast-2:123456789012:table/orders"},
			{Action: "dynamodb:PutItem", Resource: "arn:aws:dynamodb:ap-southeast-2:123456789012:table/orders"},
			{Action: "iam:PassRole", Resource: "arn:aws:iam::123456789012:role/admin", Keys: toEC2},
			{Action: "ecs:PutClusterCapacityProviders", Resource: ecs + "cluster/batch"},
			{Action: "ecs:UpdateService", Resource: ecs + "service/batch/a", Keys: map[string]string{"ecs:cluster": ecs + "cluster/batch"}},
			{Action: "ecs:StopTask", Resource: ecs + "task/batch/a", Keys: map[string]string{"ecs:cluster": ecs + "cluster/batch"}},
			{
				Action:   "autoscaling:TerminateInstanceInAutoScalingGroup",
				Resource: "arn:aws:autoscaling:ap-southeast-2:123456789012:autoScalingGroup:0a1b:autoScalingGroupName/batch",
			},
		} {
			assert.False(t, role.Allows(outside), "%s: %+v", name, outside)
		}
	}
}

func TestEveryRoleHasTheBoundaryAndEveryPolicyFitsIAM(t *testing.T) {
	// The quota is 6,144 characters. The rest is room for longer lists of ARNs.
	const longest = 5400
	installation, env := narrowed(t)
	scope, err := installation.Bind(env)
	require.NoError(t, err)
	for _, r := range scope.Resources() {
		properties, err := scope.Properties(r)
		require.NoError(t, err)
		document, err := json.Marshal(properties["PolicyDocument"])
		require.NoError(t, err)
		assert.Less(t, len(document), longest, r.ID)
		if r.Type == "AWS::IAM::Role" {
			assert.Equal(t, env.Parameters["PermissionsBoundaryArn"], properties["PermissionsBoundary"], r.ID)
		}
	}
}

func TestPassableRoleArnsHasNoDefault(t *testing.T) {
	installation, _ := narrowed(t)
	_, err := installation.Bind(template.Environment{})
	assert.ErrorContains(t, err, "PassableRoleArns")
}

func TestAWriteWithNoScopeIsNotGranted(t *testing.T) {
	_, err := statements([]string{"ecs:ListTasks", "ecs:DeleteCluster"})
	assert.ErrorContains(t, err, "ecs:DeleteCluster has no scope")
}
