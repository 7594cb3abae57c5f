// Package evacuation gets services off a capacity provider before it leaves a cluster. ECS refuses to remove a provider
// that a service names, even one with no tasks, and does not say which service it is.
package evacuation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/attach/move"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

// The values of Settings.Services.
const (
	Fail              = "FAIL"
	MoveToReplacement = "MOVE_TO_REPLACEMENT"
	MoveToDefault     = "MOVE_TO_CLUSTER_DEFAULT"
)

const (
	// Grace is how long a service of another stack gets to start leaving.
	Grace = 5 * time.Minute
	// mostMoves bounds the moves under way: what new capacity that does not work can hold up, and the size of the ledger record.
	mostMoves = 500
)

// Settings is the Evacuation property. A nil one has the defaults.
type Settings struct {
	Services       string
	TimeoutMinutes *int32
}

// Mode returns what happens to services that name the provider.
func (s *Settings) Mode() string {
	if s == nil {
		return MoveToReplacement
	}
	return cmp.Or(s.Services, MoveToReplacement)
}

// Timeout returns the time that they have to leave.
func (s *Settings) Timeout() time.Duration {
	if s == nil {
		return step.DefaultTimeout
	}
	return step.Minutes(s.TimeoutMinutes, step.DefaultTimeout)
}

// Moves holds the marks of the moves under way, by a digest of the service's name. It belongs in a memo.
type Moves map[string]*move.Mark

// Evacuation is the emptying of one provider in one cluster.
type Evacuation struct {
	*resource.Session
	List     *cluster.List
	Provider string
	// Replacement is the provider that replaces this one, or "".
	Replacement string
	Settings    *Settings
	// Managed holds the cluster's Managed Instances providers.
	Managed []string
	// Departing holds the other providers of the default strategy whose Delete is under way.
	Departing []string
	// FindDeparting returns those of some providers whose Delete is under way.
	FindDeparting func(context.Context, []string) ([]string, error)
	Moves         *Moves

	// departing caches what FindDeparting says of the cluster's other providers.
	departing *[]string
	// batch is set while the lead visits a page, and started counts the moves that the page has begun.
	batch   *move.Batch
	started int
}

// Advance is done when no service names the provider. It moves none until all of them can be moved.
func (e *Evacuation) Advance(ctx context.Context, cursor *Cursor) (step.Result, error) {
	if unused, result, err := e.borrowScan(ctx, cursor); err != nil || result.Waiting() {
		return result, err
	} else if unused {
		*e.Moves = nil
		return step.Done, nil
	}
	for {
		if cursor.Lead != nil && cursor.Lead.Running {
			result, err := e.advanceLead(ctx, cursor)
			if errors.Is(err, errPageLost) {
				*cursor = Cursor{}
			}
			if err != nil || result.Waiting() {
				return result, err
			}
		}
		tally, result, err := e.scanServices(ctx, cursor, e.visit)
		if err == nil {
			e.lendScan(ctx, &cursor.Sharing, !result.Waiting())
		}
		switch {
		case err != nil || result.Waiting():
			return result, err
		case tally.Blocked > 0:
			cursor.Moving = false
			return e.blocked(tally)
		case tally.Users == 0:
			*e.Moves = nil
			return step.Done, nil
		case cursor.Moving && e.hasRoom() && (tally.Movable > movingPage || tally.Movable > 0 && cursor.Lead.midway()):
			e.resumeLead(cursor, tally)
			return e.underWay().After(0), nil
		case cursor.Moving || tally.Movable == 0:
			return step.Wait("%s still on %s; %s", count(tally.Users), e.Provider, tally.Example), nil
		case e.Settings.Mode() == MoveToDefault && e.ReadsMayLag():
			return step.Wait("waiting to see whether other providers of the default strategy leave with %s", e.Provider), nil
		}
		if cursor.Moving = true; tally.Movable > movingPage {
			cursor.Quick = tally.CodeDeploy <= movingPage
			e.resumeLead(cursor, tally)
		}
	}
}

func (e *Evacuation) blocked(tally Tally) (step.Result, error) {
	if tally.Foreign && e.Elapsed() >= Grace {
		return step.Done, fault.Invalid("the capacity provider %s is still in use in the cluster %s, by %s", e.Provider, e.List.Cluster, tally.blockers())
	}
	result := step.Wait("%s is in use by %s", e.Provider, tally.blockers())
	if left := Grace - e.Elapsed(); tally.Foreign && left < 30*time.Second {
		result = result.After(left)
	}
	return result, nil
}

// Obstacles describes the services that could not be moved, or returns "". It writes nothing. Under FAIL the
// stack's own services are its to move, later in the same update.
func (e *Evacuation) Obstacles(ctx context.Context, cursor *Cursor) (string, step.Result, error) {
	tally, result, err := e.scanServices(ctx, cursor, e.visit)
	if err != nil || result.Waiting() || tally.Blocked == 0 || e.Settings.Mode() == Fail && !tally.Foreign {
		return "", result, err
	}
	return tally.blockers(), step.Done, nil
}

// Users names the services that use the provider, or returns "". It writes nothing.
func Users(ctx context.Context, session *resource.Session, clusterName, provider string, cursor *Cursor) (string, step.Result, error) {
	e := &Evacuation{Session: session, List: &cluster.List{Cluster: clusterName}, Provider: provider}
	tally, result, err := e.scanServices(ctx, cursor, func(_ context.Context, cursor *Cursor, s *service.Service) error {
		if s.Uses(e.Provider) {
			cursor.Tally.block("the service "+s.Name, true)
		}
		return nil
	})
	return tally.blockers(), result, err
}

// visit counts a service that uses the provider, and moves it once the cursor says so.
func (e *Evacuation) visit(ctx context.Context, cursor *Cursor, s *service.Service) error {
	tally, key := &cursor.Tally, resource.Digest(s.Cluster, s.Name)[:12]
	if cursor.Sharing.note(s); !s.Uses(e.Provider) {
		delete(*e.Moves, key)
		return nil
	}
	if s.Controller() == types.DeploymentControllerTypeCodeDeploy {
		tally.CodeDeploy++
	}
	if !s.Active() || !s.Stays(e.Provider) && (*e.Moves)[key] == nil {
		e.allowFor(s.Waits())
		tally.add("the service " + s.Name + " is leaving")
		return nil
	}
	move, obstacle, err := e.plan(ctx, s, (*e.Moves)[key])
	switch {
	case err != nil:
		return err
	case obstacle != "":
		return e.block(ctx, tally, s, obstacle)
	case !cursor.Moving || (*e.Moves)[key] == nil && !e.mayStart(cursor):
		tally.add("the service " + s.Name + " waits for its turn")
		tally.Movable++
	default:
		return e.carryOn(ctx, key, move, tally)
	}
	return nil
}

// mayStart leaves the services that a lead has yet to reach to it.
func (e *Evacuation) mayStart(cursor *Cursor) bool {
	return len(*e.Moves) < mostMoves && e.started < movingPage && !cursor.Lead.midway()
}

func (e *Evacuation) block(ctx context.Context, tally *Tally, s *service.Service, obstacle string) error {
	own, err := e.inOwnStack(ctx, s)
	if err == nil {
		tally.block(fmt.Sprintf("the service %s (%s)", s.Name, obstacle), !own)
	}
	return err
}

func (e *Evacuation) carryOn(ctx context.Context, key string, move *move.Move, tally *Tally) error {
	if *e.Moves == nil {
		*e.Moves = Moves{}
	}
	before := *move.Mark
	(*e.Moves)[key], move.Batch = move.Mark, e.batch
	result, err := move.Advance(ctx)
	if move.Mark.By == "" && e.batch == nil {
		delete(*e.Moves, key)
	}
	if move.Mark.At != before.At {
		e.started++
	}
	tally.young = tally.young || move.Asked() && e.Now().Sub(time.Unix(move.Mark.At, 0)) < young
	e.allowFor(move.Waits)
	tally.add(cmp.Or(result.Reason, "the service "+move.Service.Name+" is leaving"))
	if err == nil && result.Waiting() && !move.Asked() && move.Turn != nil {
		return e.allowForOthers(ctx, move)
	}
	// A service that has been deleted meanwhile is leaving too.
	return awsapi.Tolerate(err, fault.NotFound)
}

// allowForOthers gives a move that waits for its turn the default timeout once more for each other provider that the
// service is leaving, since each takes a deployment.
func (e *Evacuation) allowForOthers(ctx context.Context, move *move.Move) error {
	if e.departing == nil {
		others := slices.DeleteFunc(slices.Clone(e.List.Providers), func(name string) bool { return name == e.Provider })
		found, err := e.FindDeparting(ctx, others)
		if err != nil {
			return err
		}
		e.departing = &found
	}
	waits := cmp.Or(move.Service.Waits(), move.Waits)
	total := waits
	for _, name := range *e.departing {
		if move.Service.Uses(name) {
			total += step.DefaultTimeout + waits
		}
	}
	e.allowFor(total)
	return nil
}

// allowFor adds a deployment's waits to the default timeout.
func (e *Evacuation) allowFor(waits time.Duration) {
	timeout := step.DefaultTimeout + waits
	if waits > 0 && (e.Settings == nil || e.Settings.TimeoutMinutes == nil) && e.Since.Add(timeout).After(e.Deadline) {
		e.Allow(timeout)
	}
}
