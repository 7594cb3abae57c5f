package bench

import (
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/stack"
)

// Attach compares one association with a cluster's worth at once. Its times are simulated seconds.
type Attach struct {
	One  float64 `json:"one_s"`
	Many float64 `json:"many_s"`
	// Usage is that of the many.
	Usage
}

func (a Attach) ratio() float64 { return a.Many / a.One }

func (a Attach) String() string {
	return fmt.Sprintf("one association takes %.0f s, and %d at once %.0f s: %.2f\n%s", a.One, clusterProviders, a.Many, a.ratio(), a.Usage)
}

// MeasureAttach is an error if a provider is missing afterwards.
func MeasureAttach(seed uint64) (a Attach, err error) {
	if a.One, _, err = attachAtOnce(1, seed); err == nil {
		a.Many, a.Usage, err = attachAtOnce(clusterProviders, seed)
	}
	return a, err
}

// attachAtOnce returns the time that stacks take to attach a provider each, when they all start at the same moment.
func attachAtOnce(stacks int, seed uint64) (seconds float64, usage Usage, err error) {
	w := usualWorld(Case{Seed: seed})
	names, association := w.addProviders(stacks), w.template("association.yml", "")
	w.startMeter()
	var started []*stack.Operation
	for _, name := range names {
		started = append(started, w.runner.StartCreate(name, stack.Input{Template: association, Parameters: map[string]string{"Name": name}}))
	}
	took := w.await(started).Took
	w.expectProviders(stacks)
	return took.Seconds(), w.meter.usage(), w.close()
}

// addProviders makes providers over empty groups, in no cluster, and returns their names.
func (w *world) addProviders(count int) []string {
	call[ec2.CreateLaunchTemplateOutput](w, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: new("pool"),
		LaunchTemplateData: &ec2types.RequestLaunchTemplateData{ImageId: new(oldImage), InstanceType: ec2types.InstanceTypeM5Large},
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
