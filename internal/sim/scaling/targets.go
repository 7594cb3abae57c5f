package scaling

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/limit"
)

// Application Auto Scaling User Guide, "Quotas for Application Auto Scaling".
const (
	maxPolicies = 50
	maxActions  = 200
	maxSteps    = 20
	maxTags     = 50
)

const desiredCount = types.ScalableDimensionECSServiceDesiredCount

// target is a scalable target with everything that hangs from it.
type target struct {
	id, arn         string
	least, most     int32
	suspended       types.SuspendedState
	tags            map[string]string
	policies        map[string]types.ScalingPolicy
	actions         map[string]types.ScheduledAction
	created, edited time.Time
	editor          string
}

// edit returns a copy of the target, for the caller to change and save.
func (t *target) edit() *target {
	c := *t
	c.policies, c.actions, c.tags = maps.Clone(t.policies), maps.Clone(t.actions), maps.Clone(t.tags)
	return &c
}

func (s *Service) save(t *target, by cloud.Principal) {
	t.edited, t.editor = s.gateway.Loop.Now(), by.Name
	s.targets.set(t.id, t)
}

func checkScope(namespace types.ServiceNamespace, dimension types.ScalableDimension) error {
	if namespace != types.ServiceNamespaceEcs || dimension != "" && dimension != desiredCount {
		return cloud.NotModelled("scaling of anything but an ECS service's desired count")
	}
	return nil
}

func scopeOf(id string) string {
	return fmt.Sprintf("service namespace: ecs, resource ID: %s, scalable dimension: %s", id, desiredCount)
}

func notFound(format string, args ...any) error {
	return cloud.Errorf("ObjectNotFoundException", format, args...)
}

// open returns a copy of the target that a write names. One that is very new may not be found yet.
func (s *Service) open(c *cloud.Call, namespace types.ServiceNamespace, id *string, dimension types.ScalableDimension) (*target, error) {
	if err := checkScope(namespace, dimension); err != nil {
		return nil, err
	}
	t := s.targets.get(aws.ToString(id), 0)
	if t == nil || c.At.Sub(t.created) < c.WriteLag {
		return nil, notFound("No scalable target registered for %s", scopeOf(aws.ToString(id)))
	}
	return t.edit(), t.checkSettled(c)
}

// checkSettled refuses a write that closely follows somebody else's. When AWS does so is assumed.
func (t *target) checkSettled(c *cloud.Call) error {
	if t.editor != c.Principal.Name && c.At.Sub(t.edited) < c.WriteLag {
		return cloud.Errorf("ConcurrentUpdateException", "You already have a pending update to an Auto Scaling resource")
	}
	return nil
}

func (s *Service) registerTarget(c *cloud.Call, in *aas.RegisterScalableTargetInput) (*aas.RegisterScalableTargetOutput, error) {
	if err := cmp.Or(checkScope(in.ServiceNamespace, in.ScalableDimension), requireECS(c), requireAlarms(c)); err != nil {
		return nil, err
	}
	t, err := s.targetToRegister(c, in)
	if err != nil {
		return nil, err
	}
	t.least, t.most = *cmp.Or(in.MinCapacity, &t.least), *cmp.Or(in.MaxCapacity, &t.most)
	if err := checkBounds(t.least, t.most); err != nil {
		return nil, err
	}
	if wanted := in.SuspendedState; wanted != nil {
		t.suspended = types.SuspendedState{
			DynamicScalingInSuspended:  cmp.Or(wanted.DynamicScalingInSuspended, t.suspended.DynamicScalingInSuspended),
			DynamicScalingOutSuspended: cmp.Or(wanted.DynamicScalingOutSuspended, t.suspended.DynamicScalingOutSuspended),
			ScheduledScalingSuspended:  cmp.Or(wanted.ScheduledScalingSuspended, t.suspended.ScheduledScalingSuspended),
		}
	}
	s.hasLinkedRole = true
	s.save(t, c.Principal)
	s.moveIntoBounds(t)
	return &aas.RegisterScalableTargetOutput{ScalableTargetARN: &t.arn}, nil
}

func checkBounds(least, most int32) error {
	if least < 0 {
		return invalid("Minimum capacity cannot be less than 0")
	}
	if most < least {
		return invalid("Maximum capacity cannot be less than minimum capacity")
	}
	if err := limit.ServiceTasks.Check(int(least)); err != nil {
		return cloud.Errorf("LimitExceededException", "%v", err)
	}
	return nil
}

// targetToRegister returns a copy of the existing target, or a new one.
func (s *Service) targetToRegister(c *cloud.Call, in *aas.RegisterScalableTargetInput) (*target, error) {
	id := aws.ToString(in.ResourceId)
	if _, _, ok := splitID(id); !ok {
		return nil, invalid("Unsupported service namespace, resource type or scalable dimension")
	}
	if service := s.ecsService(id); service == nil || c.At.Sub(aws.ToTime(service.CreatedAt)) < c.WriteLag {
		return nil, invalid("ECS service doesn't exist: %s", id)
	}
	t := s.targets.get(id, 0)
	switch {
	case t == nil:
		return s.newTarget(c, in)
	case len(in.Tags) > 0:
		return nil, invalid("The scalable target that you tried to tag already exists. " +
			"To update tags on an existing scalable target, use the TagResource API.")
	}
	return t.edit(), t.checkSettled(c)
}

func (s *Service) newTarget(c *cloud.Call, in *aas.RegisterScalableTargetInput) (*target, error) {
	if in.MinCapacity == nil {
		return nil, invalid("Minimum capacity must be specified")
	}
	if in.MaxCapacity == nil {
		return nil, invalid("Maximum capacity must be specified")
	}
	if !s.hasLinkedRole {
		if err := requireAll(c, "iam:CreateServiceLinkedRole"); err != nil {
			return nil, err
		}
	}
	no := aws.Bool(false)
	t := &target{
		id: *in.ResourceId, created: c.At,
		arn:       s.gateway.ARN("application-autoscaling", "scalable-target/0ec5"+strings.ReplaceAll(s.gateway.UUID(), "-", "")),
		suspended: types.SuspendedState{DynamicScalingInSuspended: no, DynamicScalingOutSuspended: no, ScheduledScalingSuspended: no},
		tags:      map[string]string{}, policies: map[string]types.ScalingPolicy{}, actions: map[string]types.ScheduledAction{},
	}
	if len(in.Tags) == 0 {
		return t, nil
	}
	return t, cmp.Or(c.Require("application-autoscaling:TagResource"), t.addTags(in.Tags))
}

func (s *Service) deregisterTarget(c *cloud.Call, in *aas.DeregisterScalableTargetInput) (*aas.DeregisterScalableTargetOutput, error) {
	t, err := s.open(c, in.ServiceNamespace, in.ResourceId, in.ScalableDimension)
	if err != nil {
		return nil, err
	}
	s.removeTarget(t.id)
	return &aas.DeregisterScalableTargetOutput{}, nil
}

func (s *Service) removeTarget(id string) {
	t := s.targets.get(id, 0)
	if t == nil {
		return
	}
	for _, policy := range t.policies {
		s.detachAlarms(policy)
	}
	for _, action := range t.actions {
		s.unschedule(action)
	}
	s.targets.set(id, nil)
}

// ServiceDeleted deregisters the target of a deleted ECS service (hashicorp/terraform-provider-aws#10432). The cleanup
// is assumed to be late and blind, so that it can take the target of a new service with the same name.
func (s *Service) ServiceDeleted(cluster, service string) {
	id := "service/" + cluster + "/" + service
	switch {
	case s.targets.get(id, 0) == nil:
	case s.gateway.Quirk(QuirkPromptCleanup):
		s.removeTarget(id)
	default:
		s.gateway.Loop.After(CleanupDelay, func() { s.removeTarget(id) })
	}
}

func (s *Service) describeTargets(c *cloud.Call, in *aas.DescribeScalableTargetsInput) (*aas.DescribeScalableTargetsOutput, error) {
	const pageSize = 50
	if err := checkScope(in.ServiceNamespace, in.ScalableDimension); err != nil {
		return nil, err
	}
	if in.ScalableDimension != "" && len(in.ResourceIds) == 0 {
		return nil, invalid("Scalable dimension cannot be provided without resource IDs.")
	}
	if err := checkFilter("resourceIds", in.ResourceIds); err != nil {
		return nil, err
	}
	found, next, err := scalingPage(s.targets.list(in.ResourceIds, c.Lag()), in.NextToken, in.MaxResults, pageSize)
	out := &aas.DescribeScalableTargetsOutput{ScalableTargets: make([]types.ScalableTarget, len(found)), NextToken: next}
	for i, t := range found {
		out.ScalableTargets[i] = s.describeTarget(t)
	}
	return out, err
}

// describeTarget names the service-linked role, whatever role the caller gave.
func (s *Service) describeTarget(t *target) types.ScalableTarget {
	role := "arn:aws:iam::" + s.gateway.AccountID +
		":role/aws-service-role/ecs.application-autoscaling.amazonaws.com/AWSServiceRoleForApplicationAutoScaling_ECSService"
	return types.ScalableTarget{
		ServiceNamespace: types.ServiceNamespaceEcs, ResourceId: &t.id, ScalableDimension: desiredCount,
		ScalableTargetARN: &t.arn, RoleARN: &role, CreationTime: &t.created,
		MinCapacity: &t.least, MaxCapacity: &t.most, SuspendedState: &t.suspended,
	}
}

// filtered returns the targets that a listing of policies or scheduled actions covers.
func (s *Service) filtered(c *cloud.Call, namespace types.ServiceNamespace, id *string, dimension types.ScalableDimension) ([]*target, error) {
	switch err := checkScope(namespace, dimension); {
	case err != nil:
		return nil, err
	case id != nil:
		return s.targets.list([]string{*id}, c.Lag()), nil
	case dimension != "":
		return nil, invalid("Scalable dimension cannot be provided without a resource ID.")
	}
	return s.targets.list(nil, c.Lag()), nil
}
