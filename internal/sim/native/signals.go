package native

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
)

// userDataTime runs from an instance's coming into service to the end of its user data (assumed).
const userDataTime = 45 * time.Second

// tally counts signals against a MinSuccessfulInstancesPercent.
type tally struct {
	total, received, missed int
	percent                 *int
}

// add fails as soon as the percentage is out of reach.
//
//nolint:staticcheck // These are CloudFormation's sentences.
func (t *tally) add(received, missed int) error {
	t.received, t.missed = t.received+received, t.missed+missed
	if t.total-t.missed >= share(t.total, t.percent) {
		return nil
	}
	return fmt.Errorf("Received %d SUCCESS signal(s) out of %d. Unable to satisfy %d%% MinSuccessfulInstancesPercent requirement",
		t.received, t.total, or(t.percent, 100))
}

// awaitCreation plays a CreationPolicy. That it ends as soon as its percentage is met is assumed.
func awaitCreation(s *session, signal resourceSignal) error {
	t := tally{total: or(signal.Count, 1), percent: s.Policies.CreationPolicy.AutoScalingCreationPolicy.MinSuccessfulInstancesPercent}
	received, err := s.signals(nil, share(t.total, t.percent), cmp.Or(signal.Timeout, usualTimeout).duration())
	return cmp.Or(err, t.add(received, t.total-received))
}

// signals waits until enough of some instances have signalled, or the time is up. nil means any of the group's.
func (s *session) signals(from []string, enough int, timeout time.Duration) (int, error) {
	loop := s.Gateway.Loop
	heard, serving, scripts := map[string]bool{}, map[string]time.Time{}, map[string]signalling{}
	deadline := loop.Now().Add(timeout)
	for len(heard) < enough && loop.Now().Before(deadline) {
		group, err := findGroup(s, s.ID)
		if err != nil {
			return 0, err
		}
		for _, in := range group.Instances {
			id := *in.InstanceId
			booted := inService(in) || in.LifecycleState == types.LifecycleStatePendingWait
			if heard[id] || !booted || from != nil && !slices.Contains(from, id) {
				continue
			}
			serving[id] = cmp.Or(serving[id], loop.Now())
			if script := s.scriptOf(in, scripts); script.sends && loop.Now().Sub(serving[id]) >= userDataTime && (!script.afterJoin || s.joined(id)) {
				heard[id] = true
				s.say("Received SUCCESS signal with UniqueId %s", id)
			}
		}
		if len(heard) < enough {
			if err := loop.Sleep(s.ctx, firstPoll); err != nil {
				return 0, err
			}
		}
	}
	return len(heard), nil
}

// scriptOf reads each launch template version and launch configuration once.
func (s *session) scriptOf(in types.Instance, read map[string]signalling) signalling {
	source := aws.ToString(in.LaunchConfigurationName)
	if t := in.LaunchTemplate; t != nil {
		source = *t.LaunchTemplateId + ":" + *t.Version
	}
	if script, known := read[source]; known {
		return script
	}
	script := signalling{sends: true, whyAssumed: "is not in this stack"}
	if userData, err := s.userData(in); err == nil {
		script = readSignalling(userData, s.LogicalID, s.Template.Metadata)
	}
	switch {
	case script.whyAssumed != "":
		s.Note("The hosts of " + s.LogicalID + " are assumed to signal it: their user data " + script.whyAssumed + ".")
	case !script.sends:
		s.Note("The hosts of " + s.LogicalID + " never signal it, as far as their user data shows. What their image does by itself is not played.")
	}
	read[source] = script
	return script
}

func (s *session) userData(in types.Instance) (string, error) {
	var encoded string
	if t := in.LaunchTemplate; t != nil {
		out, err := do[ec2.DescribeLaunchTemplateVersionsOutput](s,
			&ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: t.LaunchTemplateId, Versions: []string{*t.Version}})
		if err != nil {
			return "", err
		}
		encoded = aws.ToString(out.LaunchTemplateVersions[0].LaunchTemplateData.UserData)
	} else if properties := s.Template.LaunchConfiguration(aws.ToString(in.LaunchConfigurationName)); properties != nil {
		encoded, _ = properties["UserData"].(string)
	} else {
		return "", errors.New("the launch configuration is not in the stack")
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	return string(decoded), err
}

func (s *session) joined(instanceID string) bool {
	clusters, err := do[ecs.ListClustersOutput](s, &ecs.ListClustersInput{})
	return err == nil && slices.ContainsFunc(clusters.ClusterArns, func(cluster string) bool {
		out, err := do[ecs.ListContainerInstancesOutput](s,
			&ecs.ListContainerInstancesInput{Cluster: &cluster, Filter: aws.String("ec2InstanceId == " + instanceID)})
		return err == nil && len(out.ContainerInstanceArns) > 0
	})
}
