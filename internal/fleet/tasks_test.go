package fleet_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fleet"
)

func TestAnUndescribedTaskStaysOnItsHostWhateverARNItsFailureHas(t *testing.T) {
	s := newSite(t, 1)
	s.distort = func(_, output any) {
		if out, ok := output.(*ecs.DescribeTasksOutput); ok {
			for _, task := range out.Tasks {
				arn := s.Gateway.ARN("ecs", "task/"+awsapi.Name(*task.TaskArn))
				out.Failures = append(out.Failures, types.Failure{Arn: &arn, Reason: new("MISSING")})
			}
			out.Tasks = nil
		}
	}
	host := s.Compute.Hosts("old")[0]

	tasks, err := fleet.Unstopped(t.Context(), s.clients(), []*fleet.Host{{Cluster: host.Cluster, ARN: host.ARN}})

	require.NoError(t, err)
	assert.Len(t, tasks[host.ARN], 11)
}
