package compute

import "cfn-ecs-capacity/internal/sim/cloud"

// Names of the quirks: behaviours that are assumed, or on which sources disagree.
// The gateway lists what each does when it is on.
const (
	QuirkScalingMembersKept           = "provider-update-keeps-scaling-members"
	QuirkInactiveVanishes             = "inactive-vanishes"
	QuirkGroupFreedLate               = "group-freed-late"
	QuirkDetachingBlocksDelete        = "detaching-blocks-provider-delete"
	QuirkUnprotectedGroupAccepted     = "unprotected-group-accepted"
	QuirkHookLastsWithProvider        = "draining-hook-lasts-with-provider"
	QuirkHookHoldsUnregistered        = "draining-hook-holds-unregistered-hosts"
	QuirkManagedTagStaysPut           = "managed-tag-does-not-propagate"
	QuirkManagedTagRemoved            = "managed-tag-removed"
	QuirkEarlyHostsNamed              = "early-hosts-name-provider"
	QuirkProviderFollowsName          = "provider-follows-group-name"
	QuirkManagedInstancesNotListable  = "managed-instances-not-listable"
	QuirkManagedInstancesMustBeListed = "managed-instances-must-be-listed"
	QuirkAttachmentsUpdating          = "attachments-status-updating"
	QuirkAttachmentsAlwaysShown       = "attachments-status-always-shown"
	QuirkSupersededDoesNotBlock       = "superseded-deployment-does-not-block"
	QuirkHostsBlockRemoval            = "launch-type-tasks-block-removal"
	QuirkQuotaAfterRemovals           = "provider-quota-after-removals"
	QuirkStableOrder                  = "stable-order"
	QuirkEqualStrategyNeedsForce      = "equal-strategy-needs-force"
	QuirkFargateCannotLeave           = "fargate-cannot-move-to-group"
	QuirkOldServices                  = "services-predate-mutability"
	QuirkLaunchTypeStillShown         = "launch-type-still-shown"
	QuirkRebalancingAllowsPlacement   = "rebalancing-allows-any-placement"
	QuirkDeploymentEndsEarly          = "deployment-ends-before-tasks-stop"
	QuirkSucceedsBeforeWait           = "codedeploy-succeeds-before-wait"
	QuirkRedrainFails                 = "draining-twice-fails"
	QuirkReplacementsRoam             = "replacements-leave-their-provider"
	QuirkDrainIgnoresProtection       = "drain-ignores-task-protection"
	QuirkLaunchTypeTasksCounted       = "launch-type-tasks-counted"
	QuirkTasksDeletedAtOnce           = "tasks-deleted-at-once"
	QuirkMissingTasksLoseCluster      = "missing-tasks-lose-cluster"
	QuirkDeleteStatusText             = "group-delete-status-text"
	QuirkForceDeleteRunsHooks         = "force-delete-runs-hooks"
	QuirkPartialProtection            = "protection-batch-partly-applied"
	QuirkWarmPoolDoesNotBlock         = "warm-pool-does-not-block-delete"
	QuirkTerminateTwiceDecrements     = "terminating-twice-decrements"
	QuirkSuspensionBlocksTerminate    = "suspension-blocks-terminate-call"
)

func defineQuirks(g *cloud.Gateway) {
	for _, q := range [][2]string{
		{QuirkScalingMembersKept, "Members left out of managedScaling in an update keep their values instead of returning to their defaults."},
		{QuirkInactiveVanishes, "A deleted capacity provider or cluster vanishes at once instead of staying readable as INACTIVE."},
		{QuirkGroupFreedLate, "A group can back a new capacity provider only two minutes after its last one became INACTIVE."},
		{QuirkDetachingBlocksDelete, "Deleting a capacity provider fails until its removal from a cluster has finished."},
		{QuirkUnprotectedGroupAccepted, "Managed termination protection is accepted on a group that does not protect new instances."},
		{QuirkHookLastsWithProvider, "Managed draining works for the provider's whole life, not only while it is in a cluster."},
		{QuirkHookHoldsUnregistered, "An instance that never joined a cluster waits out the heartbeat of the managed draining hook."},
		{QuirkManagedTagStaysPut, "ECS writes a group's AmazonECSManaged tag without PropagateAtLaunch."},
		{QuirkManagedTagRemoved, "Deleting a capacity provider removes its group's AmazonECSManaged tag."},
		{QuirkEarlyHostsNamed, "Container instances that registered before their capacity provider existed show its name."},
		{QuirkProviderFollowsName, "A capacity provider takes up a group that is re-created under the same name."},
		{QuirkManagedInstancesNotListable, "PutClusterCapacityProviders refuses a list that names a Managed Instances provider."},
		{QuirkManagedInstancesMustBeListed, "A default strategy may name a Managed Instances provider only if the list does too."},
		{QuirkAttachmentsUpdating, "A busy cluster's attachmentsStatus reads UPDATING instead of UPDATE_IN_PROGRESS."},
		{QuirkAttachmentsAlwaysShown, "A cluster's attachmentsStatus is returned without include, and before its first update."},
		{QuirkSupersededDoesNotBlock, "Only a service's current strategy, and tasks, keep a capacity provider in its cluster."},
		{QuirkHostsBlockRemoval, "Launch-type tasks on a capacity provider's instances keep it in its cluster."},
		{QuirkQuotaAfterRemovals, "The quota of providers in a cluster counts the new list only, not the providers that are leaving."},
		{QuirkStableOrder, "Replies list things in the order in which they were given."},
		{QuirkEqualStrategyNeedsForce, "UpdateService refuses even an unchanged strategy without forceNewDeployment."},
		{QuirkFargateCannotLeave, "UpdateService refuses to move a service from Fargate to a group-backed provider."},
		{QuirkOldServices, "An empty strategy sends a service that was created with a strategy to a launch type, not to the cluster's default."},
		{QuirkLaunchTypeStillShown, "A service that moved from a launch type to a strategy still shows the launch type."},
		{QuirkRebalancingAllowsPlacement, "A service with zone rebalancing accepts any placement strategy."},
		{QuirkDeploymentEndsEarly, "A superseded deployment goes when its tasks are told to stop, not when they have stopped."},
		{QuirkSucceedsBeforeWait, "A CodeDeploy deployment succeeds when traffic has moved, before the old task set's termination wait."},
		{QuirkRedrainFails, "Draining a container instance that is already DRAINING is reported as a failure."},
		{QuirkReplacementsRoam, "A drained task is replaced on any host of the cluster when its own provider has no room."},
		{QuirkDrainIgnoresProtection, "Draining stops protected tasks too."},
		{QuirkLaunchTypeTasksCounted, "Launch-type tasks show their host's capacity provider, and managed scaling counts them."},
		{QuirkTasksDeletedAtOnce, "A task's lastStatus reads DELETED as soon as it has stopped, instead of a minute later."},
		{QuirkMissingTasksLoseCluster, "The ARN of a task that a read does not find is reported without its cluster."},
		{QuirkDeleteStatusText, "A group that is being deleted has the status \"Deleting\" instead of \"Delete in progress\"."},
		{QuirkForceDeleteRunsHooks, "Instances of a force-deleted group wait out their terminating hooks."},
		{QuirkPartialProtection, "A SetInstanceProtection call that fails has changed the instances before the one at fault."},
		{QuirkWarmPoolDoesNotBlock, "A plain delete of a group removes its warm pool instead of failing."},
		{QuirkTerminateTwiceDecrements, "Terminating an instance that is already terminating lowers the desired capacity again."},
		{QuirkSuspensionBlocksTerminate, "TerminateInstanceInAutoScalingGroup is refused while the Terminate process is suspended."},
	} {
		g.DefineQuirk(q[0], q[1])
	}
}
