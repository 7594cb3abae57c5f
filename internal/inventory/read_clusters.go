package inventory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/containerinstance"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/awsapi/taskdef"
)

const inactive = "INACTIVE"

func (r *reader) readClusters(ctx context.Context) {
	r.say("clusters")
	names := r.Only
	if names == nil {
		var err error
		names, err = cluster.Names(ctx, r.api)
		r.got(PartClusters, "", err)
	}
	// One by one, since a policy that denies one cluster would fail a whole batch.
	for _, name := range names {
		out, err := r.api.ECS().DescribeClusters(ctx, &ecs.DescribeClustersInput{
			Clusters: []string{name}, Include: []types.ClusterField{types.ClusterFieldAttachments, types.ClusterFieldSettings, types.ClusterFieldTags},
		})
		switch {
		case !r.got(PartClusters, name, err):
		case len(out.Clusters) > 0 && aws.ToString(out.Clusters[0].Status) != inactive:
			r.Clusters = append(r.Clusters, As[Cluster](out.Clusters[0]))
		case r.Only != nil:
			r.stop(fmt.Errorf("account %s has no cluster %q in %s", r.Account, name, r.Region))
		}
	}
	for i := range r.Clusters {
		c := &r.Clusters[i]
		c.Providers, c.DefaultStrategy, c.Tags = distinct(c.Providers), sortedStrategy(c.DefaultStrategy), r.tags(c.Tags)
		c.Settings = sortedBy(c.Settings, nameOf)
		r.readHosts(ctx, c)
		r.readServices(ctx, c)
		r.readTasks(ctx, c)
	}
}

func nameOf(n NameValue) string { return n.Name }

func sortedStrategy(items []StrategyItem) []StrategyItem {
	return sortedBy(items, func(item StrategyItem) string { return item.Provider })
}

func (r *reader) readHosts(ctx context.Context, c *Cluster) {
	r.say("the hosts of %s", c.Name)
	found, err := containerinstance.All(ctx, r.api, c.Name)
	r.got(PartContainerInstances, c.Name, err)
	c.ContainerInstances = sortedBy(mapped(found, hostOf), func(h ContainerInstance) string { return h.ID })
}

func hostOf(in types.ContainerInstance) ContainerInstance {
	host := ContainerInstance{
		ID: awsapi.Name(aws.ToString(in.ContainerInstanceArn)), InstanceID: aws.ToString(in.Ec2InstanceId),
		Provider: aws.ToString(in.CapacityProviderName), Status: aws.ToString(in.Status), AgentConnected: in.AgentConnected,
		RegisteredAt: aws.ToTime(in.RegisteredAt).UTC(), Registered: resourcesOf(in.RegisteredResources), Remaining: resourcesOf(in.RemainingResources),
		Attributes: map[string]string{},
	}
	for _, attribute := range in.Attributes {
		host.Attributes[aws.ToString(attribute.Name)] = aws.ToString(attribute.Value)
	}
	return host
}

func resourcesOf(list []types.Resource) (r Resources) {
	for _, resource := range list {
		switch aws.ToString(resource.Name) {
		case "CPU":
			r.CPU = resource.IntegerValue
		case "MEMORY":
			r.Memory = resource.IntegerValue
		case "GPU":
			r.GPUs = len(resource.StringSetValue)
		case "PORTS":
			r.Ports = distinct(resource.StringSetValue)
		case "PORTS_UDP":
			r.UDPPorts = distinct(resource.StringSetValue)
		}
	}
	return r
}

func (r *reader) readServices(ctx context.Context, c *Cluster) {
	r.say("the services of %s", c.Name)
	pages := ecs.NewListServicesPaginator(r.api.ECS(), &ecs.ListServicesInput{Cluster: &c.Name, MaxResults: aws.Int32(100)})
	arns, err := all(ctx, pages, func(page *ecs.ListServicesOutput) []string { return page.ServiceArns })
	if !r.got(PartServices, c.Name, err) {
		return
	}
	found, err := service.Describe(ctx, r.api, c.Name, distinct(arns))
	r.got(PartServices, c.Name, err)
	c.Services = mapped(found, r.serviceOf)
}

func (r *reader) serviceOf(in *service.Service) Service {
	s := As[Service](in.Service)
	s.Strategy, s.Tags = sortedStrategy(s.Strategy), r.tags(s.Tags)
	for i, d := range s.Deployments {
		s.Deployments[i].Strategy = sortedStrategy(d.Strategy)
	}
	for i := range s.TaskSets {
		set := &s.TaskSets[i]
		if set.Strategy = sortedStrategy(set.Strategy); set.StartedBy != "CODE_DEPLOY" && set.StartedBy != "CodeDeploy" {
			set.ExternalID, set.StartedBy = "", ""
		}
	}
	s.Deployments = sortedBy(s.Deployments, func(d Deployment) string { return primaryFirst(d.Status, d.ID) })
	s.TaskSets = sortedBy(s.TaskSets, func(t TaskSet) string { return primaryFirst(t.Status, t.ID) })
	return s
}

func primaryFirst(status, id string) string { return fmt.Sprint(status != "PRIMARY", id) }

func (r *reader) readTasks(ctx context.Context, c *Cluster) {
	r.say("the tasks of %s", c.Name)
	arns, err := ecstask.List(ctx, r.api, &ecs.ListTasksInput{Cluster: &c.Name})
	r.got(PartTasks, c.Name, err)
	arns = distinct(arns)
	for batch := range slices.Chunk(arns, ecstask.PerCall) {
		r.say("the tasks of %s: %d of %d", c.Name, len(c.Tasks), len(arns))
		found, err := ecstask.Describe(ctx, r.api, c.Name, batch)
		if !r.got(PartTasks, c.Name, err) {
			c.Tasks = nil
			return
		}
		c.Tasks = append(c.Tasks, r.tasksOf(ctx, c.Name, slices.DeleteFunc(found, ecstask.Stopped))...)
	}
	c.Tasks = sortedBy(c.Tasks, func(t Task) string { return t.ID })
}

// tasksOf asks about the protection of those that can have it and hold up a host.
func (r *reader) tasksOf(ctx context.Context, clusterName string, found []types.Task) []Task {
	tasks := mapped(found, r.taskOf)
	ids := mapped(filtered(tasks, func(t Task) bool { return t.Service() != "" && t.Host != "" }), func(t Task) string { return t.ID })
	if len(ids) == 0 || !r.Knows(PartTaskProtection, clusterName) {
		return tasks
	}
	protected, _, err := ecstask.Protected(ctx, r.api, clusterName, ids)
	r.got(PartTaskProtection, clusterName, err)
	for _, p := range protected {
		if task := find(tasks, func(t *Task) bool { return t.ID == awsapi.Name(aws.ToString(p.TaskArn)) }); task != nil {
			task.ProtectedUntil = aws.ToTime(p.ExpirationDate).UTC()
		}
	}
	return tasks
}

func (r *reader) taskOf(in types.Task) Task {
	task := Task{
		ID: awsapi.Name(aws.ToString(in.TaskArn)), Definition: awsapi.Name(aws.ToString(in.TaskDefinitionArn)),
		Group: aws.ToString(in.Group), StartedBy: aws.ToString(in.StartedBy), Host: awsapi.Name(aws.ToString(in.ContainerInstanceArn)),
		Provider: aws.ToString(in.CapacityProviderName), LaunchType: string(in.LaunchType), LastStatus: aws.ToString(in.LastStatus),
	}
	if task.Service() == "" {
		task.StartedBy, task.StartedAt = r.Salt.Text(task.StartedBy), aws.ToTime(in.StartedAt).UTC()
	}
	return task
}

func (r *reader) readDefinitions(ctx context.Context) {
	refs := r.held("AWS::ECS::TaskDefinition")
	for _, c := range r.Clusters {
		refs = append(refs, mapped(c.Tasks, func(t Task) string { return t.Definition })...)
		for _, s := range c.Services {
			refs = append(refs, s.TaskDefinition)
			refs = append(refs, mapped(s.Deployments, func(d Deployment) string { return d.TaskDefinition })...)
			refs = append(refs, mapped(s.TaskSets, func(t TaskSet) string { return t.TaskDefinition })...)
		}
	}
	names := distinct(mapped(refs, awsapi.Name))
	for i, name := range names {
		r.say("task definitions: %d of %d", i, len(names))
		arn := fmt.Sprintf("arn:%s:ecs:%s:%s:task-definition/%s", r.Partition, r.Region, r.Account, name)
		if found, err := taskdef.Find(ctx, r.api, arn); r.got(PartTaskDefinitions, arn, err) && found != nil {
			r.TaskDefinitions = append(r.TaskDefinitions, definitionOf(found))
		}
	}
}

func definitionOf(in *types.TaskDefinition) TaskDefinition {
	d := As[TaskDefinition](in)
	d.RequiresAttributes = sortedBy(d.RequiresAttributes, nameOf)
	for i, container := range in.ContainerDefinitions {
		for j, requirement := range container.ResourceRequirements {
			d.Containers[i].ResourceRequirements[j].Shared = requirement.SharingStrategy != nil
		}
	}
	return d
}

func (r *reader) readProviders(ctx context.Context) {
	r.say("capacity providers")
	r.describeProviders(ctx, nil)
	// A listing may leave out those of Managed Instances, which belong to one cluster.
	for _, c := range r.Clusters {
		missing := filtered(c.Providers, func(name string) bool {
			return !isFargate(name) && !slices.ContainsFunc(r.allProviders, func(p Provider) bool { return p.Name == name })
		})
		if len(missing) > 0 {
			r.describeProviders(ctx, missing)
		}
	}
	r.allProviders = sortedBy(r.allProviders, func(p Provider) string { return p.Name })
}

func isFargate(provider string) bool { return strings.HasPrefix(provider, "FARGATE") }

func (r *reader) describeProviders(ctx context.Context, names []string) {
	in := &ecs.DescribeCapacityProvidersInput{CapacityProviders: names, Include: []types.CapacityProviderField{types.CapacityProviderFieldTags}}
	for more := true; more; more = aws.ToString(in.NextToken) != "" {
		out, err := r.api.ECS().DescribeCapacityProviders(ctx, in)
		if !r.got(PartProviders, "", err) {
			return
		}
		for _, p := range As[[]Provider](out.CapacityProviders) {
			if p.Tags = r.tags(p.Tags); p.Status != inactive && !isFargate(p.Name) {
				r.allProviders = append(r.allProviders, p)
			}
		}
		in.NextToken = out.NextToken
	}
}
