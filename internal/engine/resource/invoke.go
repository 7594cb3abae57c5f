package resource

import (
	"context"
	"errors"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/monitor"
	"cfn-ecs-capacity/internal/engine/step"
)

// beginAttempts bounds how often a request starts over because another writer changed the record first.
const beginAttempts = 5

// Invoke serves one invocation. It does not panic.
func Invoke(ctx context.Context, env awsapi.Env, t Type, req Request) (response Response) {
	ctx, outbox := monitor.Open(ctx)
	defer publish(ctx, env, outbox, &response)
	defer recoverInto(ctx, env, &response)
	if req.Arrived.IsZero() {
		req.Arrived = env.Clock.Now()
	}
	var err error
	for range beginAttempts {
		if response, err = serve(ctx, awsapi.New(env), t, req); !errors.Is(err, ledger.ErrConflict) {
			break
		}
	}
	if err == nil {
		return response
	}
	failure := awsapi.Explain(err)
	if state, _ := step.Decode(req.Context); state.Version != 0 && failure.Code.Transient() {
		// The operation is under way and its record could not be reached: come back with the same context.
		s, _ := schema.For(t.TypeName())
		if env.Clock.Now().Before(state.Deadline.Add(abandonedAfter)) {
			return Response{Status: InProgress, Message: failure.Message, Model: declared(s, req), Context: req.Context, Delay: 5 * time.Second}
		}
	}
	return failed(failure, nil)
}

// fromRecord serves an invocation that the steward makes, which has the resource's record in place of a request.
func fromRecord(ctx context.Context, env awsapi.Env, t Type, id string, do func(*awsapi.Clients, *ledger.Item[Record]) (Response, error)) (response Response) {
	defer recoverInto(ctx, env, &response)
	api := awsapi.New(env)
	item, err := ledger.Get[Record](ctx, api, Key(t.TypeName(), id))
	if err == nil {
		response, err = do(api, item)
	}
	if err != nil {
		return failed(awsapi.Explain(err), nil)
	}
	return response
}

func recoverInto(ctx context.Context, env awsapi.Env, response *Response) {
	if cause := recover(); cause != nil {
		*response = failed(fault.Panicked(ctx, env.Log, cause), nil)
	}
}

func failed(failure *fault.Error, model map[string]any) Response {
	return Response{Status: Failed, Code: string(failure.Code), Message: failure.Message, Model: model}
}

func serve(ctx context.Context, api *awsapi.Clients, t Type, req Request) (Response, error) {
	if !slices.Contains([]Action{Create, Read, Update, Delete, List}, req.Action) {
		return Response{}, fault.Invalid("the action %.40q is not one of CREATE, READ, UPDATE, DELETE and LIST", req.Action)
	}
	state, err := step.Decode(req.Context)
	if err != nil {
		return Response{}, err
	}
	s := newSession(api, t, state, req)
	if req.Action == List {
		return list(ctx, api, s.schema, req.NextToken)
	}
	defer s.fence.Close(ctx)
	if s.ID, err = identify(s.schema, s.props); err != nil {
		if req.Action == Create {
			err = errors.Join(s.validate(req), err)
		}
		return Response{}, err
	}
	if cause := s.foreignIdentifier(); cause != "" && (req.Action == Read || req.Action == Delete) {
		return Response{}, fault.New(fault.NotFound, "%s", cause)
	}
	if s.item, err = ledger.Get[Record](ctx, api, Key(t.TypeName(), s.ID)); err != nil {
		return Response{}, err
	}
	if req.Action == Read {
		return s.read(ctx)
	}
	if err := s.join(ctx, req); err != nil {
		return Response{}, err
	}
	return s.proceed(ctx, req)
}

func newSession(api *awsapi.Clients, t Type, state step.State, req Request) *Session {
	s := &Session{
		Run: step.NewRun(api, state), Action: req.Action, Owner: Owner{req.StackID, req.LogicalID}, StackTags: req.StackTags,
		kind: t, resumed: state.Version != 0, custom: !req.Limit.IsZero(), token: Digest(req.Token),
	}
	s.schema, _ = schema.For(t.TypeName())
	s.props = declared(s.schema, req)
	s.fence = NewFence(api, s.announce)
	s.Save, api.Fence = s.fence.Announce, s.admit
	return s
}

// join resumes the request's operation, or begins it.
func (s *Session) join(ctx context.Context, req Request) error {
	record := s.Record()
	switch {
	case req.Token == "":
		return fault.Invalid("the request has no token")
	case record.Operation.Token == s.token && record.Operation.Action == s.Action:
		// An invocation that was lost may have come further than the context says, and have a write on its way.
		stored := record.Operation.Progress
		if settled := s.settledAt(); stored.Sequence > s.Sequence && settled.After(record.Operation.NotBefore) && !record.Operation.Ended {
			record.Operation.NotBefore, s.unsaved = settled, true
		}
		if stored.Sequence >= s.Sequence {
			s.State = stored
		}
		return nil
	case s.overtaken(req.Arrived):
		return fault.New(fault.General, "this operation on %s %s has been overtaken by a later one, undone after its "+
			"deadline, or released", s.schema.Name, s.ID)
	}
	return s.reportRefusal(ctx, req, s.begin(ctx, req))
}

// overtaken reports whether a request that is not the record's current operation is too late to become it.
func (s *Session) overtaken(arrived time.Time) bool {
	record := s.Record()
	current := record.Operation
	replayed := current.Token != s.token && slices.Contains(record.Superseded, s.token)
	slow := s.Action != Create && !current.BySteward() && current.Started.After(arrived)
	// A callback has begun before, even if Superseded has since dropped its token or expired with the record.
	return s.resumed || replayed || slow
}
