package defects

// All returns the defects.
func All() []Defect {
	return []Defect{
		{
			Name: "no-cluster-lease", What: "stacks put a cluster's provider list without taking turns",
			File: "internal/cluster/apply.go",
			Old:  "func (b *board) lease(holder string, now time.Time) bool {\n",
			New:  "func (b *board) lease(holder string, now time.Time) bool {\nb.Holder = \"\"\n",
			Args: "-scenario ^twenty-stacks -fault late -door registry", Symptom: "actual +: ..string.*pool",
		},
		{
			Name: "stale-list-trusted", What: "a read of the provider list is put back although it contradicts a recent write",
			File: "internal/cluster/board.go",
			Old:  "func (b *board) doubt(list *List) string {\n",
			New:  "func (b *board) doubt(list *List) string {\nif list != nil { return \"\" }\n",
			Args: "-scenario ^replacement-keeps-weights -fault stale -door registry -every -at cluster.describe", Symptom: "is not associated",
		},
		{
			Name: "terminate-on-task-count", What: "a host goes when no task is meant to run, though some are still stopping",
			File: "internal/hosts/tasks.go",
			Old:  "{types.DesiredStatusRunning, types.DesiredStatusStopped}",
			New:  "{types.DesiredStatusRunning}",
			Args: "-scenario ^forty-minute-drain -fault twice -door registry", Symptom: "a task was killed",
		},
		{
			Name: "forgotten-create-token", What: "a create does not know the group that its own lost call has made",
			File: "handlers/autoscalinggroup/create.go",
			Old:  "case g.TagSet()[tags.Mark].Value != h.Record().Mark:",
			New:  "default:",
			Args: "-scenario ^group-scales-out -fault lost-reply -door registry -every -at CreateAutoScalingGroup", Symptom: "already exists",
		},
		{
			Name: "forgotten-deployment-mark", What: "a move does not remember that it has asked for a deployment",
			File: "internal/service/move.go",
			Old:  "{ return m.Mark.By == m.by() }",
			New:  "{ return false }",
			Args: "-scenario ^launch-type-service-gets -fault stale,kill -door registry -every", Symptom: "extra deployments|scenario/strategy.go",
		},
		{
			Name: "intent-after-the-write", What: "a suspended process is noted only after the call that suspends it",
			File: "internal/group/hold.go",
			Old:  "h.Suspended = slices.Compact(slices.Sorted(slices.Values(append(h.Suspended, running...))))",
			New:  "defer func() { h.Suspended = slices.Compact(slices.Sorted(slices.Values(append(h.Suspended, running...)))) }()",
			Args: "-scenario ^lower-max-size-drains -fault kill -door registry -at SuspendProcesses", Symptom: "is left with .* suspended",
		},
		{
			Name: "no-turns", What: "a Custom:: request goes on after its rollback has superseded it",
			File: "internal/custom/turn.go",
			Old:  "func (r *run) awaitTurn(ctx context.Context) (bool, error) {\n",
			New:  "func (r *run) awaitTurn(ctx context.Context) (bool, error) {\nif r != nil { return true, nil }\n",
			Args: "-scenario ^renamed-group-takes-every-service-with-native -fault cancel -door custom", Symptom: "rollback did not complete",
		},
		{
			Name: "writes-retried", What: "the SDK repeats a write whose reply was lost",
			File: "internal/awsapi/clients.go",
			Old:  `stack.Finalize.Remove("Retry")`,
			New:  `stack.ID(), error(nil)`,
			Args: "-scenario ^launch-type-service-gets -fault lost-reply -door registry -at UpdateService", Symptom: "extra deployments",
		},
		{
			Name: "drain-not-called-off", What: "a rollback forgets the hosts that the cancelled update set to DRAINING",
			File: "internal/hosts/reactivate.go",
			Old:  "d.open(ctx, staying)",
			New:  "d.open(ctx, staying[:0])",
			Args: "-scenario ^lower-max-size-drains -fault cancel -door registry", Symptom: "is left DRAINING",
		},
	}
}
