package compute_test

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func TestServicesThatStartInOnePassArePlacedAsIfEachHadItsOwn(t *testing.T) {
	zones := ecstypes.PlacementStrategy{Type: "spread", Field: new("attribute:ecs.availability-zone")}
	strategies := [][]ecstypes.PlacementStrategy{
		nil, {zones, {Type: "binpack", Field: new("cpu")}}, {{Type: "random"}}, {{Type: "spread", Field: new("instanceId")}},
	}
	place := func(apart bool) (hosts []string) {
		a := newAccount(t)
		a.group("pool", 12)
		a.define("large")
		a.define("small", func(in *definitionInput) { in.ContainerDefinitions[0].Cpu = 200 })
		a.settle()
		for i := range 24 {
			in := &serviceInput{
				Cluster: new(cluster), ServiceName: new(fmt.Sprint("web", i)), TaskDefinition: new(pick(i%3 == 0, "small", "large")),
				DesiredCount: new(int32(1 + i%5)), PlacementStrategy: strategies[i%len(strategies)],
			}
			if i%7 == 0 {
				in.PlacementConstraints = []ecstypes.PlacementConstraint{{Type: "memberOf", Expression: new("attribute:ecs.subnet-id == subnet-b")}}
			}
			a.ok(cloud.Do[ecs.CreateServiceOutput](a.gw, cloud.Admin(), in))
			if apart {
				a.settle()
			}
		}
		a.settle()
		for _, task := range a.Tasks(cluster, "") {
			hosts = append(hosts, task.Service+" on "+task.InstanceID)
		}
		return hosts
	}

	together := place(false)

	assert.Equal(t, place(true), together)
	assert.Greater(t, len(together), 60)
}
