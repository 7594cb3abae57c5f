package resource

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
)

// RollingBack reports whether the resource's stack is in a rollback or in its cleanup. A Delete looks the same either
// way, so CloudFormation is asked.
func (s *Session) RollingBack(ctx context.Context) (bool, error) {
	if s.Owner.StackID == "" {
		return false, nil
	}
	out, err := s.API.CloudFormation().DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &s.Owner.StackID})
	if err != nil || len(out.Stacks) == 0 {
		return false, awsapi.Tolerate(err, fault.InvalidRequest)
	}
	return strings.Contains(string(out.Stacks[0].StackStatus), "ROLLBACK"), nil
}
