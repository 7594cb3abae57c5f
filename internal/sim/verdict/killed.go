package verdict

import (
	"cmp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

// standalone is the subject for tasks of no service.
const standalone = "standalone tasks"

// kills finds the tasks that were not let stop in their own time.
type kills struct {
	world     *compute.World
	now       func() time.Time
	templates *templates
	tallies   []tally
	// tallied has the place of each in tallies.
	tallied map[ending]int
}

type ending struct{ cluster, subject, detail string }

// tally counts the tasks of one service that ended in one way. Its Detail lacks the count.
type tally struct {
	Harm
	tasks int
}

// onKill counts a daemon only when we ended its host: Auto Scaling gives daemons no notice when it takes an idle one.
func (k *kills) onKill(kill compute.Kill) {
	idle := kill.Daemon && (!kill.Product || kill.OnlyUnprotected)
	if idle || k.templates.asleep[kill.Group] || k.templates.terminates(kill.Group, kill.DrainedBy) {
		return
	}
	k.add(Harm{
		Subject: cmp.Or(kill.Service, standalone), Cluster: kill.Cluster, Group: kill.Group, Daemon: kill.Daemon,
		By:     compute.Actor{Name: kill.By, Product: kill.Product},
		Detail: "lost a host of " + kill.Group + " because " + kill.Cause + ", by " + kill.By,
	})
}

// onWrite counts a task that we stop ourselves, which would otherwise be a way round the rule.
func (k *kills) onWrite(c *cloud.Call) {
	in, stops := c.Input.(*ecs.StopTaskInput)
	if !stops || !c.Principal.Product {
		return
	}
	cluster := lastPart(aws.ToString(in.Cluster))
	if task, ok := k.world.Task(cluster, aws.ToString(in.Task)); ok && (task.Service != "" || !k.templates.stopsStandaloneTasks(task.Group)) {
		k.add(Harm{
			Subject: cmp.Or(task.Service, standalone), Cluster: cluster, Group: task.Group,
			By: actorOf(c), Detail: "in " + task.Group + " stopped by " + c.Principal.Name,
		})
	}
}

func (k *kills) add(h Harm) {
	h.Kind, h.Since, h.At = Killed, k.now(), k.now()
	if len(k.tallies) == 0 {
		k.tallied = map[ending]int{}
	}
	key := ending{h.Cluster, h.Subject, h.Detail}
	at, known := k.tallied[key]
	if !known {
		at, k.tallies = len(k.tallies), append(k.tallies, tally{Harm: h})
		k.tallied[key] = at
	}
	k.tallies[at].tasks++
	k.tallies[at].At = h.At
}

func (k *kills) take() []Harm {
	var harms []Harm
	for _, t := range k.tallies {
		t.Detail = count(t.tasks, "task") + " " + t.Detail
		harms = append(harms, t.Harm)
	}
	k.tallies = nil
	return harms
}

func actorOf(c *cloud.Call) compute.Actor {
	return compute.Actor{Name: c.Principal.Name, Product: c.Principal.Product}
}

// lastPart reduces an ECS ARN to a name.
func lastPart(arn string) string { return arn[strings.LastIndexByte(arn, '/')+1:] }
