package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/cfn/convert"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim/rehearsal"
	"cfn-ecs-capacity/internal/sim/stack"
)

// rehearse plays each step twice, first with a rollback, from files like those that will be written.
func (m *migration) rehearse(plan *convert.Plan) (*attempt, error) {
	a := &attempt{Plan: plan, steps: []step{{1, plan.Prepare}, {2, plan.Adopt}}}
	if plan.Prepared {
		a.steps = a.steps[1:]
	}
	dir, err := os.MkdirTemp("", "ecscap-migrate-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := write(dir, a.steps); err != nil {
		return nil, err
	}
	trial := rehearsal.Plan{From: m.withTags(a)}
	for _, s := range a.steps {
		d, err := m.deployment(a, s, dir)
		if err != nil {
			return nil, err
		}
		back := d
		back.RollBack, back.Source = true, "the rollback of "+d.Source
		trial.Deployments = append(trial.Deployments, back, d)
	}
	j := &judge{inv: m.inv}
	_, err = trial.Play(j)
	a.results = j.results
	return a, cmp.Or(j.failure, err)
}

// withTags returns the account as it is once the commands have tagged its groups.
func (m *migration) withTags(a *attempt) *inventory.Inventory {
	inv := *m.inv
	inv.Groups = slices.Clone(inv.Groups)
	for _, name := range a.Untagged {
		if g := inv.Group(name); !tagged(g) {
			g.Tags = append(slices.DeleteFunc(slices.Clone(g.Tags), func(t inventory.Tag) bool { return t.Key == tags.Manage }),
				inventory.Tag{Key: tags.Manage, Value: "true"})
			a.untagged = append(a.untagged, name)
		}
	}
	return &inv
}

func (m *migration) deployment(a *attempt, s step, dir string) (rehearsal.Deployment, error) {
	read, err := m.open(within(dir, s.outputs[0]))
	if problems, faulty := errors.AsType[template.Problems](err); faulty {
		for i, p := range problems {
			if at := slices.IndexFunc(s.outputs, func(o convert.Output) bool { return within(dir, o) == p.File }); at >= 0 {
				problems[i] = a.Place(s.outputs[at].Of, p)
			}
		}
	}
	if err != nil {
		return rehearsal.Deployment{}, err
	}
	in := stack.Input{Template: read.Expanded(), Parameters: read.Parameters, Nested: read.Nested, Tags: map[string]string{}}
	for _, tag := range m.root.deployed.Tags {
		in.Tags[tag.Key] = tag.Value
	}
	return rehearsal.Deployment{Stack: m.root.deployed.Name, Source: fmt.Sprint("step ", s.number), Input: in}, nil
}

// judge holds a migration to more than a trial does: nothing at all may happen to a host or a task.
type judge struct {
	inv     *inventory.Inventory
	results []string
	failure error
}

func (*judge) Begin(rehearsal.Operation) {}

func (*judge) Changed(time.Time, rehearsal.Count) {}

func (j *judge) End(op rehearsal.Operation, o rehearsal.Outcome) {
	counts := fmt.Sprintf("%s launched, %d terminated, %s moved", console.Count(o.Launches, "host"), o.Terminations, console.Count(o.TaskMoves, "task"))
	if cause := cmp.Or(objection(op, o, counts), j.resized(o)); cause != "" && j.failure == nil {
		j.failure = fmt.Errorf("in the rehearsal, %s %s", op.Source, cause)
	}
	j.results = append(j.results, fmt.Sprintf("%-22s  %-24s  %s, no harm", op.Source, o.Status, counts))
}

func objection(op rehearsal.Operation, o rehearsal.Outcome, counts string) string {
	changed := slices.IndexFunc(o.Events, unexpected)
	switch {
	case op.RollBack && !o.RolledBack() || !op.RollBack && o.Err() != nil:
		return fmt.Sprintf("ended as %s: %s", o.Status, o.Reason)
	case changed >= 0:
		e := o.Events[changed]
		return fmt.Sprintf("changed %s%s (%s), which is no part of a migration: see whether the stack has drifted", e.Path, e.LogicalID, e.Type)
	case len(o.Harms) > 0:
		return "did harm: " + o.Harms[0].String()
	case o.Launches+o.Terminations+o.TaskMoves+o.TasksKilled+o.Deployments > 0:
		return fmt.Sprintf("did not leave the capacity alone: %s, %s. If the cluster was scaling, try again when it is at rest. "+
			"Otherwise bring the template's sizes and settings into line with the live ones", counts, console.Count(o.Deployments, "service deployment"))
	}
	return ""
}

// resized finds a service that an adoption has put back within its declared bounds.
func (j *judge) resized(o rehearsal.Outcome) string {
	for _, now := range o.Services {
		if c := j.inv.Cluster(now.Cluster); c != nil {
			if was := c.Service(now.Name); was != nil && !now.Daemon && int(was.DesiredCount) != now.Desired {
				return fmt.Sprintf("took the service %s from %s to %d. If a schedule has moved its bounds, try again when the "+
					"declared ones are in force", now.Name, console.Count(int(was.DesiredCount), "task"), now.Desired)
			}
		}
	}
	return ""
}

// unexpected reports whether an event is a change of something that a migration has no business with.
func unexpected(e stack.Event) bool {
	_, ours := template.SchemaOf(e.Type)
	switch {
	case e.LogicalID == "" || ours || template.IsStack(e.Type):
		return false
	case e.Status == stack.UpdateInProgress: // A stand-in's attributes are made up, so what has them cannot be judged.
		return rehearsal.Simulated(e.Type) && !strings.HasSuffix(e.Type, "::AutoScalingGroup")
	}
	return e.Status == stack.CreateInProgress || e.Status == stack.DeleteInProgress
}
