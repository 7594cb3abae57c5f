package demo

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

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/rehearsal"
	"cfn-ecs-capacity/internal/sim/stack"
)

//go:embed *.yml
var demoFiles embed.FS

const (
	demoCluster = "main"
	jobLength   = 3 * time.Hour
	newImage    = "ami-0bbbbbbbbbbbbbbbb"
	badImage    = "ami-0dddddddddddddddd"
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
			{"Change to an image on which tasks crash", update("Image", badImage), stack.UpdateRollbackComplete, rolledBack},
		}},
	}
}

// stage is the account of one act, with the two stacks' inputs.
type stage struct {
	*rehearsal.Account
	platform, gpu stack.Input
}

func newStage(kind string) (*stage, error) {
	s := &stage{}
	for file, input := range map[string]*stack.Input{"platform.yml": &s.platform, "gpu.yml": &s.gpu} {
		data, err := demoFiles.ReadFile(file)
		if err == nil {
			input.Template, err = template.Parse(file, data)
		}
		if err != nil {
			return nil, err
		}
		input.Parameters = map[string]string{"Types": kind}
	}
	s.Account = rehearsal.New(0, stack.Options{})
	s.Compute.SetFamily("job", compute.Family{RunTime: jobLength})
	s.Compute.SetImage(badImage, compute.Image{TasksCrashAfter: rehearsal.CrashAfter})
	return s, nil
}

func (s *stage) create() stack.Result  { return s.Stacks.Create("platform", s.platform) }
func (s *stage) addGPUs() stack.Result { return s.Stacks.Create("gpu", s.gpu) }

func update(parameter, value string) func(*stage) stack.Result {
	return func(s *stage) stack.Result {
		s.platform.Parameters = maps.Clone(s.platform.Parameters)
		s.platform.Parameters[parameter] = value
		return s.Stacks.Update("platform", s.platform)
	}
}

// deleteDuringJob returns the result of the platform's delete, or of whatever failed before it.
func (s *stage) deleteDuringJob() stack.Result {
	if gpu := s.Stacks.Delete("gpu"); gpu.Err() != nil {
		return gpu
	}
	_, err := cloud.Do[ecs.RunTaskOutput](s.Gateway, cloud.Admin(), &ecs.RunTaskInput{
		Cluster: aws.String(demoCluster), TaskDefinition: aws.String("job"), LaunchType: types.LaunchTypeEc2,
	})
	if err != nil {
		return stack.Result{Status: stack.Refused, Reason: "The job did not start: " + err.Error()}
	}
	s.Stacks.ResetStats() // The invocations shown are those of the drain's stack alone.
	return s.Stacks.Delete("platform")
}

func serving(_ *stage, o rehearsal.Outcome) ([]string, bool) {
	return []string{fmt.Sprintf("%s run %s", console.Count(o.After.Hosts, "host"), console.Count(o.After.Tasks, "task"))}, o.After.Tasks > 0
}

func refused(s *stage, o rehearsal.Outcome) ([]string, bool) {
	return []string{"refused: " + firstFailure(o), "a cluster can have one AWS::ECS::ClusterCapacityProviderAssociations"},
		len(o.Failures) > 0 && o.Failures[0].LogicalID == "Associations" && len(s.Compute.Providers(demoCluster)) == 1
}

func hung(s *stage, o rehearsal.Outcome) ([]string, bool) {
	protected := s.HostsWhere(func(h compute.Host) bool { return h.Protected })
	return []string{
		"hung: " + firstFailure(o),
		fmt.Sprintf("left behind: %s, protected from scale-in and running %s", console.Count(protected, "host"), console.Count(o.After.Tasks, "task")),
	}, protected > 0 && o.After.Tasks == 0 && o.Took > jobLength
}

func shared(s *stage, _ rehearsal.Outcome) ([]string, bool) {
	providers := s.Compute.Providers(demoCluster)
	return []string{"the cluster's providers: " + strings.Join(providers, ", ")}, len(providers) == 2
}

func drained(s *stage, o rehearsal.Outcome) ([]string, bool) {
	return []string{
		"meanwhile, " + rehearsal.LongestWait(o.Events),
		fmt.Sprintf("resumed across %s, the longest of which took %s", console.Count(o.Runner.Invocations, "invocation"), console.Span(o.Runner.LongestInvocation)),
		fmt.Sprintf("%s killed, %s left behind", console.Count(o.TasksKilled, "task"), console.Count(o.After.Hosts, "host")),
	}, o.Took >= jobLength && o.After.Hosts == 0 && len(s.Clusters()) == 0
}

func rolled(s *stage, o rehearsal.Outcome) ([]string, bool) {
	fresh := s.HostsWhere(func(h compute.Host) bool { return h.Image == newImage })
	return []string{
		fmt.Sprintf("%d of %s have the new image; %s moved, each at most %s", fresh, console.Count(o.After.Hosts, "host"),
			console.Count(o.TaskMoves, "task"), times(o.MostMoves)),
		cost(o),
	}, fresh == o.After.Hosts && o.MostMoves == 1
}

func replaced(s *stage, o rehearsal.Outcome) ([]string, bool) {
	moved := slices.DeleteFunc(s.Compute.Tasks(demoCluster, ""), func(t compute.Task) bool { return t.Group != newGroup })
	groups := s.Compute.Groups()
	return []string{
		fmt.Sprintf("%d of %s run in the new group; groups left: %s", len(moved), console.Count(o.After.Tasks, "task"), strings.Join(groups, ", ")),
		cost(o),
	}, len(moved) == o.After.Tasks && slices.Equal(groups, []string{newGroup})
}

func rolledBack(s *stage, o rehearsal.Outcome) ([]string, bool) {
	bad, web := s.HostsWhere(func(h compute.Host) bool { return h.Image == badImage }), o.Services[0]
	return []string{
		"stopped: " + firstFailure(o),
		cost(o),
		fmt.Sprintf("%d of %s run again; %s left with that image", web.Running, console.Count(web.Desired, "task"), console.Count(bad, "host")),
	}, bad == 0 && web.Running == web.Desired && 2*web.Lowest > web.Desired
}

// cost says what an update did to the service.
func cost(o rehearsal.Outcome) string {
	return fmt.Sprintf("%s killed; the service never had fewer than %s", console.Count(o.TasksKilled, "task"),
		console.Count(o.Health[demoCluster+"/web"].Lowest, "healthy task"))
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return console.Count(n, "time")
}

var stackARN = regexp.MustCompile(`arn:\S+:stack/([^/]+)/\S+`)

func firstFailure(o rehearsal.Outcome) string {
	if len(o.Failures) == 0 {
		return o.Reason
	}
	return stackARN.ReplaceAllString(o.Failures[0].Reason, "$1")
}
