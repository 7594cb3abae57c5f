package ecscap

import (
	"embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/template"
)

//go:embed demo/*.yml
var demoFiles embed.FS

const (
	demoCluster = "main"
	jobLength   = 3 * time.Hour
	newImage    = "ami-0bbbbbbbbbbbbbbbb"
	newGroup    = "green"
)

func story() []act {
	const (
		share  = "Add GPU capacity to the cluster from a second stack"
		remove = "Delete the stacks while a three-hour job runs"
	)
	create := scene{"Create a cluster with protected hosts and a service", (*stage).create, stack.CreateComplete, serving}
	return []act{
		{"With CloudFormation's own types", "native", []scene{
			create,
			{share, (*stage).addGPUs, stack.RollbackComplete, refused},
			{remove, (*stage).deleteDuringJob, stack.DeleteFailed, hung},
		}},
		{"The same with this project's types", "ours", []scene{
			create,
			{share, (*stage).addGPUs, stack.CreateComplete, shared},
			{remove, (*stage).deleteDuringJob, stack.DeleteComplete, drained},
		}},
		{"Replacing capacity under a running service", "ours", []scene{
			create,
			{"Change the hosts' machine image", update("Image", newImage), stack.UpdateComplete, rolled},
			{"Rename the group, which replaces it and its provider", update("GroupName", newGroup), stack.UpdateComplete, replaced},
		}},
	}
}

// stage is the account of one act, with the two stacks' inputs.
type stage struct {
	*rehearsal
	platform, gpu stack.Input
}

func newStage(kind string) (*stage, error) {
	s := &stage{}
	for file, input := range map[string]*stack.Input{"demo/platform.yml": &s.platform, "demo/gpu.yml": &s.gpu} {
		data, err := demoFiles.ReadFile(file)
		if err == nil {
			input.Template, err = template.Parse(file, data)
		}
		if err != nil {
			return nil, err
		}
		input.Parameters = map[string]string{"Types": kind}
	}
	s.rehearsal = newRehearsal(0, stack.Options{})
	s.Compute.SetFamily("job", compute.Family{RunTime: jobLength})
	return s, nil
}

func (s *stage) create() stack.Result  { return s.stacks.Create("platform", s.platform) }
func (s *stage) addGPUs() stack.Result { return s.stacks.Create("gpu", s.gpu) }

func update(parameter, value string) func(*stage) stack.Result {
	return func(s *stage) stack.Result {
		s.platform.Parameters = maps.Clone(s.platform.Parameters)
		s.platform.Parameters[parameter] = value
		return s.stacks.Update("platform", s.platform)
	}
}

// deleteDuringJob returns the result of the platform's delete, or of whatever failed before it.
func (s *stage) deleteDuringJob() stack.Result {
	if gpu := s.stacks.Delete("gpu"); gpu.Err() != nil {
		return gpu
	}
	_, err := cloud.Do[ecs.RunTaskOutput](s.Gateway, cloud.Admin(), &ecs.RunTaskInput{
		Cluster: aws.String(demoCluster), TaskDefinition: aws.String("job"), LaunchType: types.LaunchTypeEc2,
	})
	if err != nil {
		return stack.Result{Status: stack.Refused, Reason: "The job did not start: " + err.Error()}
	}
	s.stacks.ResetStats() // The invocations shown are those of the drain's stack alone.
	return s.stacks.Delete("platform")
}

func serving(_ *stage, o outcome) ([]string, bool) {
	return []string{fmt.Sprintf("%s run %s", count(o.after.hosts, "host"), count(o.after.tasks, "task"))}, o.after.tasks > 0
}

func refused(s *stage, o outcome) ([]string, bool) {
	return []string{"refused: " + firstFailure(o), "a cluster can have one AWS::ECS::ClusterCapacityProviderAssociations"},
		len(o.Failures) > 0 && o.Failures[0].LogicalID == "Associations" && len(s.Compute.Providers(demoCluster)) == 1
}

func hung(s *stage, o outcome) ([]string, bool) {
	protected := s.hostsWhere(func(h compute.Host) bool { return h.Protected })
	return []string{
		"hung: " + firstFailure(o),
		fmt.Sprintf("left behind: %s, protected from scale-in and running %s", count(protected, "host"), count(o.after.tasks, "task")),
	}, protected > 0 && o.after.tasks == 0 && o.Took > jobLength
}

func shared(s *stage, _ outcome) ([]string, bool) {
	providers := s.Compute.Providers(demoCluster)
	return []string{"the cluster's providers: " + strings.Join(providers, ", ")}, len(providers) == 2
}

func drained(s *stage, o outcome) ([]string, bool) {
	return []string{
		"meanwhile, " + longestWait(o.Events),
		fmt.Sprintf("resumed across %s, the longest of which took %s", count(o.runner.Invocations, "invocation"), span(o.runner.LongestInvocation)),
		fmt.Sprintf("%s killed, %s left behind", count(o.TasksKilled, "task"), count(o.after.hosts, "host")),
	}, o.TasksKilled == 0 && o.Took >= jobLength && o.after.hosts == 0 && len(s.clusters()) == 0
}

func rolled(s *stage, o outcome) ([]string, bool) {
	fresh := s.hostsWhere(func(h compute.Host) bool { return h.Image == newImage })
	cost, safe := harm(o)
	return []string{
		fmt.Sprintf("%d of %s have the new image; %s moved, each at most %s", fresh, count(o.after.hosts, "host"),
			count(o.TaskMoves, "task"), times(o.MostMoves)),
		cost,
	}, safe && fresh == o.after.hosts && o.MostMoves == 1
}

func replaced(s *stage, o outcome) ([]string, bool) {
	moved := slices.DeleteFunc(s.Compute.Tasks(demoCluster, ""), func(t compute.Task) bool { return t.Group != newGroup })
	groups := s.Compute.Groups()
	cost, safe := harm(o)
	return []string{
		fmt.Sprintf("%d of %s run in the new group; groups left: %s", len(moved), count(o.after.tasks, "task"), strings.Join(groups, ", ")),
		cost,
	}, safe && len(moved) == o.after.tasks && slices.Equal(groups, []string{newGroup})
}

// harm says what an update did to the service, and whether that was nothing.
func harm(o outcome) (string, bool) {
	health := o.Health[demoCluster+"/web"]
	return fmt.Sprintf("%s killed; the service never had fewer than %s", count(o.TasksKilled, "task"), count(health.Lowest, "healthy task")),
		o.TasksKilled == 0 && health.Lowest > 0 && len(o.BelowMinimum()) == 0
}

func (s *stage) hostsWhere(holds func(compute.Host) bool) int {
	return len(slices.DeleteFunc(s.hosts(), func(h compute.Host) bool { return !holds(h) }))
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return count(n, "time")
}

var stackARN = regexp.MustCompile(`arn:\S+:stack/([^/]+)/\S+`)

func firstFailure(o outcome) string {
	if len(o.Failures) == 0 {
		return o.Reason
	}
	return stackARN.ReplaceAllString(o.Failures[0].Reason, "$1")
}
