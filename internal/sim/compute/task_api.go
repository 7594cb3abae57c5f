package compute

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// stoppedFor is how long a stopped task stays readable (ECS API Reference, ListTasks).
const stoppedFor = time.Hour

// deletedAfter is how long a task reads STOPPED before it reads DELETED. It is assumed.
const deletedAfter = time.Minute

func (w *World) handleTasks() {
	cloud.Handle(w.gw, serviceECS, "RunTask", w.runTask, "Cluster", "TaskDefinition", "Count", "CapacityProviderStrategy",
		"LaunchType", "Group", "StartedBy", "PlacementConstraints", "PlacementStrategy", "NetworkConfiguration", "Tags", "ClientToken")
	cloud.Handle(w.gw, serviceECS, "StopTask", w.stopTask, "Cluster", "Task", "Reason")
	cloud.Handle(w.gw, serviceECS, "ListTasks", w.listTasks, "Cluster", "ContainerInstance", "ServiceName", "StartedBy",
		"Family", "LaunchType", "DesiredStatus", "MaxResults", "NextToken")
	cloud.Handle(w.gw, serviceECS, "DescribeTasks", w.describeTasks, "Cluster", "Tasks", "Include")
	cloud.Handle(w.gw, serviceECS, "GetTaskProtection", w.getTaskProtection, "Cluster", "Tasks")
	cloud.Handle(w.gw, serviceECS, "UpdateTaskProtection", w.updateTaskProtection, "Cluster", "Tasks", "ProtectionEnabled", "ExpiresInMinutes")
}

func (t *task) readable(m moment) bool {
	return t != nil && t.known(m) && (t.unstopped() || m.state.Sub(t.cur.stoppedAt) <= stoppedFor)
}

// runTask answers a repeated client token with the first reply (ECS API Reference, "Ensuring idempotency").
func (w *World) runTask(c *cloud.Call, in *ecs.RunTaskInput) (*ecs.RunTaskOutput, error) {
	cl, clusterErr := w.activeCluster(in.Cluster)
	def, definitionErr := w.activeDefinition(in.TaskDefinition)
	rules, rulesErr := parsePlacement(in.PlacementStrategy, in.PlacementConstraints)
	count := int(valueOr(in.Count, 1))
	if err := cmp.Or(clusterErr, definitionErr, rulesErr, checkBatch(c, "count", max(count, 0), 10), checkNewECSTags(c, in.Tags)); err != nil {
		return nil, err
	}
	if out := cl.runs[str(in.ClientToken)]; out != nil {
		return out, nil
	}
	where, err := cl.resolveCapacity(capacity{in.CapacityProviderStrategy, in.LaunchType}, def)
	if err := cmp.Or(err, checkNetwork(def, in.NetworkConfiguration), w.checkRoomForTasks(count)); err != nil {
		return nil, err
	}
	o := order{definition: def, group: cmp.Or(str(in.Group), "family:"+def.family), startedBy: str(in.StartedBy), rules: rules, tags: in.Tags}
	l := cl.newLauncher(o, where, cl.siblings(o))
	out := &ecs.RunTaskOutput{Tasks: []ecstypes.Task{}, Failures: []ecstypes.Failure{}}
	for range count {
		provider := where.strategy.next(l.counts)
		t, why := l.launch()
		switch {
		case t != nil:
			out.Tasks = append(out.Tasks, t.describe(w.present(), true))
		case why.closest == nil && provider != "": // ecs/capprov_zero_capacity_provider_rejects_task_and_no_container_runs
			return nil, invalidParameter("The specified capacity provider '%s' contains no container instances.", provider)
		case why.closest == nil:
			return nil, invalidParameter("No Container Instances were found in your cluster.")
		default:
			reason, _ := why.obstacle.words()
			out.Failures = append(out.Failures, ecstypes.Failure{Arn: &why.closest.arn, Reason: &reason})
		}
	}
	if token := str(in.ClientToken); token != "" {
		cl.runs[token] = out
	}
	return out, nil
}

func checkNetwork(def *definition, network *ecstypes.NetworkConfiguration) error {
	switch {
	case def.awsvpc() && network == nil:
		return invalidParameter("Network Configuration must be provided when networkMode 'awsvpc' is specified.")
	case !def.awsvpc() && network != nil:
		return invalidParameter("Network Configuration is not valid for the given networkMode of this task definition.")
	}
	return nil
}

func (w *World) stopTask(_ *cloud.Call, in *ecs.StopTaskInput) (*ecs.StopTaskOutput, error) {
	cl, err := w.findCluster(in.Cluster)
	if err != nil {
		return nil, err
	}
	t := cl.tasks.byName[shortName(str(in.Task))]
	if !t.readable(w.present()) {
		return nil, invalidParameter("The referenced task was not found.")
	}
	if len(str(in.Reason)) > 255 {
		return nil, invalidParameter("The reason must have at most 255 characters.")
	}
	t.stop(ecstypes.TaskStopCodeUserInitiated, cmp.Or(str(in.Reason), "Task stopped by user"))
	return &ecs.StopTaskOutput{Task: new(t.describe(w.present(), false))}, nil
}

// listTasks filters on the desired status, RUNNING by default, so a task that
// is still shutting down is listed only as STOPPED (ECS API Reference, ListTasks).
func (w *World) listTasks(c *cloud.Call, in *ecs.ListTasksInput) (*ecs.ListTasksOutput, error) {
	candidates, err := w.tasksInScope(in)
	if err != nil {
		return nil, err
	}
	m := w.moment(c, w.lat.StaleTasks)
	desired := cmp.Or(string(in.DesiredStatus), statusRunning)
	service, onHost := shortName(str(in.ServiceName)), in.ContainerInstance != nil
	found, next, err := page(w, c, paging{in.NextToken, in.MaxResults, 100, 100}, candidates, func(t *task) bool {
		state := t.at(m)
		return state.desired() == desired && t.readable(m) && (!onHost || state.host != nil) &&
			(service == "" || t.deployment != nil && t.deployment.service.name == service) &&
			valueOr(in.StartedBy, t.startedBy) == t.startedBy && valueOr(in.Family, t.definition.family) == t.definition.family &&
			cmp.Or(in.LaunchType, t.launchType) == t.launchType
	})
	arns := mapped(found, func(t *task) string { return t.arn })
	return &ecs.ListTasksOutput{TaskArns: shuffled(w, c, arns), NextToken: next}, err
}

// tasksInScope returns the shortest list that holds every task that the request can match.
func (w *World) tasksInScope(in *ecs.ListTasksInput) ([]*task, error) {
	cl, err := w.findCluster(in.Cluster)
	if err != nil {
		return nil, err
	}
	if in.StartedBy != nil && (cmp.Or(in.ContainerInstance, in.ServiceName, in.Family) != nil || in.LaunchType != "") {
		return nil, invalidParameter("When you specify startedBy as the filter, it must be the only filter that you use.")
	}
	tasks := cl.tasks.all
	if in.ServiceName != nil {
		s := cl.services.byName[shortName(*in.ServiceName)]
		if s == nil {
			return nil, errServiceNotFound()
		}
		tasks = s.tasks
	}
	if in.ContainerInstance != nil {
		h := cl.hosts.byName[shortName(*in.ContainerInstance)]
		if h == nil {
			return nil, invalidParameter("Referenced container instance %s not found.", *in.ContainerInstance)
		}
		tasks = h.tasks
	}
	return tasks, nil
}

func (w *World) describeTasks(c *cloud.Call, in *ecs.DescribeTasksInput) (*ecs.DescribeTasksOutput, error) {
	cl, err := w.findCluster(in.Cluster)
	if err := cmp.Or(err, checkBatch(c, "Tasks", len(in.Tasks), 100)); err != nil {
		return nil, err
	}
	m := w.moment(c, w.lat.StaleTasks)
	out := &ecs.DescribeTasksOutput{Tasks: make([]ecstypes.Task, 0, len(in.Tasks)), Failures: []ecstypes.Failure{}}
	for _, ref := range in.Tasks {
		if t := cl.tasks.byName[shortName(ref)]; t.readable(m) {
			out.Tasks = append(out.Tasks, t.describe(m, slices.Contains(in.Include, ecstypes.TaskFieldTags)))
		} else {
			out.Failures = append(out.Failures, cl.missing("task", ref))
		}
	}
	shuffled(w, c, out.Tasks)
	return out, nil
}

func (s *taskState) desired() string {
	if s.stopping {
		return statusStopped
	}
	return statusRunning
}

// lastStatus goes on from STOPPED to DELETED (ECS Developer Guide, "Amazon ECS task lifecycle").
func (t *task) lastStatus(m moment) string {
	state := t.at(m)
	if state.last == statusStopped && (m.state.Sub(state.stoppedAt) >= deletedAfter || t.cluster.w.gw.Quirk(QuirkTasksDeletedAtOnce)) {
		return statusDeleted
	}
	return state.last
}

func (t *task) describe(m moment, withTags bool) ecstypes.Task {
	state, needs := t.at(m), t.definition.needs
	out := ecstypes.Task{
		TaskArn: &t.arn, ClusterArn: &t.cluster.arn, TaskDefinitionArn: &t.definition.arn, CreatedAt: &t.born,
		Group: &t.group, StartedBy: optional(t.startedBy), LaunchType: t.launchType,
		Cpu: new(strconv.Itoa(needs.cpu)), Memory: new(strconv.Itoa(needs.memory)),
		LastStatus: new(t.lastStatus(m)), DesiredStatus: new(state.desired()), HealthStatus: ecstypes.HealthStatusUnknown,
		StopCode: state.stopCode, StoppedReason: optional(state.reason),
		StartedAt: optional(state.startedAt), StoppingAt: optional(state.stoppingAt), StoppedAt: optional(state.stoppedAt),
		Attachments: []ecstypes.Attachment{}, Tags: []ecstypes.Tag{},
	}
	p := t.provider
	if h := state.host; h != nil {
		out.ContainerInstanceArn, out.AvailabilityZone = &h.arn, &h.instance.zone
		if p == nil && t.counted {
			p = h.instance.group.liveProvider()
		}
	}
	if p != nil {
		out.CapacityProviderName = &p.name
	}
	if withTags {
		out.Tags = listed(t.tags)
	}
	if t.definition.awsvpc() {
		out.Attachments = append(out.Attachments, ecstypes.Attachment{Id: &t.id, Type: new("ElasticNetworkInterface")})
	}
	return out
}
