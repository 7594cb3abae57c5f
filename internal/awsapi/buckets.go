package awsapi

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
)

// Bucket is a group of calls that share a rate limit, which every caller in the account and Region draws on.
type Bucket int

// The buckets. Their order is stored.
const (
	// TaskReads and TaskWrites cover tasks and container instances.
	TaskReads Bucket = iota
	ServiceReads
	ClusterReads
	ProviderReads
	TaskProtection
	// OtherReads stands for several of ECS's buckets of one size, such as that of task definitions.
	OtherReads
	TaskWrites
	ServiceWrites
	ClusterWrites
	ProviderWrites
	GroupReads
	EC2Reads
	Buckets
)

// Calls is a number of calls for each bucket.
type Calls [Buckets]int

// The limits are those of the ECS Developer Guide, "Request throttling for the Amazon ECS API", and of the EC2 Developer
// Guide, "Request throttling for the Amazon EC2 API". Auto Scaling publishes none, so its is assumed.
var limits = [Buckets]struct{ burst, refill int }{
	TaskReads: {100, 20}, ServiceReads: {100, 20}, ClusterReads: {50, 20}, ProviderReads: {50, 20}, TaskProtection: {200, 80}, OtherReads: {50, 20},
	TaskWrites: {100, 40}, ServiceWrites: {50, 5}, ClusterWrites: {20, 1}, ProviderWrites: {10, 1}, GroupReads: {50, 10}, EC2Reads: {100, 20},
}

// Burst returns how many calls the bucket holds.
func (b Bucket) Burst() int { return limits[b].burst }

// Refill returns how many calls it gains each second.
func (b Bucket) Refill() int { return limits[b].refill }

var ecsBuckets = map[string]Bucket{
	"DescribeTasks": TaskReads, "ListTasks": TaskReads, "DescribeContainerInstances": TaskReads, "ListContainerInstances": TaskReads,
	"DescribeServices": ServiceReads, "ListServices": ServiceReads, "DescribeClusters": ClusterReads, "ListClusters": ClusterReads,
	"DescribeCapacityProviders": ProviderReads, "GetTaskProtection": TaskProtection, "UpdateTaskProtection": TaskProtection,
	"UpdateContainerInstancesState": TaskWrites, "DeregisterContainerInstance": TaskWrites, "StopTask": TaskWrites,
	"UpdateService": ServiceWrites, "PutClusterCapacityProviders": ClusterWrites,
	"CreateCapacityProvider": ProviderWrites, "UpdateCapacityProvider": ProviderWrites, "DeleteCapacityProvider": ProviderWrites,
}

// bucketOf reports false for a call that is not paced.
func bucketOf(service, operation string) (Bucket, bool) {
	switch service {
	case autoscaling.ServiceID:
		return GroupReads, isRead(operation)
	case ec2.ServiceID:
		return EC2Reads, isRead(operation)
	case ecs.ServiceID:
		if b, listed := ecsBuckets[operation]; listed {
			return b, true
		}
		return OtherReads, isRead(operation)
	}
	return 0, false
}

// Pacer keeps calls within a share of their rate limits.
type Pacer interface {
	// Expect makes sure that so many calls can be made at once. It may wait, or refuse them with a transient error.
	Expect(ctx context.Context, b Bucket, calls int) error
	// Spend counts a call.
	Spend(Bucket)
	// Exhausted reports whether work that can stop should do so.
	Exhausted() bool
}

// Expect asks the pacer, if there is one, for calls that are about to be made.
func (c *Clients) Expect(ctx context.Context, b Bucket, calls int) error {
	if c.Pacer == nil || calls == 0 {
		return nil
	}
	return c.Pacer.Expect(ctx, b, calls)
}

func (c *Clients) spend(b Bucket, calls int) {
	for range calls {
		if c.calls[b]++; c.Pacer != nil {
			c.Pacer.Spend(b)
		}
	}
}

// Calls returns the calls made so far.
func (c *Clients) Calls() Calls { return c.calls }

// ECSReads is the number of ECS reads among them.
func (c *Clients) ECSReads() (total int) {
	for _, n := range c.calls[:OtherReads+1] {
		total += n
	}
	return total
}
