package fleet

import (
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/group"
)

// Skew returns how many more of the instances are in the group's fullest zone than in its emptiest.
func Skew(g *group.Live, instances []astypes.Instance) int32 {
	with := *g
	with.Instances = instances
	counts, _ := zoneCounts(&with)
	if len(counts) == 0 {
		return 0
	}
	return counts[len(counts)-1] - counts[0]
}
