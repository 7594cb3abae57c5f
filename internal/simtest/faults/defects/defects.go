package defects

// All returns the defects.
func All() []Defect {
	return []Defect{
		{
			Name: "no-cluster-lease", What: "stacks put a cluster's provider list without taking turns",
			File: "internal/attach/providerlist/apply.go",
			Old:  "func (r *record) lease(holder string, now time.Time) bool {\n",
			New:  "func (r *record) lease(holder string, now time.Time) bool {\nr.Holder = \"\"\n",
			Args: "-scenario ^two-stacks-attach-a-moment -fault late -entry registry -every", Symptom: "actual +: ..string.*FARGATE",
		},
		{
			Name: "stale-list-trusted", What: "a read of the provider list is put back although it contradicts a recent write",
			File: "internal/attach/providerlist/record.go",
			Old:  "func (r *record) staleReason(list *cluster.List) string {\n",
			New:  "func (r *record) staleReason(list *cluster.List) string {\nif list != nil { return \"\" }\n",
			Args: "-scenario ^replacement-keeps-weights -fault stale -entry registry -every -at cluster.Find", Symptom: "is not associated",
		},
		{
			Name: "terminate-on-task-count", What: "a host goes when no task is meant to run, though some are still stopping",
			File: "internal/fleet/tasks.go",
			Old:  "{types.DesiredStatusRunning, types.DesiredStatusStopped}",
			New:  "{types.DesiredStatusRunning}",
			Args: "-scenario ^forty-minute-drain -fault twice -entry registry", Symptom: "harm: killed",
		},
		{
			Name: "forgotten-create-token", What: "a create does not know the group that its own lost call has made",
			File: "handlers/autoscalinggroup/create.go",
			Old:  "case g.TagSet()[tags.Mark].Value != h.Record().Mark:",
			New:  "default:",
			Args: "-scenario ^group-scales-out -fault lost-reply -entry registry -every -at CreateAutoScalingGroup", Symptom: "already exists",
		},
		{
			Name: "forgotten-deployment-mark", What: "a move does not remember that it has asked for a deployment",
			File: "internal/attach/move/move.go",
			Old:  "{ return m.Mark.By == m.by() }",
			New:  "{ return false }",
			Args: "-scenario ^launch-type-service-gets -fault stale,kill -entry registry -every", Symptom: "extra deployments|scenario/strategy.go",
		},
		{
			Name: "intent-after-the-write", What: "a suspended process is noted only after the call that suspends it",
			File: "internal/fleet/hold.go",
			Old:  "gt.ResumeWithHold(c.processes...)",
			New:  "defer gt.ResumeWithHold(c.processes...)",
			Args: "-scenario ^lower-max-size-drains -fault kill -entry registry -at SuspendProcesses", Symptom: "harm: stranded: .* is left suspended",
		},
		{
			Name: "no-turns", What: "a Custom:: request goes on after its rollback has superseded it",
			File: "internal/entry/custom/turn.go",
			Old:  "func (r *run) awaitTurn(ctx context.Context) (bool, error) {\n",
			New:  "func (r *run) awaitTurn(ctx context.Context) (bool, error) {\nif r != nil { return true, nil }\n",
			Args: "-scenario ^renamed-group-takes-every-service-with-native -fault cancel -entry custom", Symptom: "rollback did not complete",
		},
		{
			Name: "writes-retried", What: "the SDK repeats a write whose reply was lost",
			File: "internal/awsapi/clients.go",
			Old:  `stack.Finalize.Remove("Retry")`,
			New:  `stack.ID(), error(nil)`,
			Args: "-scenario ^launch-type-service-gets -fault lost-reply -entry registry -at UpdateService", Symptom: "extra deployments",
		},
		{
			Name: "drain-not-called-off", What: "a rollback forgets the hosts that the cancelled update set to DRAINING",
			File: "internal/fleet/reactivate.go",
			Old:  "d.setActive(ctx, g, staying)",
			New:  "d.setActive(ctx, g, staying[:0])",
			Args: "-scenario ^lower-max-size-drains -fault cancel -entry registry", Symptom: "harm: stranded: .*is left DRAINING",
		},
		{
			Name: "rebalancing-resumed", What: "zone rebalancing is resumed over hosts that nothing protects or drains",
			File: "internal/fleet/zones.go",
			Old:  "return !v.ManagedDraining",
			New:  "return false",
			Args: "-scenario ^added-zone-is-filled -fault throttle -entry registry -at SuspendProcesses", Symptom: "harm: killed",
		},
		{
			Name: "group-not-deleted", What: "a Delete drains its group and reports success without deleting it",
			File: "handlers/autoscalinggroup/delete.go",
			Old:  "err := h.gate.Make(ctx, g, fleet.DeleteGroup{})",
			New:  "if g != nil { return step.Done, nil }\nerr := h.gate.Make(ctx, g, fleet.DeleteGroup{})",
			Args: "-scenario ^empty-host-goes -fault throttle -entry registry -at SuspendProcesses", Symptom: "harm: leaked",
		},
		{
			Name: "no-fit-before-drain", What: "hosts drain although their tasks fit nowhere",
			File: "internal/fleet/begin.go",
			Old:  "packing.Shortages(view.Demand, view.Capacity)",
			New:  "packing.Shortages(nil, nil)",
			Args: "-scenario ^shrink-below-demand -fault throttle -entry registry -at ListTasks", Symptom: "should mention .*512 CPU units",
		},
		{
			Name: "emptied-host-goes-at-once", What: "an emptied host is terminated before its services are whole",
			File: "internal/fleet/drain.go",
			Old:  "d.search, d.watch, d.removeEmpty}",
			New:  "d.search, d.removeEmpty}",
			Args: "-scenario ^shrink-that-only-seems -fault throttle -entry registry -at SuspendProcesses", Symptom: "harm: short",
		},
		{
			Name: "no-canary", What: "a roll's first wave is a whole batch",
			File: "internal/fleet/waves.go",
			Old:  "if canary.Most == 0 || len(busy) == 0 {",
			New:  "if true {",
			Args: "-scenario ^crashing-image-costs -fault throttle -entry registry -at SuspendProcesses", Symptom: "no longer true that only the canary drains",
		},
		{
			Name: "unprotected-trial", What: "a replacement tries a service without protecting its old tasks",
			File: "internal/fleet/canary/protection.go",
			Old:  "return t.setProtection(ctx, none, true)",
			New:  "return step.Done, nil",
			Args: "-scenario ^crashing-replacement-costs-a.*own -fault throttle -entry registry -at UpdateService", Symptom: "harm: short: small",
		},
		{
			Name: "replacement-starts-small", What: "a replacement starts at its declared size, whatever its predecessor has",
			File: "handlers/autoscalinggroup/create.go",
			Old:  "size = max(size, min(before.Size, h.Model.MaxSize))",
			New:  "_ = before",
			Args: "-scenario ^replacement-starts-at.*own -fault throttle -entry registry -at CreateAutoScalingGroup", Symptom: "green cannot replace blue",
		},
	}
}
