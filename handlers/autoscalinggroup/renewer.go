package autoscalinggroup

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// batchLimit stands in for an operation's time limit, against which a roll checks its pace.
const batchLimit = 7 * 24 * time.Hour

// Batch is some hosts that the steward is replacing. Each batch is a small roll of its own, and ends with the group's
// sizes put back. It is kept in the memo, so a stack operation inherits its hold, its sizing and its drain.
type Batch struct {
	// After is the token of the stack operation that it follows. A later one has taken it over.
	After string `json:"after"`
	// Why is the reason for it, in words. Spot says that EC2 may soon take the hosts.
	Why  string `json:"why"`
	Spot bool   `json:"spot,omitempty"`
	// Evens says that its purpose is even zones.
	Evens bool `json:"evens,omitempty"`
	// PoolOnly says that it empties the warm pool, and replaces no host.
	PoolOnly bool `json:"poolOnly,omitempty"`
	// Hosts are those that are to go, AtOnce at a time, and Count is how many of them get a replacement. Once they are
	// Chosen, they include any new ones that have turned out to be spare.
	Hosts  []string `json:"hosts"`
	Count  int32    `json:"count"`
	AtOnce int32    `json:"atOnce,omitempty"`
	Chosen bool     `json:"chosen,omitempty"`

	Began    time.Time  `json:"began"`
	Progress step.State `json:"progress,omitzero"`
	Notes    []string   `json:"notes,omitempty"`
	// CalledOff says that the failure in Progress is a reason to stop, and nothing that went wrong.
	CalledOff bool `json:"calledOff,omitempty"`

	// Min and Max are the bounds that it found, and Asked the desired capacity that it accounts for. Grown says that
	// someone has asked for more.
	Min   int32 `json:"min"`
	Max   int32 `json:"max"`
	Asked int32 `json:"asked"`
	Grown bool  `json:"grown,omitempty"`
	// Skew is how uneven the zones may end, and Extra how many more hosts have been launched for that.
	Skew  int32 `json:"skew,omitempty"`
	Extra int32 `json:"extra,omitempty"`
	// Warm holds the instances that the warm pool had, and StaleWarm those of them that must not enter service.
	Warm      []string `json:"warm,omitempty"`
	StaleWarm []string `json:"staleWarm,omitempty"`

	// Source is what new hosts are launched from, and Kinds what the old ones were.
	Source Source   `json:"source,omitzero"`
	Kinds  []string `json:"kinds,omitempty"`
	// Proven says that hosts like the new ones run a service's tasks. Crashed and Unready say how the new ones failed.
	Proven  bool `json:"proven,omitempty"`
	Crashed bool `json:"crashed,omitempty"`
	Unready bool `json:"unready,omitempty"`

	// driven says that the steward is running its steps, and no stack operation that has taken it over.
	driven bool
	// keep is how many hosts stay, as of this pass. At a lower desired capacity Auto Scaling would take some undrained.
	keep int32
	// atRisk holds the hosts that Auto Scaling may no longer count.
	atRisk []string
}

// Of reports whether the batch is under way, given the resource's last stack operation.
func (b *Batch) Of(operation resource.Operation) bool { return b != nil && b.After == operation.Token }

// batch returns the batch whose steps the handler runs, or nil in a stack operation.
func (h *handler) batch() *Batch {
	if b := h.Memo.Renewal; b != nil && b.driven {
		return b
	}
	return nil
}

// split is classify for a batch: its own hosts are outdated, and no others.
func (b *Batch) split(instances []types.Instance) (staying, going []types.Instance) {
	ids := slices.Concat(b.Hosts, b.StaleWarm)
	return besides(instances, ids), among(instances, ids)
}

// wasWarm reports whether the instance was in the warm pool when the batch began, and so is new whatever its launch time.
func (b *Batch) wasWarm(id string) bool { return b != nil && slices.Contains(b.Warm, id) }

func among(instances []types.Instance, ids []string) []types.Instance {
	return slices.DeleteFunc(slices.Clone(instances), func(i types.Instance) bool { return !slices.Contains(ids, *i.InstanceId) })
}

func besides(instances []types.Instance, ids []string) []types.Instance {
	return slices.DeleteFunc(slices.Clone(instances), func(i types.Instance) bool { return slices.Contains(ids, *i.InstanceId) })
}

// Renewer is one steward run's way to the steps that renew a group's hosts.
type Renewer struct {
	h *handler
	// last is the stack's last operation.
	last resource.Operation
}

// NewRenewer resumes the memo's batch, if one is under way. The fence must store the memo, after a Checkpoint.
func NewRenewer(api *awsapi.Clients, fence *resource.Fence, id string, record resource.Record, memo *Memo) (*Renewer, error) {
	var progress step.State
	if memo.Renewal.Of(record.Operation) {
		progress = memo.Renewal.Progress
	}
	op, err := Type.Between(step.NewRun(api, progress), fence, id, record, memo)
	if err != nil {
		return nil, err
	}
	// Nobody is watching, so a renewal gives up no task when its time runs out.
	if drain := op.Model.Drain; drain != nil {
		drain.OnTimeout = ""
	}
	rolling := op.Model.rolling()
	rolling.Enabled = aws.Bool(true)
	op.Model.RollingUpdate, op.Limit = &rolling, op.Now().Add(batchLimit)
	r := &Renewer{h: handle(op).(*handler), last: record.Operation}
	if memo.Renewal.Of(record.Operation) {
		r.attach(memo.Renewal)
	}
	return r, nil
}

func (r *Renewer) attach(b *Batch) {
	operation := &r.h.Record().Operation
	operation.Started, operation.Base, operation.Notes = b.Began, b.Began, b.Notes
	r.h.Memo.Renewal, b.driven = b, true
	if b.Spot {
		// The hosts go together, whatever an alarm or a canary says.
		r.h.Model.RollingUpdate = &RollingUpdate{Enabled: aws.Bool(true), CanaryHosts: aws.Int32(0), MaxBatchSize: aws.Int32(math.MaxInt32)}
		return
	}
	rolling := r.h.Model.RollingUpdate
	rolling.MaxBatchSize = aws.Int32(min(*cmp.Or(rolling.MaxBatchSize, &b.AtOnce), b.AtOnce))
	rolling.CanaryHosts = aws.Int32(min(*rolling.CanaryHosts, *rolling.MaxBatchSize))
}

// Model is the group's declared model.
func (r *Renewer) Model() *Model { return r.h.Model }

// Batch returns the batch that is under way, or nil.
func (r *Renewer) Batch() *Batch { return r.h.batch() }

// Group returns the group, or nil if it is gone or going.
func (r *Renewer) Group(ctx context.Context) (*group.Live, error) {
	g, err := r.h.find(ctx)
	if err != nil || g == nil || g.Deleting() {
		return nil, err
	}
	return g, nil
}

// Checkpoint brings the memo's batch up to date with the steps' progress.
func (r *Renewer) Checkpoint() (err error) {
	if b := r.h.batch(); b != nil {
		b.Notes = r.h.Record().Operation.Notes
		b.Progress, err = r.h.Checkpoint()
	}
	return err
}

// Begin makes a batch that Due or AtRisk has returned the one under way. It writes nothing.
func (r *Renewer) Begin(ctx context.Context, g *group.Live, b *Batch) (err error) {
	h, hosts := r.h, besides(g.Serving(), b.atRisk)
	plan := &fleet.Sizing{Before: g.Desired, Target: g.Desired, Excess: max(group.Count(hosts)-g.Desired, 0)}
	if plan.Managed, err = h.managed(ctx, g); err != nil {
		return err
	}
	if plan.Managed {
		loads, err := h.gate.ReadLoads(ctx, g.Serving())
		if err != nil {
			return err
		}
		plan.Tasks = loads.Tasks()
	}
	if b.Spot {
		if err := h.noteWarmPool(ctx, g, b); err != nil {
			return err
		}
		b.StaleWarm = nil // Any host will do.
	}
	b.After, b.Asked, b.Skew = r.last.Token, g.Desired, max(fleet.Skew(g, hosts), 1)
	b.Min, b.Max = h.Memo.Hold.Bounds(g)
	h.Memo.Sizing = plan
	r.attach(b)
	return nil
}

// Advance takes the batch one pass further, or with a reason to stop puts back what it has changed. g is nil if the group
// is gone. Without a pause or an error the batch has ended, and its Progress has any failure.
func (r *Renewer) Advance(ctx context.Context, g *group.Live, stop string) (*step.Pause, error) {
	h, b := r.h, r.h.batch()
	if stop = cmp.Or(h.follow(g), stop); stop != "" && h.Failure == nil {
		h.Failure, b.CalledOff, b.Unready = fault.New(fault.General, "%s", stop), true, false
		h.Rewind()
	}
	if h.Failure == nil {
		b.Unready = false // Only a look in the pass that fails can tell.
		pause, failure := h.Advance(ctx, h.renew())
		if failure == nil {
			if pause == nil && b.Evens && h.Memo.Hold.KeepsRebalancing() { // Without a back-off, such batches would never end.
				h.Failure = fault.New(fault.General, "%s stays suspended, because Auto Scaling has launched too few hosts in the emptiest zone: "+
					"check that zone's capacity, or take its subnet out of the group", group.Rebalance)
			}
			return pause, r.endUnless(pause)
		}
		h.Failure = failure
		h.Rewind()
	}
	// One thing that cannot be put back must not keep the others from it. The last step is tried until it succeeds.
	for undo := h.undoRenewal(); ; {
		pause, failure := h.Advance(ctx, undo)
		if failure == nil {
			return pause, r.endUnless(pause)
		}
		if !h.Skip(undo) {
			h.Restart(0)
			return nil, failure
		}
		h.API.Log.WarnContext(ctx, failure.Message)
	}
}

func (r *Renewer) endUnless(pause *step.Pause) error {
	h := r.h
	if pending := h.Memo.PendingShrink; pending.Of(h.Record().Operation) && pause == nil {
		pending.By, pending.Since = r.last.Started, h.Now()
	}
	err := r.Checkpoint()
	if pause == nil {
		h.Memo.Renewal, h.Memo.Sizing = nil, nil
		h.Memo.Drain.Forget()
	}
	return err
}

// follow takes in what a schedule, a policy or a person has done to the group, and returns why the batch must stop, or "".
func (h *handler) follow(g *group.Live) (stop string) {
	if g == nil {
		return "the group is gone"
	}
	b, plan := h.batch(), h.Memo.Sizing
	minimum, maximum := h.Memo.Hold.Bounds(g)
	if minimum != g.Min {
		b.Asked = max(b.Asked, g.Min) // The batch holds it there.
	}
	grown := g.Desired > b.Asked
	if b.Grown = b.Grown || grown; b.Chosen {
		b.Asked = min(b.Asked, g.Desired)
	}
	if b.keep = plan.Hosts(); b.Chosen {
		b.keep = max(b.keep, group.Count(besides(g.Serving(), b.Hosts)))
	}
	if minimum != b.Min || maximum != b.Max || grown && !plan.Managed {
		if grown {
			plan.Before, plan.Excess = g.Desired, 0
		}
		plan.Before = min(max(plan.Before, minimum), maximum)
		plan.Target, b.Min, b.Max, b.Asked = plan.Before, minimum, maximum, g.Desired
		return "someone else has set the group's size"
	}
	return h.obstacle(g)
}

// obstacle names a process that someone has suspended and a renewal needs, or returns "".
func (h *handler) obstacle(g *group.Live) string {
	for _, process := range []string{group.Launch, group.Terminate} {
		if g.Suspended(process) && !slices.Contains(h.Memo.Hold.Suspended, process) {
			return "the group's " + process + " process is suspended"
		}
	}
	return ""
}

// leftByRenewal returns those of the hosts that have been launched since a batch began which this operation took over.
// They may have a bad image, so they are the first to go. Without any, it returns all.
func (h *handler) leftByRenewal(ctx context.Context, hosts []types.Instance) ([]types.Instance, error) {
	if h.Memo.Renewal == nil {
		return hosts, nil
	}
	added, err := h.launchedSince(ctx, hosts, h.Memo.Renewal.Began)
	if len(added) == 0 {
		return hosts, err
	}
	return added, err
}
