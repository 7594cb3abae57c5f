package compute

import "time"

// Latencies says how long the simulated services take. The zero value stands
// for DefaultLatencies; in any other value every field counts, zero included.
type Latencies struct {
	// StaleCluster is the greatest age of a stale read of a cluster. It exceeds ClusterBusy,
	// so that a put built from such a read can be accepted.
	StaleCluster time.Duration
	// StaleSettings is the greatest age of a stale read of a provider, a service, a group,
	// an EC2 instance or a CodeDeploy deployment.
	StaleSettings time.Duration
	// StaleTasks is the greatest age of a stale read of a task or a container instance,
	// and the longest that anything new can be missing from reads.
	StaleTasks time.Duration

	// ClusterBusy is the length of a cluster's attachment update.
	ClusterBusy time.Duration
	// ProviderCreate is the time a Managed Instances provider spends in PROVISIONING.
	ProviderCreate time.Duration
	// ProviderUpdate is the time a provider spends in UPDATE_IN_PROGRESS.
	ProviderUpdate time.Duration
	// ProviderDelete is the time a provider spends in DEPROVISIONING.
	ProviderDelete time.Duration

	// Scheduler is the time the service scheduler takes to react to a change.
	Scheduler time.Duration
	// PlacementRetry is the time between the failed placements that a circuit breaker counts.
	PlacementRetry time.Duration
	// Provisioning is the longest that a task waits for a provider's capacity.
	Provisioning time.Duration
	// TaskStart runs from a task's placement to RUNNING.
	TaskStart time.Duration
	// TaskStop runs from the decision to stop a task to STOPPED, where no stop timeout is set.
	TaskStop time.Duration
	// Deployment is the least time from the start of a deployment to its completion.
	Deployment time.Duration
	// ServiceDelete is the least time a deleted service spends in DRAINING.
	ServiceDelete time.Duration

	// GroupReaction is the time an Auto Scaling group takes to react to a change.
	GroupReaction time.Duration
	// InstanceLaunch runs from the start of a launch to InService.
	InstanceLaunch time.Duration
	// AgentRegister runs from the end of a launch to the host's joining its cluster.
	AgentRegister time.Duration
	// InstanceTerminate runs from an instance's shutdown to its leaving the group.
	InstanceTerminate time.Duration
	// GroupDelete is the time an empty, deleted group stays readable.
	GroupDelete time.Duration

	// ScaleOut is the time managed scaling takes to notice missing capacity.
	ScaleOut time.Duration
	// ScaleIn is how long capacity must be spare before managed scaling gives it up.
	ScaleIn time.Duration
	// ProtectionLift is how long a host must be idle before ECS lifts its protection.
	ProtectionLift time.Duration

	// CodeDeployStep is the time CodeDeploy takes to start a deployment, and to reroute traffic.
	CodeDeployStep time.Duration
}

// DefaultLatencies returns times like those of a real account. ScaleIn and
// TaskStop are documented (ECS Developer Guide, "Amazon ECS cluster Auto
// Scaling"; ECS API Reference, StopTask); the rest are estimates.
func DefaultLatencies() Latencies {
	return Latencies{
		StaleCluster:      45 * time.Second,
		StaleSettings:     10 * time.Second,
		StaleTasks:        3 * time.Second,
		PlacementRetry:    2 * time.Minute,
		Provisioning:      15 * time.Minute,
		ClusterBusy:       30 * time.Second,
		ProviderCreate:    30 * time.Second,
		ProviderUpdate:    10 * time.Second,
		ProviderDelete:    10 * time.Second,
		Scheduler:         5 * time.Second,
		TaskStart:         30 * time.Second,
		TaskStop:          30 * time.Second,
		Deployment:        90 * time.Second,
		ServiceDelete:     30 * time.Second,
		GroupReaction:     5 * time.Second,
		InstanceLaunch:    40 * time.Second,
		AgentRegister:     45 * time.Second,
		InstanceTerminate: 45 * time.Second,
		GroupDelete:       15 * time.Second,
		ScaleOut:          time.Minute,
		ScaleIn:           15 * time.Minute,
		ProtectionLift:    time.Minute,
		CodeDeployStep:    15 * time.Second,
	}
}

// FastLatencies returns times short enough for clients that wait in real time.
// Every transition is still asynchronous. Scale-in keeps its real delay, so
// that sizes do not move under a client that is only reading them.
func FastLatencies() Latencies {
	const beat = 50 * time.Millisecond
	return Latencies{
		StaleCluster:      beat,
		StaleSettings:     beat,
		StaleTasks:        beat,
		PlacementRetry:    40 * beat,
		Provisioning:      time.Minute,
		ClusterBusy:       4 * beat,
		ProviderCreate:    2 * beat,
		ProviderUpdate:    2 * beat,
		ProviderDelete:    2 * beat,
		Scheduler:         beat,
		TaskStart:         2 * beat,
		TaskStop:          2 * beat,
		Deployment:        4 * beat,
		ServiceDelete:     2 * beat,
		GroupReaction:     beat,
		InstanceLaunch:    2 * beat,
		AgentRegister:     2 * beat,
		InstanceTerminate: 2 * beat,
		GroupDelete:       beat,
		ScaleOut:          4 * beat,
		ScaleIn:           15 * time.Minute,
		ProtectionLift:    4 * beat,
		CodeDeployStep:    2 * beat,
	}
}
