package bench

import (
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/stack"
)

// attachAtOnce returns the time that stacks take to attach a provider each, when they all start at the same moment.
func attachAtOnce(stacks int, seed uint64) (time.Duration, error) {
	w := newWorld(Size{}, sim.Options{Seed: seed, SkipWire: true})
	var started []*stack.Operation
	for _, name := range w.addProviders(stacks) {
		started = append(started, w.runner.StartCreate(name, w.input("association.yml", map[string]string{"Name": name})))
	}
	var took time.Duration
	for _, op := range started {
		result := op.Wait()
		w.fail(result.Err())
		took = max(took, result.Took)
	}
	w.expectProviders(stacks)
	return took, w.close()
}

// addProviders makes providers over empty groups, in no cluster, and returns their names.
func (w *world) addProviders(count int) []string {
	call[ec2.CreateLaunchTemplateOutput](w, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: new("pool"),
		LaunchTemplateData: &ec2types.RequestLaunchTemplateData{ImageId: new("ami-1"), InstanceType: ec2types.InstanceTypeM5Large},
	})
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("pool-%d", i)
		call[autoscaling.CreateAutoScalingGroupOutput](w, &autoscaling.CreateAutoScalingGroupInput{
			AutoScalingGroupName: &names[i], MinSize: new(int32(0)), MaxSize: new(int32(1)), VPCZoneIdentifier: new("subnet-a"),
			LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateName: new("pool"), Version: new("1")},
		})
		call[ecs.CreateCapacityProviderOutput](w, &ecs.CreateCapacityProviderInput{
			Name: &names[i], AutoScalingGroupProvider: &types.AutoScalingGroupProvider{AutoScalingGroupArn: &names[i]},
		})
	}
	w.rest()
	return names
}

func (w *world) expectProviders(count int) {
	if attached := len(w.Compute.Providers(clusterName)); attached != count {
		w.fail(fmt.Errorf("the cluster has %d of %d providers", attached, count))
	}
}
