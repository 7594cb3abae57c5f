// Package evacuation gets services off a capacity provider before it leaves a cluster. ECS refuses to remove a provider
// that a service names, even one with no tasks, and does not say which service it is.
package evacuation

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cluster"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/service"
	"cfn-ecs-capacity/internal/step"
)

// The values of Settings.Services.
const (
	Fail              = "FAIL"
	MoveToReplacement = "MOVE_TO_REPLACEMENT"
	MoveToDefault     = "MOVE_TO_CLUSTER_DEFAULT"
)

const (
	// grace is how long a service of another stack gets to start leaving.
	grace = 5 * time.Minute
	// mostMoves bounds the moves under way, and with them the size of the ledger record.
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
type Moves map[string]*service.Mark

// Evacuation is the emptying of one provider in one cluster.
type Evacuation struct {
	*resource.Session
	List     *cluster.List
	Provider string
	// Heir is the provider that replaces this one, or "".
	Heir     string
	Settings *Settings
	// Managed holds the cluster's Managed Instances providers.
	Managed []string
	// Departing holds the other providers of the default strategy whose Delete is under way.
	Departing []string
	Moves     *Moves

	stackServices map[string]bool
}

// Advance is done when no service names the provider. It moves none until all of them can be moved.
func (e *Evacuation) Advance(ctx context.Context, cursor *Cursor) (step.Result, error) {
	for {
		tally, result, err := e.survey(ctx, cursor, e.visit)
		switch {
		case err != nil || result.Waiting():
			return result, err
		case tally.Blocked > 0:
			cursor.Moving = false
			return e.blocked(tally)
		case tally.Users == 0:
			*e.Moves = nil
			return step.Done, nil
		case cursor.Moving || tally.Movable == 0:
			return step.Wait("%s still on %s; %s", count(tally.Users), e.Provider, tally.Example), nil
		case e.Settings.Mode() == MoveToDefault && e.Elapsed() < awsapi.Settle:
			return step.Wait("waiting to see whether other providers of the default strategy leave with %s", e.Provider), nil
		}
		cursor.Moving = true
	}
}

func (e *Evacuation) blocked(tally Tally) (step.Result, error) {
	if tally.Foreign && e.Elapsed() >= grace {
		return step.Done, fault.Invalid("the capacity provider %s is still in use in the cluster %s, by %s", e.Provider, e.List.Cluster, tally.blockers())
	}
	result := step.Wait("%s is in use by %s", e.Provider, tally.blockers())
	if left := grace - e.Elapsed(); tally.Foreign && left < 30*time.Second {
		result = result.After(left)
	}
	return result, nil
}

// Obstacles describes the services that could not be moved, or returns "". It writes nothing. Under FAIL the
// stack's own services are its to move, later in the same update.
func (e *Evacuation) Obstacles(ctx context.Context, cursor *Cursor) (string, step.Result, error) {
	tally, result, err := e.survey(ctx, cursor, e.visit)
	if err != nil || result.Waiting() || tally.Blocked == 0 || e.Settings.Mode() == Fail && !tally.Foreign {
		return "", result, err
	}
	return tally.blockers(), step.Done, nil
}

// Users names the services that use the provider, or returns "". It writes nothing.
func (e *Evacuation) Users(ctx context.Context, cursor *Cursor) (string, step.Result, error) {
	tally, result, err := e.survey(ctx, cursor, func(_ context.Context, cursor *Cursor, s *service.Service) error {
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
	if !s.Uses(e.Provider) {
		delete(*e.Moves, key)
		return nil
	}
	if !s.Active() || !s.Stays(e.Provider) && (*e.Moves)[key] == nil {
		tally.add("the service " + s.Name + " is leaving")
		return nil
	}
	move, obstacle, err := e.plan(ctx, s, (*e.Moves)[key])
	switch {
	case err != nil:
		return err
	case obstacle != "":
		return e.block(ctx, tally, s, obstacle)
	case !cursor.Moving || (*e.Moves)[key] == nil && len(*e.Moves) >= mostMoves:
		tally.add("the service " + s.Name + " waits for its turn")
		tally.Movable++
	default:
		return e.carryOn(ctx, key, move, tally)
	}
	return nil
}

func (e *Evacuation) block(ctx context.Context, tally *Tally, s *service.Service, obstacle string) error {
	own, err := e.inOwnStack(ctx, s)
	if err == nil {
		tally.block(fmt.Sprintf("the service %s (%s)", s.Name, obstacle), !own)
	}
	return err
}

func (e *Evacuation) carryOn(ctx context.Context, key string, move *service.Move, tally *Tally) error {
	if *e.Moves == nil {
		*e.Moves = Moves{}
	}
	(*e.Moves)[key] = move.Mark
	result, err := move.Advance(ctx)
	if move.Mark.By == "" {
		delete(*e.Moves, key)
	}
	if timeout := step.DefaultTimeout + move.Waits; (e.Settings == nil || e.Settings.TimeoutMinutes == nil) && e.Since.Add(timeout).After(e.Deadline) {
		e.Allow(timeout)
	}
	tally.add(cmp.Or(result.Reason, "the service "+move.Service.Name+" is leaving"))
	// A service that has been deleted meanwhile is leaving too.
	return awsapi.Tolerate(err, fault.NotFound)
}
