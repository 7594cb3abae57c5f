package move

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
)

func TestATaskDefinitionMustSuitWhereItGoes(t *testing.T) {
	only := func(kind types.Compatibility) *types.TaskDefinition {
		return &types.TaskDefinition{Compatibilities: []types.Compatibility{kind}}
	}
	assert.Contains(t, unfit(only("FARGATE"), nil, false), "cannot run on EC2")
	assert.Contains(t, unfit(only("EC2"), nil, true), "cannot run on Fargate")
	assert.Empty(t, unfit(only("EC2"), nil, false))
	assert.Empty(t, unfit(only("FARGATE"), nil, true))
}
