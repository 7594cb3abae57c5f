package evacuation

import (
	"context"
	"maps"
	"time"

	"cfn-ecs-capacity/internal/attach/move"
	"cfn-ecs-capacity/internal/engine/step"
)

const (
	// young is the age of a move up to which a scan waits for it, since those on later pages have begun later still.
	young = 2 * time.Minute
	// timePerMove is added to the default timeout for each service, where there are many.
	timePerMove = time.Second
)

// lead is a second place in the cluster's services, where there are many to move. It starts their deployments as fast
// as the quota allows, while the scan follows it and sees them end.
type lead struct {
	place
	// Running is false while a whole scan is made: after the last page, and while too many moves are under way.
	Running bool `json:"running,omitempty"`
}

func (l *lead) midway() bool { return l != nil && l.Page != "" }

// resumeLead sets the lead going, with the scan at its heels.
func (e *Evacuation) resumeLead(cursor *Cursor, tally Tally) {
	if cursor.Lead == nil {
		cursor.Lead = &lead{}
		e.allowFor(time.Duration(tally.Movable) * timePerMove)
	}
	cursor.Lead.Running, cursor.place = true, cursor.Lead.place
}

// advanceLead is done when it is time for a whole scan.
func (e *Evacuation) advanceLead(ctx context.Context, cursor *Cursor) (step.Result, error) {
	l := cursor.Lead
	caughtUp, err := e.follow(ctx, cursor)
	for err == nil && l.Running && e.hasRoom() {
		if err = e.startPage(ctx, cursor); e.ShouldYield() {
			break
		}
	}
	switch {
	case err != nil:
		return step.Done, err
	case !l.Running || !e.hasRoom() && caughtUp:
		l.Running, cursor.place = false, place{}
		return step.Done, nil
	case !e.hasRoom():
		return e.underWay(), nil
	}
	return e.underWay().After(0), nil
}

func (e *Evacuation) hasRoom() bool { return len(*e.Moves)+movingPage <= mostMoves }

func (e *Evacuation) underWay() step.Result {
	return step.Wait("%s leaving %s", count(len(*e.Moves)), e.Provider).Within(10 * time.Second)
}

// follow visits the pages that the lead has passed, up to one with a young move.
func (e *Evacuation) follow(ctx context.Context, cursor *Cursor) (caughtUp bool, err error) {
	for cursor.Lead.Running && cursor.Passed < cursor.Lead.Passed {
		tally, next, err := e.visitAside(ctx, cursor, cursor.place)
		if err != nil || tally.young {
			return false, err
		}
		if cursor.place = next; next.Page == "" {
			break
		}
		if e.ShouldYield() {
			return false, nil
		}
	}
	return true, nil
}

func (e *Evacuation) startPage(ctx context.Context, cursor *Cursor) error {
	l := cursor.Lead
	e.batch = &move.Batch{}
	defer func() {
		e.batch = nil
		maps.DeleteFunc(*e.Moves, func(_ string, mark *move.Mark) bool { return mark.By == "" })
	}()
	_, next, err := e.visitAside(ctx, cursor, l.place)
	if err != nil || !l.Running {
		return err
	}
	if err := e.batch.Send(ctx, e.Run); err != nil {
		return err
	}
	l.place, l.Running = next, next.Page != ""
	return nil
}

// visitAside visits a page that counts towards no scan. A service that blocks stops all further moves, until a whole scan
// has looked into it.
func (e *Evacuation) visitAside(ctx context.Context, cursor *Cursor, at place) (Tally, place, error) {
	aside := &Cursor{Moving: true, place: at}
	next, err := e.visitPage(ctx, aside, e.visit)
	if aside.Tally.Blocked > 0 {
		cursor.Moving, cursor.Lead.Running = false, false
	}
	return aside.Tally, next, err
}
