package cloud

import "time"

// Bucket is a rate limit that every caller in the account shares.
type Bucket struct {
	Name string
	// Burst is the most calls at once, and Refill the calls a second after that. Zero means no limit.
	Burst, Refill float64
}

// BucketOf returns the rate limit that an operation draws on.
func BucketOf(service, operation string) Bucket {
	read := isRead(operation)
	switch {
	case service == "ecs":
		return ecsBucket(operation)
	case service == "dynamodb", service == "sts": // Their limits are far beyond what a handler can reach.
		return Bucket{}
	case publishes(operation): // Assumed: the default quotas differ by Region, and are hundreds a second or more.
		return Bucket{service + " publish", 400, 400}
	case service == "ec2" && read: // EC2 Developer Guide, "Request throttling for the Amazon EC2 API".
		return Bucket{"ec2 read", 100, 20}
	case service == "ec2":
		return Bucket{"ec2 modify", 50, 5}
	case read: // Assumed, as is the rest: Auto Scaling, for one, does not publish the size of its bucket.
		return Bucket{service + " read", 50, 10}
	}
	return Bucket{service + " modify", 50, 10}
}

// ecsBucket follows the ECS Developer Guide, "Request throttling for the Amazon ECS API".
func ecsBucket(operation string) Bucket {
	switch operation {
	case "PutClusterCapacityProviders", "CreateCluster", "DeleteCluster":
		return Bucket{"ecs cluster modify", 20, 1}
	case "DescribeClusters", "ListClusters":
		return Bucket{"ecs cluster read", 50, 20}
	case "CreateCapacityProvider", "UpdateCapacityProvider", "DeleteCapacityProvider":
		return Bucket{"ecs capacity provider modify", 10, 1}
	case "DescribeCapacityProviders":
		return Bucket{"ecs capacity provider read", 50, 20}
	case "CreateService", "UpdateService", "DeleteService":
		return Bucket{"ecs service modify", 50, 5}
	case "DescribeServices", "ListServices":
		return Bucket{"ecs service read", 100, 20}
	case "DescribeContainerInstances", "ListContainerInstances", "DescribeTasks", "ListTasks":
		return Bucket{"ecs cluster resource read", 100, 20}
	case "TagResource", "UntagResource":
		return Bucket{"ecs tag modify", 20, 10}
	case "GetTaskProtection", "UpdateTaskProtection":
		return Bucket{"ecs task protection", 200, 80}
	case "RegisterTaskDefinition", "DeregisterTaskDefinition": // Assumed.
		return Bucket{"ecs task definition modify", 20, 1}
	}
	if isRead(operation) { // Assumed.
		return Bucket{"ecs other read", 50, 20}
	}
	return Bucket{"ecs cluster resource modify", 100, 40}
}

// Latency returns the round trip of one call. The figures are assumed, for a caller in the same Region.
func Latency(service, operation string) time.Duration {
	switch {
	case service == "dynamodb":
		return 10 * time.Millisecond
	case service == "autoscaling" && isRead(operation), service == "ec2" && isRead(operation):
		return 100 * time.Millisecond
	case isRead(operation), publishes(operation):
		return 50 * time.Millisecond
	}
	return 200 * time.Millisecond
}

// level is how far below full a bucket was at some time.
type level struct {
	spent float64
	at    time.Duration
}

// takeToken reports whether the bucket had a token for one more call.
func (g *Gateway) takeToken(b Bucket) bool {
	if b.Burst == 0 || g.Unthrottled {
		return true
	}
	now, last := g.Loop.Elapsed(), g.levels[b.Name]
	spent := max(0, last.spent-(now-last.at).Seconds()*b.Refill) + 1
	if spent > b.Burst {
		return false
	}
	g.levels[b.Name] = level{spent, now}
	return true
}
