package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/containerinstance"
)

// Host is an instance that is registered in a cluster.
type Host struct {
	types.ContainerInstance
	ID, ARN, Cluster string
}

func (h *Host) status() string { return aws.ToString(h.Status) }

// Load is the number of tasks that are meant to run on the host. It can be zero while tasks are still shutting down.
func (h *Host) Load() int { return int(h.RunningTasksCount + h.PendingTasksCount) }

func heaviestFirst(a, b *Host) int { return cmp.Or(b.Load()-a.Load(), strings.Compare(a.ID, b.ID)) }

func (h *Host) attribute(name string) (value string, has bool) {
	for _, a := range h.Attributes {
		if aws.ToString(a.Name) == name {
			return aws.ToString(a.Value), true
		}
	}
	return "", false
}

func (h *Host) has(attribute string) bool {
	_, has := h.attribute(attribute)
	return has
}

func (h *Host) instanceType() string {
	name, _ := h.attribute("ecs.instance-type")
	return name
}

// trunked reports whether the host has a trunk interface, whose higher limit of network interfaces no API gives.
func (h *Host) trunked() bool { return h.has("ecs.awsvpc-trunk-id") }

// Lookup returns those of the instances that are registered in the cluster, by instance id.
func Lookup(ctx context.Context, api *awsapi.Clients, clusterName string, ids []string) (map[string]*Host, error) {
	registered, err := containerinstance.OfInstances(ctx, api, clusterName, ids)
	return hostsOf(clusterName, registered), err
}

// hostsWhere reads the hosts of the tasks, and returns by ARN whether each passes the test.
func (gt *Gate) hostsWhere(ctx context.Context, clusterName string, tasks []types.Task, test func(*Host) bool) (map[string]bool, error) {
	var arns []string
	for _, task := range tasks {
		if task.ContainerInstanceArn != nil {
			arns = append(arns, *task.ContainerInstanceArn)
		}
	}
	registered, err := containerinstance.Describe(ctx, gt.API, clusterName, slices.Compact(slices.Sorted(slices.Values(arns))))
	passes := map[string]bool{}
	for _, host := range hostsOf(clusterName, registered) {
		passes[host.ARN] = test(host)
	}
	return passes, err
}

// hostsOf returns the hosts by instance id. One that is no EC2 instance goes by the id that ECS shows for it.
func hostsOf(clusterName string, registered []types.ContainerInstance) map[string]*Host {
	hosts := map[string]*Host{}
	for _, instance := range registered {
		host := &Host{instance, aws.ToString(instance.Ec2InstanceId), aws.ToString(instance.ContainerInstanceArn), clusterName}
		// An agent that lost its state registers again, and the registration that it left has no say.
		if twin := hosts[host.ID]; twin == nil || aws.ToTime(host.RegisteredAt).After(aws.ToTime(twin.RegisteredAt)) {
			hosts[host.ID] = host
		}
	}
	return hosts
}

// clusterOf returns the cluster in which the instances are expected or, with none, one in which they are found.
func (gt *Gate) clusterOf(ctx context.Context, ids []string) (string, error) {
	if gt.Cluster != "" {
		return gt.Cluster, nil
	}
	return FindCluster(ctx, gt.API, ids)
}

// FindCluster returns a cluster that one of the instances is registered in, or "".
func FindCluster(ctx context.Context, api *awsapi.Clients, ids []string) (string, error) {
	if len(ids) == 0 {
		return "", nil
	}
	names, err := cluster.Names(ctx, api)
	for _, name := range names {
		if found, err := Lookup(ctx, api, name, ids[:min(len(ids), containerinstance.FilterBatch)]); err != nil || len(found) > 0 {
			return name, err
		}
	}
	return "", err
}
