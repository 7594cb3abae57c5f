package compute

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

const defaultCluster = "default"

var ecsName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func validECSName(name string) bool { return len(name) <= 255 && ecsName.MatchString(name) }

type cluster struct {
	tracked[clusterState]
	w         *World
	name, arn string

	services table[*service]
	hosts    table[*host] // by id
	tasks    table[*task] // by id
	// registered are the hosts that are not INACTIVE, and waiting the tasks in
	// PROVISIONING. The scheduler sweeps both at the start of each pass.
	registered []*host
	waiting    []*task
	// draining are the hosts that the last pass found DRAINING, and drainChanges counts the passes that found others.
	draining     []*host
	drainChanges int

	hostsByInstance index[*host]
	tasksByGroup    index[*task]

	activeServices int

	// runs holds the replies of RunTask by client token.
	runs map[string]*ecs.RunTaskOutput
	pass alarm
	// shared is set during a pass.
	shared *sharedPlacers
	// updates counts attachment updates, so that only the latest one's timer ends the busy period.
	updates int
}

type clusterState struct {
	status            string
	providers         []*provider
	strategy          strategy
	attachments       []attachment
	attachmentsStatus string
	tags              []ecstypes.Tag
	settings          []ecstypes.ClusterSetting
	configuration     *ecstypes.ClusterConfiguration
}

func (w *World) handleClusters() {
	cloud.Handle(w.gw, serviceECS, "CreateCluster", w.createCluster,
		"ClusterName", "CapacityProviders", "DefaultCapacityProviderStrategy", "Settings", "Configuration", "Tags")
	cloud.Handle(w.gw, serviceECS, "DeleteCluster", w.deleteCluster, "Cluster")
	cloud.Handle(w.gw, serviceECS, "DescribeClusters", w.describeClusters, "Clusters", "Include")
	cloud.Handle(w.gw, serviceECS, "ListClusters", w.listClusters, "MaxResults", "NextToken")
	cloud.Handle(w.gw, serviceECS, "PutClusterCapacityProviders", w.putClusterProviders,
		"Cluster", "CapacityProviders", "DefaultCapacityProviderStrategy")
}

// findCluster returns a cluster that is still readable, ACTIVE or not.
func (w *World) findCluster(ref *string) (*cluster, error) {
	if err := w.checkAccount(str(ref)); err != nil {
		return nil, err
	}
	cl := w.clusters.byName[cmp.Or(shortName(str(ref)), defaultCluster)]
	if cl == nil || cl.cur.status == statusInactive && w.gw.Quirk(QuirkInactiveVanishes) {
		return nil, cloud.Errorf("ClusterNotFoundException", "Cluster not found.")
	}
	return cl, nil
}

func (w *World) activeCluster(ref *string) (*cluster, error) {
	cl, err := w.findCluster(ref)
	if err == nil && cl.cur.status != statusActive {
		return nil, cloud.Errorf("ClusterNotFoundException", "The referenced cluster was inactive.")
	}
	return cl, err
}

func (w *World) createCluster(c *cloud.Call, in *ecs.CreateClusterInput) (*ecs.CreateClusterOutput, error) {
	name := cmp.Or(str(in.ClusterName), defaultCluster)
	if !validECSName(name) {
		return nil, invalidParameter("Cluster must match ^[a-zA-Z0-9\\-_]{1,255}$, but was: %s", name)
	}
	if cl := w.clusters.byName[name]; cl != nil && cl.cur.status == statusActive {
		return &ecs.CreateClusterOutput{Cluster: cl.reply(c)}, nil
	}
	if err := checkNewECSTags(c, in.Tags); err != nil {
		return nil, err
	}
	cl := &cluster{w: w, name: name, arn: w.gw.ARN(serviceECS, "cluster/"+name), tracked: track(w, clusterState{
		status: statusActive, tags: in.Tags, settings: in.Settings, configuration: in.Configuration,
	})}
	cl.runs = map[string]*ecs.RunTaskOutput{}
	if len(in.CapacityProviders)+len(in.DefaultCapacityProviderStrategy) > 0 {
		if err := cl.setProviders(in.CapacityProviders, in.DefaultCapacityProviderStrategy); err != nil {
			return nil, err
		}
	}
	w.clusters.add(name, cl)
	w.retryAgents()
	return &ecs.CreateClusterOutput{Cluster: cl.reply(c)}, nil
}

// deleteCluster detaches the cluster's providers (ECS API Reference, DeleteCapacityProvider).
func (w *World) deleteCluster(c *cloud.Call, in *ecs.DeleteClusterInput) (*ecs.DeleteClusterOutput, error) {
	cl, err := w.findCluster(in.Cluster)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(cl.checkIdle(), cl.checkEmpty()); err != nil {
		return nil, err
	}
	state := cl.edit(w)
	detached := state.providers
	*state = clusterState{status: statusInactive}
	for _, p := range detached {
		p.syncGroup()
	}
	return &ecs.DeleteClusterOutput{Cluster: cl.reply(c)}, nil
}

// checkEmpty gives the errors of the ECS API Reference, DeleteCluster, and for
// Managed Instances that of hashicorp/terraform-provider-aws#45794.
func (cl *cluster) checkEmpty() error {
	const cannot = "The Cluster cannot be deleted while "
	switch {
	case slices.ContainsFunc(cl.hosts.all, (*host).registered):
		return cloud.Errorf("ClusterContainsContainerInstancesException", cannot+"Container Instances are active or draining.")
	case cl.activeServices > 0:
		return cloud.Errorf("ClusterContainsServicesException", cannot+"Services are active.")
	case slices.ContainsFunc(cl.tasks.all, (*task).unstopped):
		return cloud.Errorf("ClusterContainsTasksException", cannot+"Tasks are active.")
	case slices.ContainsFunc(cl.cur.providers, (*provider).managedInstances):
		return clientError(cannot + "Cluster Scoped Capacity Providers are attached to the cluster")
	}
	return nil
}

func (w *World) describeClusters(c *cloud.Call, in *ecs.DescribeClustersInput) (*ecs.DescribeClustersOutput, error) {
	if err := cmp.Or(checkAtMost(c, "clusters", len(in.Clusters), 100), cmp.Or(mapped(in.Clusters, w.checkAccount)...)); err != nil {
		return nil, err
	}
	refs := in.Clusters
	if len(refs) == 0 {
		refs = []string{defaultCluster}
	}
	m := w.moment(c, w.lat.StaleCluster)
	out := &ecs.DescribeClustersOutput{Clusters: []ecstypes.Cluster{}, Failures: []ecstypes.Failure{}}
	for _, ref := range refs {
		if cl, err := w.findCluster(&ref); err == nil && cl.known(m) {
			out.Clusters = append(out.Clusters, *cl.describe(c, m, in.Include))
		} else {
			out.Failures = append(out.Failures, w.missingAnywhere("cluster", ref))
		}
	}
	shuffled(w, c, out.Clusters)
	return out, nil
}

func (w *World) listClusters(c *cloud.Call, in *ecs.ListClustersInput) (*ecs.ListClustersOutput, error) {
	m := w.moment(c, w.lat.StaleTasks)
	found, next, err := page(w, c, paging{in.NextToken, in.MaxResults, 100, 100}, w.clusters.all,
		func(cl *cluster) bool { return cl.known(m) && cl.at(m).status == statusActive })
	arns := mapped(found, func(cl *cluster) string { return cl.arn })
	return &ecs.ListClustersOutput{ClusterArns: shuffled(w, c, arns), NextToken: next}, err
}

// reply describes the cluster in full, as the reply to a write does.
func (cl *cluster) reply(c *cloud.Call) *ecstypes.Cluster {
	return cl.describe(c, cl.w.present(), ecstypes.ClusterField("").Values())
}

func (cl *cluster) describe(c *cloud.Call, m moment, include []ecstypes.ClusterField) *ecstypes.Cluster {
	w, state := cl.w, cl.at(m)
	out := &ecstypes.Cluster{
		ClusterName: &cl.name, ClusterArn: &cl.arn, Status: new(state.status),
		CapacityProviders:               shuffled(w, c, providerNames(state.providers)),
		DefaultCapacityProviderStrategy: shuffled(w, c, listed(state.strategy)),
		Tags:                            []ecstypes.Tag{}, Settings: []ecstypes.ClusterSetting{}, Statistics: []ecstypes.KeyValuePair{},
	}
	cl.countInto(out)
	if slices.Contains(include, ecstypes.ClusterFieldAttachments) {
		out.Attachments = mapped(state.attachments, attachment.describe)
		out.AttachmentsStatus = optional(state.attachmentsStatus)
	}
	if w.gw.Quirk(QuirkAttachmentsAlwaysShown) {
		out.AttachmentsStatus = new(cmp.Or(state.attachmentsStatus, updateComplete))
	}
	if str(out.AttachmentsStatus) == updateInProgress && w.gw.Quirk(QuirkAttachmentsUpdating) {
		out.AttachmentsStatus = new("UPDATING")
	}
	if slices.Contains(include, ecstypes.ClusterFieldTags) {
		out.Tags = shuffled(w, c, listed(state.tags))
	}
	if slices.Contains(include, ecstypes.ClusterFieldSettings) {
		out.Settings = listed(state.settings)
	}
	if slices.Contains(include, ecstypes.ClusterFieldConfigurations) {
		out.Configuration = state.configuration
	}
	return out
}

func (cl *cluster) countInto(out *ecstypes.Cluster) {
	for _, h := range cl.registered {
		if h.registered() {
			out.RegisteredContainerInstancesCount++
		}
	}
	out.ActiveServicesCount = int32(cl.activeServices)
	for _, t := range cl.tasks.all {
		if t.cur.healthy() {
			out.RunningTasksCount++
		} else if t.wanted() {
			out.PendingTasksCount++
		}
	}
}
