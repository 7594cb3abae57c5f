package servicecapacityproviderstrategy

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/awsapi/cluster"
)

func TestAProvidersShareIsItsBaseAndThenItsWeight(t *testing.T) {
	split := cluster.Strategy{
		{CapacityProvider: "steady", Share: cluster.Share{Base: 2, Weight: 1}}, {CapacityProvider: "spot", Share: cluster.Share{Weight: 3}},
	}
	for tasks, want := range map[int][2]int{1: {1, 0}, 2: {2, 0}, 3: {3, 1}, 10: {4, 6}} {
		assert.Equal(t, want, [2]int{shareOf(split, "steady", tasks), shareOf(split, "spot", tasks)}, "%d tasks", tasks)
	}
	assert.Zero(t, shareOf(split, "other", 10))
}
